"""Dates and times as numbers."""

import math
from typing import Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import BeforeValidator, Field

from assay.core.effects import Batch, Transform
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column
from assay.core.selectors import DATES, Accepts
from assay.core.step import Step
from assay.core.table import Table
from assay.steps.indicators import made_from, refuse_target

Part = Literal[
    "year", "quarter", "month", "week", "day", "weekday", "weekend", "day_of_year", "ksp", "days",
    "season_sin", "season_cos", "hour", "minute", "second", "time", "time_sin", "time_cos",
]  # fmt: skip
_OF_THE_CLOCK = ("hour", "minute", "second", "time", "time_sin", "time_cos")


def part_of(moment: pl.Expr, part: Part) -> pl.Expr:
    """One part of a date or time, in its own time zone."""
    day, clock = moment.dt.date().dt, moment.dt.time().cast(pl.Int64)  # Far quicker than the parts of a datetime.
    season = (day.ordinal_day() - 0.5) / (365 + day.is_leap_year().cast(pl.Int64))
    match part:
        case "ksp":
            return day.year() + season
        case "days":
            return moment.dt.epoch("ms") / 86_400_000
        case "time":
            return clock / 3.6e12
        case "hour" | "minute" | "second":
            return clock // (10**9 * {"hour": 3600, "minute": 60, "second": 1}[part]) % 60
        case "season_sin" | "season_cos" | "time_sin" | "time_cos":
            angle = 2 * math.pi * (season if part.startswith("season") else part_of(moment, "time") / 24)
            return angle.sin() if part.endswith("sin") else angle.cos()
        case "weekend":
            return (day.weekday() > 5).cast(pl.Int8)
    field: pl.Expr = getattr(day, "ordinal_day" if part == "day_of_year" else part)()
    return field.cast(pl.Int64)


def has_part(column: Column, part: Part) -> bool:
    """Whether the column's values say anything about this part."""
    if column.dtype == pl.Duration:
        return part == "days"
    if part in _OF_THE_CLOCK:
        return column.dtype != pl.Date
    unknown = {"year": ("quarter", "month", "season_sin", "season_cos"), "month": (), None: None}[column.precision]
    if unknown is not None and part in (*unknown, "week", "day", "weekday", "weekend", "day_of_year"):
        return False
    return column.dtype != pl.Time


class EncodeDate(Step):
    """Replaces a date or time with its parts: `<column>_year` and the like."""

    parts: Annotated[list[Part], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = Field(
        ["year", "month", "day", "weekday", "hour", "minute"],
        min_length=1,
        description="A column gets those that it has. `weekday` is 1 for Monday, `week` is the ISO week, `ksp` is "
        "year + (day of year - 0.5) / days in that year, `days` counts from 1970 or is the length of a duration, "
        "and `time` is hours since midnight. The sines and cosines go round once a year or a day.",
    )

    family = "encode"
    accepts = Accepts("dates or durations", lambda c: c.dtype.is_temporal(), DATES.able, DATES.hint)
    example: ClassVar[dict[str, Any]] = {"columns": ["joined"], "parts": ["year", "month", "weekday", "ksp"]}

    def fit(self, table: Table, columns: list[str]) -> dict[str, list[Part]]:
        refuse_target(columns, table.schema)
        state = {n: [part for part in dict.fromkeys(self.parts) if has_part(table.schema[n], part)] for n in columns}
        for name, parts in state.items():
            if not parts:
                raise AssayError(f'column "{plain(name)}" has no {" or ".join(self.parts)}. Ask for other parts.')
        return state

    def apply(self, state: dict[str, list[Part]], batch: Batch) -> Transform:
        outputs = []
        for name, parts in state.items():
            for part in parts:
                moment, dtype = pl.col(name), batch.schema[name].dtype
                moment = moment.cast(pl.Datetime) if part in _OF_THE_CLOCK and dtype == pl.Date else moment
                values = moment.dt.total_days(fractional=True) if dtype == pl.Duration else part_of(moment, part)
                outputs.append(made_from(name, part, values, kind="binary" if part == "weekend" else "numeric"))
        return Transform("a part of the date", add=outputs, drop=list(state))
