"""Steps that shift and stretch numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import Field, model_validator

from assay.core.effects import Batch, Output, Transform
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.table import Aggregate, Table, has_spread
from assay.core.wording import listing


@dataclass(frozen=True)
class Line:
    """The scaled value is (x - centre) / spread, or 0 if there is no spread."""

    centre: float
    spread: float

    def of(self, column: str) -> pl.Expr:
        centred = pl.col(column).cast(pl.Float64) - self.centre
        if not self.spread:
            return centred.clip(0, 0)
        # Multiplying gives a row the same result in any batch. The smallest spreads have no reciprocal.
        return centred * (1 / self.spread) if self.spread > 1e-300 else centred * 1e300 * (1 / (self.spread * 1e300))

    def exactly(self, column: str, rows: int) -> pl.Expr:
        """By true division, so that 49 / 49 is 1. Given a constant, Polars multiplies by its reciprocal instead."""
        if not self.spread:
            return self.of(column)
        return (pl.col(column).cast(pl.Float64) - self.centre) / pl.Series([float(self.spread)]).new_from_index(0, rows)


class LinearScale(Step):
    """Subtracts a centre and divides by a spread."""

    family = "scale"
    accepts = MEASURES
    columnwise = True
    formula: ClassVar[str]

    def lines(self, table: Table, columns: list[str]) -> dict[str, Line]:
        """The line of each column that has values."""
        return {name: Line(m.mean, m.std) for name, m in table.moments(columns).items() if m.count}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Line]:
        lines = self.lines(table, columns)
        if vast := [name for name, line in lines.items() if not math.isfinite(line.spread)]:
            raise AssayError(
                f'column "{plain(vast[0])}" spans more than a number can hold. Divide it with derive first.'
            )
        if flat := [name for name, line in lines.items() if not line.spread]:
            table.note(f"No spread, so scaled to 0: {listing(flat)}.")
        if empty := [name for name in columns if name not in lines]:
            table.note(f"Left alone, having no values: {listing(empty)}.")
        return lines

    def scaled(self, column: str, line: Line, rows: int) -> pl.Expr:
        return line.of(column)

    def apply(self, state: dict[str, Line], batch: Batch) -> Transform:
        rows = batch.frame.height
        outputs = [Output(name, self.scaled(name, state[name], rows)) for name in batch.columns if name in state]
        return Transform(self.formula, replace=outputs)


def _ranges(table: Table, columns: list[str]) -> Iterator[tuple[str, tuple[float, float]]]:
    """The smallest and largest finite value of each column that has one. This is quicker than all the moments."""
    ends: tuple[Aggregate, ...] = ("min", "max")
    found = table.groups([], {f"{end} {name}": (end, name) for name in columns for end in ends}).row(0, named=True)
    for name in columns:
        low, high = found[f"min {name}"], found[f"max {name}"]
        if low is not None and math.isfinite(low) and math.isfinite(high):
            yield name, (float(low), float(high))
        elif (moments := table.moments([name])[name]).count:
            yield name, (moments.min, moments.max)


class ScaleZscore(LinearScale):
    """Gives each column mean 0 and standard deviation 1."""

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}
    formula = "(x - mean) / standard deviation"


class ScaleMinmax(LinearScale):
    """Maps each column's training range onto `low` to `high`. Later values outside that range are not clipped."""

    low: float = Field(0, allow_inf_nan=False, description="What the smallest training value becomes.")
    high: float = Field(1, allow_inf_nan=False, description="What the largest training value becomes.")

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}
    formula = "low + (high - low) * (x - min) / (max - min)"

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.low < self.high:
            raise ValueError("low must be less than high")
        return self

    def lines(self, table: Table, columns: list[str]) -> dict[str, Line]:
        return {n: Line(low, high - low if has_spread(low, high) else 0) for n, (low, high) in _ranges(table, columns)}

    def scaled(self, column: str, line: Line, rows: int) -> pl.Expr:
        share = line.exactly(column, rows)
        return share * (self.high - self.low) + self.low if line.spread and (self.low, self.high) != (0, 1) else share


class ScaleRobust(LinearScale):
    """Gives each column median 0 and interquartile range 1, so that outliers do not set the scale."""

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}
    formula = "(x - median) / interquartile range"

    def lines(self, table: Table, columns: list[str]) -> dict[str, Line]:
        quartiles = {name: found for name, found in table.quantiles(columns, [0.25, 0.5, 0.75]).items() if found}
        lines = {n: Line(median, q3 - q1 if has_spread(q1, q3) else 0) for n, (q1, median, q3) in quartiles.items()}
        narrow = table.moments([name for name, line in lines.items() if not line.spread])
        if varied := [name for name, moments in narrow.items() if moments.std]:
            table.note(f"No spread between the quartiles, so only centred: {listing(varied)}.")
        return lines | {name: Line(lines[name].centre, 1) for name in varied}


class ScaleDecimal(LinearScale):
    """Divides each column by the smallest power of ten that brings every size below 1."""

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}
    formula = "x / a power of ten"

    def lines(self, table: Table, columns: list[str]) -> dict[str, Line]:
        sizes = {name: max(-low, high) for name, (low, high) in _ranges(table, columns)}
        # Counted from the digits: a logarithm rounds 999.9999999999999 up to 3.
        return {n: Line(0, float(f"1e{Decimal(repr(s)).adjusted() + 1}") if s else 1) for n, s in sizes.items()}

    def scaled(self, column: str, line: Line, rows: int) -> pl.Expr:
        return line.exactly(column, rows)
