"""Steps that put numbers on another scale."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import Field, model_validator

from assay.core.effects import Batch, Output, Transform
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing


@dataclass(frozen=True)
class Line:
    """The scaled value is (x - centre) / spread, or 0 if there is no spread."""

    centre: float
    spread: float

    def of(self, column: str) -> pl.Expr:
        centred = pl.col(column).cast(pl.Float64) - self.centre
        return centred / self.spread if self.spread else centred.clip(0, 0)


class LinearScale(Step):
    """Subtracts a centre and divides by a spread."""

    family = "scale"
    accepts = MEASURES
    formula: ClassVar[str]

    def lines(self, table: Table, columns: list[str]) -> dict[str, Line]:
        """The line of each column that has values."""
        return {name: Line(m.mean, m.std) for name, m in table.moments(columns).items() if m.count}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Line]:
        lines = self.lines(table, columns)
        if flat := [name for name, line in lines.items() if not line.spread]:
            table.note(f"No spread, so scaled to 0: {listing(flat)}.")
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

    low: float = Field(0, description="What the smallest training value becomes.")
    high: float = Field(1, description="What the largest training value becomes.")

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
        return line.of(column) * (self.high - self.low) + self.low if line.spread else line.of(column)
