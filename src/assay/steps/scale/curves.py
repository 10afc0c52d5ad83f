"""Steps that bend a scale, to even out skewed columns."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.algorithms.threads import in_parallel
from assay.core import effects
from assay.core.effects import Batch, Output, Values
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table, has_spread
from assay.core.wording import listing
from assay.steps.scale.linear import Line

SAMPLE = 100_000
QUANTILES = 1_000
_FORMULAS = {
    "log": "ln(x)",
    "log1p": "ln(1 + x)",
    "sqrt": "square root of x",
    "asinh": "asinh((x - median) / spread)",
    "yeo_johnson": "((1 + x) ^ power - 1) / power, mirrored below 0",
    "quantile": "the share of training values below x",
}
_LOWEST = {"log": 0, "log1p": -1, "sqrt": 0}


@dataclass(frozen=True)
class Curve:
    """What a function learned about one column."""

    line: Line | None = None
    power: float | None = None
    quantiles: Array | None = None


class Transform(Step):
    """Applies a function that evens out a skewed column, keeping the order of its values.

    A value for which the function is not defined, such as 0 under `log`, is blanked and reported.
    """

    function: Literal["log", "log1p", "sqrt", "asinh", "yeo_johnson", "quantile"] = Field(
        description="`asinh` is straight near the median and logarithmic in both tails. `yeo_johnson` fits the power "
        "that makes the column most normal. `quantile` spreads it evenly from 0 to 1."
    )

    family = "scale"
    accepts = MEASURES
    columnwise = True
    example: ClassVar[dict[str, Any]] = {"columns": ["income"], "function": "yeo_johnson"}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Curve]:
        if self.function in _LOWEST:
            return dict.fromkeys(columns, Curve())
        curves = {"asinh": _lines, "yeo_johnson": _powers, "quantile": _quantiles}[self.function](table, columns)
        if flat := [name for name in columns if name not in curves]:
            table.note(f"Left alone, having no spread: {listing(flat)}.")
        return curves

    def apply(self, state: dict[str, Curve], batch: Batch) -> effects.Transform:
        names = [name for name in batch.columns if name in state]
        each = in_parallel if batch.frame.height > SAMPLE else map
        outputs = list(map(Output, names, each(lambda name: self._bent(name, state[name], batch), names)))
        return effects.Transform(_FORMULAS[self.function], outputs, blanked=f"{self.function} is not defined for it")

    def _bent(self, name: str, curve: Curve, batch: Batch) -> Values:
        values = pl.col(name).cast(pl.Float64)
        if curve.line:
            return curve.line.of(name).arcsinh()
        if self.function in _LOWEST:
            bent: pl.Expr = getattr(values, self.function)()
            return bent if self.function == "sqrt" else pl.when(values > _LOWEST[self.function]).then(bent)

        from assay.algorithms.curves import quantile_ranks, yeo_johnson

        array = batch.frame[name].cast(pl.Float64).to_numpy()
        if curve.quantiles is not None:
            return pl.Series(quantile_ranks(array, curve.quantiles))
        return pl.Series(yeo_johnson(array, curve.power or 0))

    def learned(self, state: dict[str, Curve]) -> pl.DataFrame:
        rows: dict[str, Any] = {name: curve.line for name, curve in state.items() if curve.line}
        rows |= {name: curve.power for name, curve in state.items() if curve.power is not None}
        for name, curve in state.items():
            if curve.quantiles is not None:
                rows[name] = curve.quantiles[:: max(1, len(curve.quantiles) // 10)].tolist()
        return (
            super()
            .learned(rows)
            .rename({"value": "power" if self.function == "yeo_johnson" else "deciles"}, strict=False)
        )


def tail_lines(table: Table, columns: list[str]) -> dict[str, Line]:
    """What `asinh` bends around: the median, and half the range of the middle 80%, or else the standard deviation."""
    deciles = {name: found for name, found in table.quantiles(columns, [0.1, 0.5, 0.9]).items() if found}
    narrow = table.moments([name for name, (low, _, high) in deciles.items() if not has_spread(low, high)])
    lines = {
        n: Line(mid, narrow[n].std if n in narrow else high / 2 - low / 2) for n, (low, mid, high) in deciles.items()
    }
    return {name: line for name, line in lines.items() if 0 < line.spread < math.inf}


def _lines(table: Table, columns: list[str]) -> dict[str, Curve]:
    return {name: Curve(line=line) for name, line in tail_lines(table, columns).items()}


def _powers(table: Table, columns: list[str]) -> dict[str, Curve]:
    from assay.algorithms.curves import best_power

    sample = table.sample(SAMPLE, columns)
    found = {name: sample[name].cast(pl.Float64) for name in columns}
    finite = {name: values.filter(values.is_finite()).to_numpy() for name, values in found.items()}
    return {n: Curve(power=best_power(x)) for n, x in finite.items() if len(x) and has_spread(x.min(), x.max())}


def _quantiles(table: Table, columns: list[str]) -> dict[str, Curve]:
    import numpy as np

    sample, curves = table.sample(SAMPLE, columns), {}
    for name in columns:
        values = np.sort(sample[name].cast(pl.Float64).to_numpy())
        values = values[np.isfinite(values)]
        if len(values) and has_spread(values[0], values[-1]):
            places = np.linspace(0, len(values) - 1, min(QUANTILES, len(values)))
            curves[name] = Curve(quantiles=np.interp(places, np.arange(len(values)), values))
    return curves
