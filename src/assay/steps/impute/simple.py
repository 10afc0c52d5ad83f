"""Steps that fill gaps with one value a column, or one a group."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.cells import Typed, cells, try_cell
from assay.core.effects import Batch, Repair, Values
from assay.core.errors import warn
from assay.core.schema import Schema
from assay.core.selectors import NUMBERS, SCALARS, Accepts, Names
from assay.core.step import Step
from assay.core.stored import Frame, Value
from assay.core.table import ROWS, Aggregate, Table
from assay.core.wording import listing
from assay.steps.levels import comparable

QUANTITIES = Accepts("numbers", NUMBERS.able, lambda c: c.is_number and c.kind in ("numeric", "binary"), NUMBERS.hint)
ORDERED = Accepts("numbers or dates", lambda c: NUMBERS.able(c) or c.kind == "date", QUANTITIES.default, NUMBERS.hint)


def holding(dtype: pl.DataType, *values: Any) -> pl.DataType:
    """The column's own type if it can hold these values exactly; otherwise one that can."""
    if dtype.is_float() or not (dtype.is_numeric() or dtype == pl.Boolean):
        return dtype
    if dtype == pl.Boolean:
        return dtype if all(value in (0, 1) for value in values) else pl.Float64()
    if not dtype.is_integer() or not all(abs(value) < 2**63 and value == int(value) for value in values):
        return pl.Float64()
    return dtype if dtype == pl.Int64 or all(0 <= value <= 127 for value in values) else pl.Int64()


def constant(value: Any, dtype: pl.DataType) -> pl.Expr:
    """A value as a literal of a type that is `holding` it."""
    if dtype == pl.Null:
        return pl.lit(value, pl.Int64 if type(value) is int else None)
    return pl.lit(value).cast(dtype) if not dtype.is_float() else pl.lit(float(value), dtype)


@dataclass(frozen=True)
class Fills:
    """The value of each column that has one; with `by`, also a row of values for each group."""

    overall: dict[str, Value]
    groups: Frame | None = None
    by_target: bool = False


class Fill(Step):
    """Fills gaps with stored values."""

    infinite: bool = Field(False, description="Also replace infinite values.")

    family = "impute"
    columnwise = True
    what: ClassVar[str]

    def apply(self, state: Fills, batch: Batch) -> Repair:
        local = self.group_values(state, batch)
        values: dict[str, Values] = {}
        reasons: dict[str, str | Values] = {}
        for name in (name for name in batch.columns if name in state.overall):
            old, value = batch.schema[name].dtype, state.overall[name]
            others = [] if state.groups is None or old.is_float() else state.groups[name].drop_nulls().to_list()
            dtype = holding(old, value, *others)
            infinite = self.infinite and old.is_float()
            if dtype == old != pl.Null and not infinite and not batch.frame[name].has_nulls():
                continue
            kept, fill = pl.col(name) if dtype == old else pl.col(name).cast(dtype), constant(value, dtype)
            reasons[name] = f"filled with {self.what}"
            if local is not None:
                fill = pl.lit(local[name].cast(dtype)).fill_null(fill)
                why = pl.when(local[name].is_not_null()).then(pl.lit(f"{reasons[name]} of its group"))
                reasons[name] = why.otherwise(pl.lit(f"{reasons[name]} of all rows"))
            values[name] = pl.when(kept.is_finite()).then(kept).otherwise(fill) if infinite else kept.fill_null(fill)
        return Repair(values, reasons)

    def group_values(self, state: Fills, batch: Batch) -> pl.DataFrame | None:
        """For each row, the values of its group."""
        return None

    def learned(self, state: Fills) -> pl.DataFrame:
        return super().learned(state.overall) if state.groups is None else state.groups


class ImputeConstant(Fill):
    """Fills gaps with a given value. Without `columns`, a number goes to the numbers and text to the labels."""

    value: Typed = Field(description="What goes into each gap.")

    accepts = SCALARS
    takes_empty = True
    what = "a given value"
    example: ClassVar[dict[str, Any]] = {"columns": ["city"], "value": "unknown"}

    def select(self, schema: Schema) -> list[str]:
        columns = super().select(schema)
        if self.columns is not None:
            return columns

        def suits(dtype: pl.DataType) -> bool:
            alike = dtype == pl.Null or dtype.is_numeric() == (type(self.value) in (int, float))
            return alike and try_cell(self.value, dtype) is not None

        return [name for name in columns if suits(schema[name].dtype)]

    def fit(self, table: Table, columns: list[str]) -> Fills:
        return Fills({name: cells([self.value], name, table.schema[name].dtype).item() for name in columns})

    def adapt(self, state: Fills, table: Table, columns: list[str]) -> Fills:
        """A column that was empty in training may come back with any type."""
        return self.fit(table, columns)


class FillByStatistic(Fill):
    """Fills gaps with a statistic of the training values, of all rows or of the row's group."""

    by: Names = Field(
        [],
        description="Use the rows with the same values in these columns, or all rows if those have no value. "
        "By the target, only training rows get their class's value.",
    )

    accepts = QUANTITIES
    statistic: ClassVar[Aggregate]

    def select(self, schema: Schema) -> list[str]:
        return [name for name in super().select(schema) if name not in self.by]

    def differs_in_training(self, schema: Schema) -> bool:
        return schema.target is not None and schema.target.name in self.by

    def overall(self, table: Table, columns: list[str]) -> dict[str, Any]:
        """The statistic of each column, or None."""
        return self.grouped(table, [], columns).row(0, named=True)

    def grouped(self, table: Table, by: list[str], columns: list[str]) -> pl.DataFrame:
        """The keys of each group, and its statistic of each column."""
        floats = [name for name in columns if table.schema[name].dtype.is_float()]
        finite = table.derive({name: pl.when(pl.col(name).is_finite()).then(name) for name in floats})
        return finite.groups(by, {name: (self.statistic, name) for name in columns}).drop(ROWS)

    def fit(self, table: Table, columns: list[str]) -> Fills:
        found = self.overall(table, columns) if columns else {}
        overall = {name: value for name, value in found.items() if value is not None}
        if empty := [name for name in columns if name not in overall]:
            table.note(f"Left alone, having no values: {listing(empty)}.")
        if not self.by or not overall:
            return Fills(overall)
        if by_target := self.differs_in_training(table.schema):
            leak = (
                "Filling by the target leaks it into the training rows, so scores on them are too good. "
                "New rows get the overall value."
            )
            table.note(leak)
            warn(f"{self.step}: {leak}")
        return Fills(overall, self.grouped(table, self.by, list(overall)).drop_nulls(self.by), by_target)

    def group_values(self, state: Fills, batch: Batch) -> pl.DataFrame | None:
        if state.groups is None or (state.by_target and not batch.training):
            return None
        keys = [pl.col(n).cast(comparable(batch.schema[n].dtype, state.groups[n].dtype), strict=False) for n in self.by]
        return batch.frame.select(keys).join(state.groups.with_columns(keys), self.by, "left", maintain_order="left")


class ImputeMean(FillByStatistic):
    """Fills gaps with the mean."""

    statistic, what = "mean", "the mean"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "by": ["region"]}

    def overall(self, table: Table, columns: list[str]) -> dict[str, Any]:
        return {name: moments.mean for name, moments in table.moments(columns).items() if moments.count}


class ImputeMedian(FillByStatistic):
    """Fills gaps with the median."""

    statistic, what = "median", "the median"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}

    def overall(self, table: Table, columns: list[str]) -> dict[str, Any]:
        return {name: found[0] for name, found in table.quantiles(columns, [0.5]).items() if found}


class ImputeMin(FillByStatistic):
    """Fills gaps with the smallest value."""

    accepts = ORDERED
    statistic, what = "min", "the smallest value"
    example: ClassVar[dict[str, Any]] = {"columns": ["age"]}


class ImputeMax(FillByStatistic):
    """Fills gaps with the largest value."""

    accepts = ORDERED
    statistic, what = "max", "the largest value"
    example: ClassVar[dict[str, Any]] = {"columns": ["age"]}


class ImputeMode(FillByStatistic):
    """Fills gaps with the most frequent value; of several, the smallest."""

    accepts = Accepts(SCALARS.what, SCALARS.able, lambda c: c.kind != "text")
    what = "the most frequent value"
    example: ClassVar[dict[str, Any]] = {"columns": ["city", "age"]}

    def overall(self, table: Table, columns: list[str]) -> dict[str, Any]:
        return {name: top["value"][0] for name, top in table.counts(columns, 1).items() if top.height}

    def grouped(self, table: Table, by: list[str], columns: list[str]) -> pl.DataFrame:
        result = table.groups(by).drop(ROWS)
        for name in columns:
            tally = table.groups([*by, name]).drop_nulls(name).sort(ROWS, name, descending=[True, False])
            modes = tally.unique(by, keep="first").drop(ROWS)
            result = result.join(modes, by, "left", maintain_order="left")
        return result
