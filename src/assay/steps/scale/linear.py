"""Steps that shift and stretch numbers."""

import math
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
from assay.core.table import Table, has_spread
from assay.core.wording import listing


@dataclass(frozen=True)
class Line:
    """The scaled value is (x - centre) / spread, or 0 if there is no spread."""

    centre: float
    spread: float

    def of(self, column: str, *, exact: bool = False) -> pl.Expr:
        """Polars multiplies by a constant's reciprocal, so that 49 / 49 is just below 1. `exact` really divides."""
        centred = pl.col(column).cast(pl.Float64) - self.centre
        if not self.spread:
            return centred.clip(0, 0)
        return centred / (centred.clip(self.spread, self.spread) if exact or self.spread < 1e-300 else self.spread)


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

    def scaled(self, column: str, line: Line) -> pl.Expr:
        return line.of(column)

    def apply(self, state: dict[str, Line], batch: Batch) -> Transform:
        outputs = [Output(name, self.scaled(name, state[name])) for name in batch.columns if name in state]
        return Transform(self.formula, replace=outputs)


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
        moments = table.moments(columns)
        return {name: Line(m.min, m.max - m.min if m.std else 0) for name, m in moments.items() if m.count}

    def scaled(self, column: str, line: Line) -> pl.Expr:
        share = line.of(column, exact=True)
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
        sizes = {name: max(-m.min, m.max) for name, m in table.moments(columns).items() if m.count}
        # Counted from the digits: a logarithm rounds 999.9999999999999 up to 3.
        return {n: Line(0, float(f"1e{Decimal(repr(s)).adjusted() + 1}") if s else 1) for n, s in sizes.items()}

    def scaled(self, column: str, line: Line) -> pl.Expr:
        return line.of(column, exact=True)
