"""`set_kind`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import polars as pl
from pydantic import Field, model_validator

from assay.core.cells import Typed, cells
from assay.core.effects import Batch, Output, Transform, Watch
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.notation.texts import as_text
from assay.core.schema import LABEL_KINDS, Column
from assay.core.selectors import SCALARS
from assay.core.stored import Value
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.parse.base import ParseStep, is_text
from assay.steps.parse.dates import Dates, ParseDate
from assay.steps.parse.numbers import Amounts, ParseNumber


@dataclass(frozen=True)
class Kinds:
    levels: dict[str, list[Value] | None]
    numbers: dict[str, Amounts] = field(default_factory=dict)
    """Of the columns that have to be parsed in order to be of the kind."""
    dates: dict[str, Dates] = field(default_factory=dict)


class SetKind(ParseStep):
    """Says what columns mean, which decides how later steps treat them. Text is parsed if the kind needs it."""

    kind: Literal["numeric", "binary", "nominal", "ordinal", "date", "text", "id"] = Field(description="The kind.")
    levels: list[Typed] | None = Field(None, min_length=1, description="The labels; for an ordinal, lowest first.")
    scale: Literal["interval", "ratio"] | None = Field(None, description="Of numbers: ratio if zero means none.")

    accepts = SCALARS
    example: ClassVar[dict[str, Any]] = {"columns": ["size"], "kind": "ordinal", "levels": ["small", "medium", "large"]}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.levels and self.kind not in LABEL_KINDS:
            raise ValueError("levels are for the kinds binary, nominal and ordinal")
        if self.levels and len(set(map(str, self.levels))) < len(self.levels):
            raise ValueError("levels names a label twice")
        if self.levels and self.kind == "binary" and len(self.levels) != 2:
            raise ValueError("a binary column has two levels")
        if self.scale and self.kind != "numeric":
            raise ValueError("scale is for the kind numeric")
        return self

    def fit(self, table: Table, columns: list[str]) -> Kinds:
        levels = {name: self._levels(table.schema[name], table) for name in columns}
        if self.kind == "numeric":
            return Kinds(levels, numbers=ParseNumber(columns=columns).fit(table, columns))
        return Kinds(levels, dates=ParseDate(columns=columns).fit(table, columns) if self.kind == "date" else {})

    def _levels(self, column: Column, table: Table) -> list[Any] | None:
        name = column.name
        if self.kind == "numeric" and column.dtype.is_temporal():
            raise AssayError(f'column "{plain(name)}" holds dates. Use encode_date to make numbers of them.')
        if self.levels:
            return cells(self.levels, name, column.dtype).to_list()
        if self.kind == "binary" and len(found := table.counts([name], 4)[name]) > 2:
            raise AssayError(f'column "{plain(name)}" has more than two values: {listing(found["value"][:3])}.')
        if self.kind == "ordinal" and not column.levels:
            if is_text(column):
                raise AssayError(f'the order of the labels of "{plain(name)}" is not known. List them in `levels`.')
            return table.counts([name])[name]["value"].sort().to_list()
        return list(column.levels) if column.levels and self.kind in LABEL_KINDS else None

    def adapt(self, state: Kinds, table: Table, columns: list[str]) -> Kinds:
        numbers, dates = (
            ParseNumber().adapt(state.numbers, table, columns),
            ParseDate().adapt(state.dates, table, columns),
        )
        return Kinds(state.levels, numbers, dates)

    def apply(self, state: Kinds, batch: Batch) -> Transform:
        parsed = [*ParseNumber().apply(state.numbers, batch).replace, *ParseDate().apply(state.dates, batch).replace]
        by_name, outputs, watch = {output.name: output for output in parsed}, [], []
        for name in batch.columns:
            column, levels, values = batch.schema[name], state.levels[name], batch.frame[name]
            if self.kind == "text" or (self.kind == "numeric" and column.dtype == pl.Boolean):
                values = as_text(values) if self.kind == "text" else values.cast(pl.Int64)
            kept = Output(name, values, {"unit": column.unit, "precision": column.precision})
            output = by_name.get(name, kept)
            role = column.role if column.role == "target" else "id" if self.kind == "id" else "feature"
            said = {"kind": self.kind, "role": role, "levels": levels and tuple(levels), "scale": self.scale}
            outputs.append(Output(name, output.values, {**output.about, **said}))
            if self.levels and levels:
                known = as_text(pl.Series(levels, strict=False)).implode()
                watch.append(Watch(name, ~as_text(values).is_in(known), message="not among the declared levels"))
        return Transform(f"declared {self.kind}", outputs, blanked=f"not {self.kind}", watch=watch)

    def learned(self, state: Kinds) -> pl.DataFrame:
        return super().learned({name: levels or self.kind for name, levels in state.levels.items()})
