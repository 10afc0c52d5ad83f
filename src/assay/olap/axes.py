"""An axis of a cube: a column, or a date column at a level of the calendar."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column, Schema

Formula = Callable[[pl.Expr], pl.Expr]
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = "january february march april may june july august september october november december"
_NAMED = [
    {spelt: place for place, name in enumerate(names) for spelt in (name, name[:3])}
    for names in (_MONTHS.split(), [day.lower() for day in _WEEKDAYS])
]


def _numbered(mark: str, digits: int) -> Formula:
    return lambda key: (key // 100).cast(pl.String) + mark + (key % 100).cast(pl.String).str.zfill(digits)


# Rows are grouped and sorted by a key that is cheap to work out; only the few keys of a result are spelt.
CALENDAR: dict[str, tuple[Formula, Formula]] = {
    "year": (lambda d: d.dt.year(), lambda key: key.cast(pl.Int64)),
    "quarter": (lambda d: d.dt.year() * 100 + d.dt.quarter(), _numbered("-Q", 1)),
    "month": (lambda d: d.dt.year() * 100 + d.dt.month(), _numbered("-", 2)),
    "week": (lambda d: d.dt.iso_year() * 100 + d.dt.week(), _numbered("-W", 2)),
    "day": (lambda d: d.dt.date(), lambda key: key),
    "hour": (lambda d: d.dt.truncate("1h"), lambda key: key),
    "weekday": (lambda d: d.dt.weekday(), lambda key: key.replace_strict(range(1, 8), _WEEKDAYS, default=None)),
}
_FINEST = {"year": ("year",), "month": ("year", "quarter", "month")}


def is_dated(column: Column) -> bool:
    return column.dtype in (pl.Date, pl.Datetime)


def calendar_of(column: Column) -> tuple[str, ...]:
    """The levels that a date column has, coarsest first. Weeks and weekdays, which nest in none, come last."""
    if column.precision:
        return _FINEST[column.precision]
    return ("year", "quarter", "month", "day", *["hour"] * (column.dtype == pl.Datetime), "week", "weekday")


@dataclass(frozen=True)
class Axis:
    column: str
    level: str | None = None

    def __str__(self) -> str:
        return plain(self.column) + (f":{self.level}" if self.level else "")

    @property
    def name(self) -> str:
        """Its column in a result."""
        return f"{self.column}_{self.level}" if self.level else self.column

    def key(self, schema: Schema) -> pl.Expr:
        """What the rows of one member have in common."""
        column, values = schema[self.column], pl.col(self.column)
        if self.level is None:
            if column.dtype.is_nested():
                raise AssayError(f'column "{plain(self.column)}" holds lists or records, so it is no dimension.')
            return values
        if not is_dated(column):
            raise AssayError(
                f'{self}: column "{plain(self.column)}" does not hold dates. '
                "If it has dates that read both ways, such as 03/04/2024, give --date-order."
            )
        if self.level not in (levels := calendar_of(column)):
            raise AssayError(f"{self}: these dates are not that exact. Their levels are {', '.join(levels)}.")
        return CALENDAR[self.level][0](values)

    def member(self, key: pl.Expr) -> pl.Expr:
        """A key as it is shown."""
        return CALENDAR[self.level][1](key) if self.level else key

    def order(self, key: pl.Expr, schema: Schema) -> list[pl.Expr]:
        """What to sort keys by: declared levels in their order, then the other values."""
        levels = None if self.level else schema[self.column].levels
        if not levels and not self.level and schema[self.column].dtype == pl.String:
            # Names of months or weekdays go in calendar order, if that is all there is.
            places = [key.str.to_lowercase().replace_strict(names, default=None) for names in _NAMED]
            return [*(pl.when((place.is_null() == key.is_null()).all()).then(place) for place in places), key]
        if not levels or schema[self.column].dtype == pl.Null:
            return [key]
        return [key.replace_strict(levels, range(len(levels)), default=None), key]
