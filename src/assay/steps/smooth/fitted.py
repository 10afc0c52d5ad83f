"""Steps that smooth a value by what they learned from the training rows."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import polars as pl
from pydantic import Field

from assay.algorithms.bins import bin_index, bin_labels, cuts_before, even_places, midpoint, tally
from assay.core.effects import Batch, Output, Transform
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, plain
from assay.core.schema import Column, Schema
from assay.core.selectors import MEASURES, Names
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.column_values import learn_each
from assay.steps.scale.linear import Line


@dataclass(frozen=True)
class Plateaus:
    """A value becomes `lows` of its bin, or `highs` if that is nearer."""

    cuts: list[float]
    lows: list[float]
    highs: list[float]


class SmoothBins(Step):
    """Replaces each value by the mean, median or nearer boundary of its bin, in bins of equal frequency."""

    bins: int = Field(10, ge=1, le=10_000, description="The number of bins.")
    to: Literal["mean", "median", "boundary"] = Field(
        "mean", description="boundary is the bin's smallest or largest training value; a tie goes to the smallest."
    )

    family = "smooth"
    accepts = MEASURES
    columnwise = True
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "bins": 3, "to": "median"}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Plateaus]:
        return {name: found for name, found in learn_each(table, columns, self._plateaus).items() if found.lows}

    def _plateaus(self, values: Array, _: Array) -> Plateaus:
        import numpy as np

        distinct, counts = tally(values)
        if not len(distinct):
            return Plateaus([], [], [])
        places = even_places(counts, self.bins)
        firsts, ends = np.array([0, *places]), np.array([*places, len(counts)])
        lows, highs, sizes = distinct[firsts], distinct[ends - 1], np.add.reduceat(counts, firsts)
        if self.to == "mean":
            lows = highs = (np.add.reduceat(distinct * counts, firsts) / sizes).clip(lows, highs)
        elif self.to == "median":
            rows, before = np.cumsum(counts), np.cumsum(sizes) - sizes
            below, above = (
                distinct[rows.searchsorted(before + half, "right")] for half in ((sizes - 1) // 2, sizes // 2)
            )
            lows = highs = below / 2 + above / 2
        return Plateaus(cuts_before(distinct, places), lows.tolist(), highs.tolist())

    def apply(self, state: dict[str, Plateaus], batch: Batch) -> Transform:
        def smoothed(column: Column, found: Plateaus) -> Output:
            values = pl.col(column.name)
            index = bin_index(values, found.cuts, column.dtype)
            if self.to == "boundary":
                middles = pl.Series(list(map(midpoint, found.lows, found.highs)))
                index = index + (values > pl.lit(middles).gather(index)).cast(pl.UInt32) * len(middles)
            return Output(column.name, pl.lit(pl.Series(found.lows + found.highs)).gather(index), {"unit": column.unit})

        outputs = [smoothed(batch.schema[name], state[name]) for name in batch.columns if name in state]
        return Transform(f"the {self.to} of its bin", replace=outputs)

    def learned(self, state: dict[str, Plateaus]) -> pl.DataFrame:
        rows = [
            (plain(name), *entry)
            for name, found in state.items()
            for entry in zip(bin_labels(found.cuts), found.lows, found.highs, strict=True)
        ]
        frame = pl.DataFrame(rows, ["column", "bin", "low", "high"], orient="row")
        return frame if self.to == "boundary" else frame.drop("high").rename({"low": self.to})


@dataclass(frozen=True)
class Curve:
    """The standardized column is `intercept` plus `weights` times the terms: each input's powers, in turn."""

    line: Line
    intercept: float
    weights: list[float]
    explained: float


@dataclass(frozen=True)
class Curves:
    """`inputs` maps the training range of each column in `using` onto -1 to 1, where powers are well behaved."""

    inputs: dict[str, Line]
    curves: dict[str, Curve]


class SmoothRegression(Step):
    """Replaces each value by a least-squares line or polynomial in other columns. Where one has a gap, it stays."""

    using: Names = Field([], description="The numbers or dates to predict from; by default the other numeric features.")
    degree: int = Field(1, ge=1, le=8, description="The highest power of each of them.")

    family = "smooth"
    accepts = MEASURES
    columnwise = True
    example: ClassVar[dict[str, Any]] = {"columns": ["income"], "using": ["age"]}

    def bound(self, schema: Schema) -> Self:
        step = super().bound(schema)
        smoothed = step.select(schema)
        others = [c.name for c in schema.features if c.kind == "numeric" and c.is_number and c.name not in smoothed]
        if not step.using and not others:
            raise AssayError("there is no column left to predict from. Name one in `using`, such as the time.")
        return step.model_copy(update={"using": list(dict.fromkeys(step.using)) or others})

    def select(self, schema: Schema) -> list[str]:
        return [name for name in super().select(schema) if name not in self.using]

    def fit(self, table: Table, columns: list[str]) -> Curves:
        import numpy as np

        for column in (table.schema[name] for name in self.using):
            if column.role == "target":
                raise AssayError(
                    f'"{plain(column.name)}" is the target, which new rows do not have. Use another column.'
                )
            if not (column.is_number or column.dtype.is_temporal() or column.dtype == pl.Null):
                raise AssayError(f'"{plain(column.name)}" in `using` is neither numbers nor dates. Parse or encode it.')
        table = table.derive({c.name: _number(c) for c in map(table.schema.__getitem__, self.using)})
        moments = table.moments([*self.using, *columns])
        inputs = {
            name: Line(m.min / 2 + m.max / 2, m.max / 2 - m.min / 2) for name in self.using if (m := moments[name]).std
        }
        terms = {f"{HIDDEN}term {place}": term for place, term in enumerate(self._terms(inputs))}
        table, curves = table.derive(terms), {}
        for name in (name for name in columns if terms and moments[name].std):
            line = Line(moments[name].mean, moments[name].std)
            found = table.derive({HIDDEN: line.of(name)}).covariance([*terms, HIDDEN])
            if found.count > 1 and found.matrix[-1, -1]:
                weights = np.linalg.lstsq(found.matrix[:-1, :-1], found.matrix[:-1, -1], rcond=1e-14)[0]
                explained = float(weights @ found.matrix[:-1, -1] / found.matrix[-1, -1])
                curves[name] = Curve(
                    line, float(found.means[-1] - weights @ found.means[:-1]), weights.tolist(), explained
                )
        if alone := [name for name in columns if name not in curves]:
            table.note(f"Left alone, having no spread or nothing to be predicted from: {listing(alone)}.")
        return Curves(inputs, curves)

    def _terms(self, inputs: dict[str, Line]) -> list[pl.Expr]:
        return [line.of(name) ** power for name, line in inputs.items() for power in range(1, self.degree + 1)]

    def apply(self, state: Curves, batch: Batch) -> Transform:
        numbers = batch.frame.select(_number(batch.schema[name]) for name in state.inputs)
        terms = self._terms(state.inputs)

        def smoothed(column: Column, curve: Curve) -> Output:
            parts = [term * weight for term, weight in zip(terms, curve.weights, strict=True)]
            total = pl.sum_horizontal(parts, ignore_nulls=False) + curve.intercept
            fit, values = (
                pl.lit(numbers.select(total * curve.line.spread + curve.line.centre).to_series()),
                pl.col(column.name),
            )
            replaced = pl.when(values.is_not_null() & fit.is_finite()).then(fit).otherwise(values.cast(pl.Float64))
            return Output(column.name, replaced, {"unit": column.unit})

        outputs = [smoothed(batch.schema[name], state.curves[name]) for name in batch.columns if name in state.curves]
        return Transform(f"a polynomial of degree {self.degree} in {listing(state.inputs)}", replace=outputs)

    def learned(self, state: Curves) -> pl.DataFrame:
        """Each term's weight, in the columns' own units, with every input measured from the middle of its range."""
        rows = []
        for name, curve in state.curves.items():
            found = [("constant", curve.line.centre + curve.line.spread * curve.intercept)]
            weights = iter(curve.weights)
            for given, line in state.inputs.items():
                unit = curve.line.spread
                for power in range(1, self.degree + 1):
                    unit /= line.spread
                    found.append((f"({plain(given)} - {line.centre:.12g})^{power}", next(weights) * unit))
            rows += [(plain(name), term, weight, curve.explained) for term, weight in found]
        return pl.DataFrame(rows, ["column", "term", "weight", "variance explained"], orient="row")


def _number(column: Column) -> pl.Expr:
    """Dates count in days."""
    values = pl.col(column.name)
    if column.dtype in (pl.Date, pl.Datetime):
        return values.dt.epoch("ms") / 86_400_000
    return values.to_physical().cast(pl.Float64) if column.dtype.is_temporal() else values.cast(pl.Float64)
