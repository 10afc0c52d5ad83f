"""Finds numbers and dates that stand for a missing value.

A sentinel is the smallest or the largest value of its column, with a gap between it and the rest. How often it occurs
plays no part, so it is found even where it is most of the column. A top-coded maximum has no gap.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

import polars as pl

from assay.core.table import Aggregate, Moments, Table

_NINES = re.compile(r"-9+(\.9+)?|99+(\.9+)?|-?9{2,}[78]|-?8{3,}|-?7{3,}")
_LIMITS = {-32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1}
_NEGATIVE_CODES = (-88, -98, -99, -777, -888, -997, -998, -999, -8888, -9998, -9999, -99999)
_MANY_COLUMNS = 3
_FAR = 3
"""A gap of this many times the range of the other values is far off, whatever they are."""
_ZERO_DAYS = (date(1753, 1, 1), date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1), date(1970, 1, 1))


@dataclass(frozen=True)
class Sentinel:
    column: str
    values: tuple[float | date, ...]
    """The marker first, then any related codes, such as 998 beside 999."""
    cells: int
    low: float | date | None
    """The smallest of the other values; None if there is none."""
    high: float | date | None
    strong: bool = False
    shared: int = 1
    """The number of columns that it was found in."""


@dataclass(frozen=True)
class _Extreme:
    """A column's smallest or largest value, against the `rest`."""

    column: str
    value: float
    cells: int
    rest: Moments

    @property
    def gap(self) -> float:
        return max(self.rest.min - self.value, self.value - self.rest.max)

    @property
    def spans(self) -> float:
        """The gap, in ranges of the other values. A column of two values says nothing."""
        return self.gap / (self.rest.max - self.rest.min) if self.rest.std else 0

    @property
    def apart(self) -> bool:
        """Far off, or else the only negative value and well below zero."""
        lone_negative = self.value <= -9 and self.rest.min >= 0 and self.rest.std > 0
        return self.spans >= 1 or lone_negative


def find_sentinels(table: Table, columns: Sequence[str]) -> list[Sentinel]:
    """The sentinels of some columns of numbers and dates. `strong` ones are near certain."""
    numbers = [name for name in columns if table.schema[name].is_number]
    moments = {name: m for name, m in table.moments(numbers).items() if m.count}
    lowest = Counter(m.min for m in moments.values())
    lows = {n: m.min for n, m in moments.items() if m.min < 0 and (_code(m.min) or lowest[m.min] > 1)}
    highs = {name: m.max for name, m in moments.items() if m.max > 0 and _code(m.max)}
    by_value: dict[float, list[_Extreme]] = defaultdict(list)
    for extreme in [*_extremes(table, lows, moments), *_extremes(table, highs, moments)]:
        by_value[extreme.value].append(extreme)
    found = [sentinel for extremes in by_value.values() for sentinel in _judged(extremes)]
    found = [_with_kin(table, sentinel) for sentinel in found]
    zeros = {name: 0.0 for name, m in moments.items() if m.min == 0 and m.mean > 0.8 * m.std > 0}
    dates = [name for name in columns if table.schema[name].dtype in (pl.Date, pl.Datetime)]
    return [*found, *_zeros(table, _extremes(table, zeros, moments)), *_dates(table, dates)]


def _telltale(value: float) -> bool:
    """Whether it is a run of nines or the like, or the limit of a number type."""
    return _NINES.fullmatch(f"{value:.15g}") is not None or value in _LIMITS or abs(value) >= 1e30


def _code(value: float) -> bool:
    """Whether it is the kind of number that people choose as a marker."""
    return _telltale(value) or re.fullmatch(r"-1|-[1-9]00+", f"{value:.15g}") is not None


def _kin(value: float) -> list[float]:
    if value < 0:
        return [value, *(code for code in _NEGATIVE_CODES if value in _NEGATIVE_CODES and code > value)]
    return [value, value - 1, value - 2] if value >= 99 and value % 10 == 9 else [value]


def _extremes(table: Table, values: dict[str, float], moments: dict[str, Moments]) -> list[_Extreme]:
    if not values:
        return []
    others = {}
    for name, value in values.items():
        number = pl.col(name).cast(pl.Float64)
        others[name] = pl.when(pl.all_horizontal(number != code for code in _kin(value))).then(number)
    rests = table.derive(others).moments(list(values))
    return [_Extreme(name, values[name], moments[name].count - rest.count, rest) for name, rest in rests.items()]


def _judged(extremes: list[_Extreme]) -> list[Sentinel]:
    """The sentinels among the columns that share one extreme value."""
    value = extremes[0].value
    apart = [extreme for extreme in extremes if extreme.apart]
    far = [extreme for extreme in apart if extreme.spans >= _FAR]
    varied = sum(extreme.rest.std > 0 for extreme in extremes)
    nines = _telltale(value)
    shared = len(apart) >= _MANY_COLUMNS and (2 * len(apart) >= varied or value > 0) and value != -1
    if (shared and (far or nines)) or (len(far) > 1 and nines):
        # A column that holds nothing else, or only one other value, goes with them.
        members = [
            e for e in extremes if e in apart or (not e.rest.std and (not e.rest.count or e.gap > abs(e.rest.min)))
        ]
        return [
            _sentinel(e, strong=value < 0 or e.spans >= _FAR or not e.rest.std, shared=len(members)) for e in members
        ]
    found = []
    for extreme in extremes:
        rest = extreme.rest
        if value == -1:
            if rest.min >= 0 and rest.max >= 5 and extreme.cells > 1 and rest.std:
                found.append(_sentinel(extreme))
        elif extreme in far and nines:
            # A large count of nines can be a true amount or mean "never"; nothing is truly that far below zero.
            found.append(_sentinel(extreme, strong=(value <= -99 or value >= 1e30) and rest.count >= 5))
        elif extreme in apart and value < 0 and (nines or extreme.cells > 1):
            found.append(_sentinel(extreme, shared=len(apart)))
    return found


def _sentinel(extreme: _Extreme, *, strong: bool = False, shared: int = 1) -> Sentinel:
    low, high = (extreme.rest.min, extreme.rest.max) if extreme.rest.count else (None, None)
    return Sentinel(extreme.column, (extreme.value,), extreme.cells, low, high, strong, shared)


def _with_kin(table: Table, sentinel: Sentinel) -> Sentinel:
    kin = _kin(sentinel.values[0])  # type: ignore[arg-type]
    number = pl.col(sentinel.column).cast(pl.Float64)
    held = table.matching({str(code): number == code for code in kin[1:]}) if kin[1:] else {}
    return replace(sentinel, values=(kin[0], *(code for code in kin[1:] if held[str(code)])))


def _zeros(table: Table, extremes: list[_Extreme]) -> list[Sentinel]:
    """Zeros in a measure that otherwise keeps well away from zero, such as a body mass index."""
    away = [e for e in extremes if e.rest.mean >= 3.5 * e.rest.std > 0 and e.rest.min >= 1.2 * e.rest.std]
    distinct = table.distinct([extreme.column for extreme in away])
    return [_sentinel(extreme) for extreme in away if distinct[extreme.column] > 10]


def _dates(table: Table, names: list[str]) -> list[Sentinel]:
    if not names:
        return []
    found = []
    for name, ends in _ranges(table, names).items():
        for end in dict.fromkeys(filter(None, ends)):
            day = end.date() if isinstance(end, datetime) else end
            if day.year in (1, 9999) or day in _ZERO_DAYS:
                rest = table.where(pl.col(name) != end)
                low, high = _ranges(rest, [name])[name]
                cells = table.matching({name: pl.col(name) == end})[name]
                if day.year in (1, 9999) or (low and high and (low - end).days > 3650 and low - end > (high - low) / 2):
                    found.append(Sentinel(name, (end,), cells, low, high, strong=day.year in (1, 9999)))
    return found


def _ranges(table: Table, names: list[str]) -> dict[str, tuple[date | None, date | None]]:
    ends: tuple[Aggregate, ...] = ("min", "max")
    row = table.groups([], {f"{end} {name}": (end, name) for name in names for end in ends}).row(0, named=True)
    return {name: (row[f"min {name}"], row[f"max {name}"]) for name in names}
