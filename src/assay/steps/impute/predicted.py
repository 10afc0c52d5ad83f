"""What all steps share that fill a gap from the rest of its row."""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Repair, Values
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column, Schema
from assay.core.selectors import NUMBERS_AND_LABELS, Names, resolve
from assay.core.step import Step
from assay.core.stored import Array, Value
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.coding import FARTHEST, Coded, coding, matrix
from assay.steps.impute.simple import ImputeMean, ImputeMode, constant, holding


@dataclass(frozen=True)
class Inputs:
    """The coded columns, which of them serve as evidence, and the mean or mode of each column to fill."""

    coded: list[Coded]
    evidence: list[bool]
    usual: dict[str, Value]

    def place(self, name: str) -> int:
        return next(place for place, column in enumerate(self.coded) if column.name == name)


class Predicted(Step):
    """Fills gaps with estimates from other columns, or with the mean or mode where there is no estimate."""

    using: Names = Field([], description="The columns to go by; by default all numbers and labels. Never the target.")

    family = "impute"
    accepts = NUMBERS_AND_LABELS
    most_levels: ClassVar[int]
    what: ClassVar[str]

    def inputs(self, table: Table, columns: list[str]) -> Inputs:
        schema = table.schema
        if (target := schema.target) and target.name in (*self.using, *columns):
            raise AssayError(
                f'"{plain(target.name)}" is the target, which is neither estimated nor used as evidence: '
                "scores would be too good. Leave it out, and set rows without it aside with drop_missing."
            )
        using = [n for n in resolve(self.using or None, NUMBERS_AND_LABELS, schema) if schema[n].dtype != pl.Null]
        coded = coding(table, list(dict.fromkeys([*using, *columns])), self.most_levels)
        if crowded := [column.name for column in coded if column.classes == self.most_levels]:
            table.note(f"Only the {self.most_levels:,} most frequent levels are used of {listing(crowded)}.")
        labels = [column.name for column in coded if column.name in columns and column.classes]
        numbers = [column.name for column in coded if column.name in columns and not column.classes]
        usual = ImputeMode().overall(table, labels) | ImputeMean().overall(table, numbers)
        if empty := [name for name in columns if name not in usual]:
            table.note(f"Left alone, having no values: {listing(empty)}.")
        return Inputs(coded, [c.name in using and not (c.line and not c.line.spread) for c in coded], usual)

    def repair(self, inputs: Inputs, batch: Batch, estimates: dict[str, pl.Series]) -> Repair:
        """`estimates` has a value, or a gap, for each gap of a column."""
        values: dict[str, Values] = {}
        reasons: dict[str, str | Values] = {}
        for column in (column for column in inputs.coded if column.name in inputs.usual):
            name, usual = column.name, inputs.usual[column.name]
            dtype = _filled_type(column, batch.schema[name])
            old, fallback = batch.frame[name].cast(dtype), f"filled with the {'mode' if column.classes else 'mean'}"
            reasons[name] = fallback
            if name in estimates:
                old = old.clone().scatter(old.is_null().arg_true(), estimates[name].cast(dtype))
                reasons[name] = pl.when(old.is_null()).then(pl.lit(fallback)).otherwise(pl.lit(f"filled {self.what}"))
            values[name] = pl.lit(old).fill_null(constant(usual, dtype))
        return Repair(values, reasons)


def _filled_type(coded: Coded, column: Column) -> pl.DataType:
    if coded.levels is None:
        return pl.Float64()
    levels = coded.levels["level"]
    return holding(column.dtype, *levels) if column.is_number else levels.dtype


def gappy_rows(inputs: Inputs, batch: Batch) -> tuple[Array, Array]:
    """The rows that have a gap to fill, coded; and where those gaps are."""
    import numpy as np

    names = [name for name in inputs.usual if batch.frame[name].has_nulls()]
    rows = batch.frame.filter(pl.any_horizontal(pl.lit(False), *(pl.col(name).is_null() for name in names)))
    wanted = np.zeros((rows.height, len(inputs.coded)), bool)
    for name in names:
        wanted[:, inputs.place(name)] = rows[name].is_null().to_numpy()
    return known_values(inputs, rows, batch.schema), wanted


def known_values(inputs: Inputs, frame: pl.DataFrame, schema: Schema) -> Array:
    """Coded rows, in which an infinity counts as a gap."""
    values = matrix(inputs.coded, frame, schema)
    values[abs(values) >= FARTHEST] = float("nan")
    return values


def decoded(column: Coded, codes: Array) -> pl.Series:
    """Coded values in the column's own terms, with gaps for NaN."""
    values = pl.Series(codes, nan_to_null=True)
    if column.levels is not None:
        return column.levels["level"].gather(values.cast(pl.UInt32))
    assert column.line is not None
    return values * column.line.spread + column.line.centre
