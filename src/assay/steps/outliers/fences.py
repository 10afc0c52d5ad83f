"""Steps that judge each value by fences around its column's training values."""

import sys
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Effect, Reject, Repair, Transform
from assay.core.names import plain
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.table import Table, has_spread
from assay.core.wording import listing, show
from assay.steps.impute.simple import constant, holding
from assay.steps.indicators import indicator, refuse_target


@dataclass(frozen=True)
class Fences:
    """A value on a fence is inside. `fill` is the mean or median of the values inside, where the action needs it."""

    low: float
    high: float
    fill: float | None = None

    def outside(self, name: str) -> pl.Expr:
        return ~pl.col(name).cast(pl.Float64).is_between(self.low, self.high)

    def __str__(self) -> str:
        return f"outside {show(self.low)} to {show(self.high)}"


class Fenced(Step):
    """Finds fences, and acts on the values beyond them."""

    action: Literal["flag", "drop", "cap", "missing", "mean", "median"] = Field(
        "flag",
        description="Add `<column>_outlier`, set the row aside, move the value to the fence, blank it, "
        "or replace it with the mean or median of the values inside.",
    )

    family = "outliers"
    accepts = MEASURES
    flat: ClassVar[str]

    def limits(self, table: Table, columns: list[str]) -> dict[str, tuple[float, float]]:
        """The fences of each column that has spread."""
        raise NotImplementedError

    def fit(self, table: Table, columns: list[str]) -> dict[str, Fences | None]:
        refuse_target(columns if self.action == "flag" else [], table.schema)
        most = sys.float_info.max
        found = {n: Fences(max(low, -most), min(high, most)) for n, (low, high) in self.limits(table, columns).items()}
        if flat := [name for name in columns if name not in found]:
            table.note(f"{self.flat}, so nothing counts as an outlier: {listing(flat)}.")
        if self.action in ("mean", "median") and found:
            inside = table.derive({name: pl.when(~fences.outside(name)).then(name) for name, fences in found.items()})
            fills = inside.groups([], {name: (self.action, name) for name in found}).row(0, named=True)
            found = {name: replace(fences, fill=fills[name]) for name, fences in found.items()}
        return {name: found.get(name) for name in columns}

    def apply(self, state: dict[str, Fences | None], batch: Batch) -> Effect:
        fenced = {name: fences for name in batch.columns if (fences := state[name])}
        if self.action == "flag":
            far = {name: fences.outside(name).fill_null(False) for name, fences in fenced.items()}
            flags = [indicator(name, "outlier", far.get(name, pl.repeat(False, pl.len()))) for name in state]
            return Transform("1 if the value is outside the fences, else 0", add=flags)
        if self.action == "drop":
            reasons = [pl.when(f.outside(n)).then(pl.lit(f'"{plain(n)}" is {f}')) for n, f in fenced.items()]
            failing = pl.any_horizontal(pl.lit(False), *(fences.outside(name) for name, fences in fenced.items()))
            return Reject(failing, pl.coalesce(*reasons, pl.lit("")))
        values = {name: self._mended(name, batch.schema[name].dtype, fences) for name, fences in fenced.items()}
        return Repair(values, {name: str(fences) for name, fences in fenced.items()})

    def _mended(self, name: str, dtype: pl.DataType, fences: Fences) -> pl.Expr:
        if self.action == "cap":
            dtype = holding(dtype, fences.low, fences.high)
            return pl.col(name).cast(dtype).clip(constant(fences.low, dtype), constant(fences.high, dtype))
        if fences.fill is None:
            return pl.when(~fences.outside(name)).then(name)
        dtype = holding(dtype, fences.fill)
        return pl.when(fences.outside(name)).then(constant(fences.fill, dtype)).otherwise(pl.col(name).cast(dtype))

    def learned(self, state: dict[str, Fences | None]) -> pl.DataFrame:
        table = super().learned({name: fences for name, fences in state.items() if fences})
        return table if self.action in ("mean", "median") else table.drop("fill", strict=False)


class OutliersIqr(Fenced):
    """Finds values more than `factor` interquartile ranges beyond the quartiles (Tukey's fences)."""

    factor: float = Field(1.5, ge=0, allow_inf_nan=False, description="1.5 finds mild outliers, and 3 extreme ones.")

    flat = "No spread between the quartiles"
    example: ClassVar[dict[str, Any]] = {"columns": ["income"], "action": "cap"}

    def limits(self, table: Table, columns: list[str]) -> dict[str, tuple[float, float]]:
        quartiles = {n: q for n, q in table.quantiles(columns, [0.25, 0.75]).items() if q and has_spread(*q)}
        return {n: (q1 - self.factor * (q3 - q1), q3 + self.factor * (q3 - q1)) for n, (q1, q3) in quartiles.items()}


class OutliersZscore(Fenced):
    """Finds values more than `threshold` standard deviations from the mean."""

    threshold: float = Field(3, gt=0, allow_inf_nan=False, description="2 is the two-sigma rule.")

    flat = "No spread"
    example: ClassVar[dict[str, Any]] = {"columns": ["income"], "threshold": 2}

    def limits(self, table: Table, columns: list[str]) -> dict[str, tuple[float, float]]:
        reach = self.threshold
        return {n: (m.mean - reach * m.std, m.mean + reach * m.std) for n, m in table.moments(columns).items() if m.std}
