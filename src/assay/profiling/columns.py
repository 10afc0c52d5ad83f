"""What each column holds: gaps, distinct values, statistics, outliers, and a histogram or counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from assay.core.names import HIDDEN
from assay.core.schema import Column
from assay.core.table import ROWS, Moments, Table, has_spread

BINS = 24
COMMONEST = 10
_BIN = f"{HIDDEN}bin"


@dataclass(frozen=True)
class Numbers:
    """Statistics of the finite values. `outliers` lie more than 1.5 interquartile ranges outside the quartiles."""

    mean: float
    std: float
    min: float
    q1: float
    median: float
    q3: float
    max: float
    outliers: int

    @property
    def whiskers(self) -> tuple[float, float]:
        low, high = fences(self.q1, self.q3, 1.5)
        return max(low, self.min), min(high, self.max)


@dataclass(frozen=True)
class ColumnProfile:
    column: Column
    missing: int
    distinct: int
    numbers: Numbers | None = None
    span: tuple[Any, Any] | None = None
    """The first and last of a column of dates or times."""
    commonest: list[tuple[Any, int]] = field(default_factory=list)
    """Of a column that is not a quantity."""


@dataclass(frozen=True)
class Distribution:
    """Counts by class (one entry, under None, if there are no classes), between `edges` or for each of `values`."""

    counts: dict[Any, list[int]]
    edges: list[Any] | None = None
    values: list[Any] | None = None


def fences(q1: float, q3: float, factor: float) -> tuple[float, float]:
    """Tukey's fences. With no spread between the quartiles, nothing counts as an outlier."""
    reach = factor * (q3 - q1) if has_spread(q1, q3) else math.inf
    return q1 - reach, q3 + reach


def count_outside(table: Table, limits: dict[str, tuple[float, float]]) -> dict[str, int]:
    return table.matching({name: ~pl.col(name).cast(pl.Float64).is_between(*pair) for name, pair in limits.items()})


def profile_columns(table: Table, names: Sequence[str] | None = None) -> list[ColumnProfile]:
    """Profiles of the named columns, or of all. Every figure is of all rows."""
    columns = [table.schema[name] for name in (table.schema.names if names is None else names)]
    missing = table.missing([column.name for column in columns])
    filled = [column for column in columns if missing[column.name] < table.height]
    distinct = table.distinct([column.name for column in filled])
    numbers = _numbers(table, [c.name for c in filled if c.is_number and c.kind != "id"])
    tallies = table.counts([c.name for c in filled if not _is_quantity(c) and c.kind != "other"], COMMONEST)
    spans = _spans(table, [c.name for c in filled if c.dtype.is_temporal()])
    return [
        ColumnProfile(
            column,
            missing[name := column.name],
            distinct.get(name, 0),
            numbers.get(name),
            spans.get(name),
            tallies[name].rows() if name in tallies else [],
        )
        for column in columns
    ]


def distribution(table: Table, profile: ColumnProfile, by: str | None = None) -> Distribution:
    """The histogram of a quantity or of dates, or the counts of the commonest values; split by the column `by`."""
    column, values = profile.column, pl.col(profile.column.name)
    table = table.described(table.schema.only([column.name] if by is None else [column.name, by]))
    if column.kind == "numeric" and profile.numbers:
        edges: list[Any] = _edges(profile.numbers.min, profile.numbers.max, column.dtype.is_integer())
        return Distribution(_tally(table, _bin_of(values, edges), len(edges) - 1, by), edges=edges)
    if profile.span and column.kind == "date":
        low, high = pl.Series(profile.span, dtype=column.dtype).to_physical()
        step = (high - low) // BINS + 1
        edges = [low + step * place for place in range((high - low) // step + 2)]
        counts = _tally(table, _bin_of(values.to_physical(), edges), len(edges) - 1, by)
        return Distribution(counts, edges=pl.Series([*edges[:-1], high]).cast(column.dtype).to_list())
    shown = [value for value, _ in profile.commonest]
    if by is None or not shown:
        return Distribution({None: [count for _, count in profile.commonest]}, values=shown)
    place = values.replace_strict(pl.Series(shown, dtype=column.dtype), range(len(shown)), default=None)
    return Distribution(_tally(table, place, len(shown), by), values=shown)


def _is_quantity(column: Column) -> bool:
    return (column.kind == "numeric" and column.is_number) or column.dtype.is_temporal()


def _numbers(table: Table, names: list[str]) -> dict[str, Numbers]:
    moments: dict[str, Moments] = {name: m for name, m in table.moments(names).items() if m.count}
    quartiles = table.quantiles(list(moments), (0.25, 0.5, 0.75))
    outliers = count_outside(table, {name: fences(q[0], q[2], 1.5) for name, q in quartiles.items()})

    def numbers(name: str, m: Moments) -> Numbers:
        q1, median, q3 = quartiles[name]
        return Numbers(m.mean, m.std, m.min, q1, median, q3, m.max, outliers[name])

    return {name: numbers(name, m) for name, m in moments.items()}


def _spans(table: Table, names: list[str]) -> dict[str, tuple[Any, Any]]:
    if not names:
        return {}
    firsts = table.groups([], {name: ("min", name) for name in names})
    lasts = table.groups([], {name: ("max", name) for name in names})
    return {name: (firsts[name].item(), lasts[name].item()) for name in names}


def _edges(low: float, high: float, whole: bool) -> list[float]:
    """About `BINS` bins of a round width. Bins of whole numbers each hold equally many of them."""
    if not has_spread(low, high):
        return [low - (half := max(0.5, abs(low) * 1e-6)), low + half]
    rough = max(high / BINS - low / BINS, 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    width = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.7)
    if whole and width <= 1:
        return [low - 0.5 + place for place in range(int(high - low) + 2)]
    return [place * width for place in range(math.floor(low / width), math.floor(high / width) + 2)]


def _bin_of(values: pl.Expr, edges: list[float]) -> pl.Expr:
    # The small allowance keeps 0.3 out of the bin below 3 × 0.1.
    half_width = edges[1] / 2 - edges[0] / 2
    place = ((values.cast(pl.Float64) / 2 - edges[0] / 2) / half_width + 1e-9).floor()
    return pl.when(place.is_finite()).then(place.clip(0, len(edges) - 2)).cast(pl.Int32)


def _tally(table: Table, place: pl.Expr, size: int, by: str | None) -> dict[Any, list[int]]:
    groups = table.derive({_BIN: place}).groups([_BIN] if by is None else [by, _BIN]).drop_nulls(_BIN)
    classes = [None] * groups.height if by is None else groups[by].to_list()
    counts: dict[Any, list[int]] = {}
    for label, index, rows in zip(classes, groups[_BIN], groups[ROWS], strict=True):
        counts.setdefault(label, [0] * size)[index] = rows
    return counts
