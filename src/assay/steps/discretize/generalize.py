"""The step that climbs a concept hierarchy."""

from typing import Any, ClassVar, Self

import polars as pl
from pydantic import Field, model_validator

from assay.core.effects import Batch, Output, Transform, Watch
from assay.core.hierarchy import MOST_LEVELS, Hierarchy
from assay.core.schema import Schema
from assay.core.selectors import SCALARS
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing


class Generalize(Step):
    """Replaces values by broader concepts. Values that the hierarchy does not list stay, and are reported.

    For numbers, the leaves are ranges, written like "[0, 18)". Without `columns`, it takes the features that hold
    a listed value: numbers if there are ranges, and otherwise labels.
    """

    hierarchy: dict[Any, Any] = Field(
        min_length=1, description="From each parent to a list or mapping of its children."
    )
    level: int = Field(1, ge=0, le=MOST_LEVELS, description="How far above the leaves: 1 is their parents.")

    family = "discretize"
    accepts = SCALARS
    columnwise = True
    example: ClassVar[dict[str, Any]] = {
        "columns": ["city"],
        "hierarchy": {"Westland": {"North": ["Arden", "Belle"], "South": ["Corve"]}},
    }

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        Hierarchy.of(self.hierarchy)
        return self

    def select(self, schema: Schema) -> list[str]:
        chosen, numeric = super().select(schema), bool(Hierarchy.of(self.hierarchy).ranges(0))
        if self.columns is not None:
            return chosen
        return [name for name in chosen if schema[name].is_label or (numeric and schema[name].kind == "numeric")]

    def fit(self, table: Table, columns: list[str]) -> list[str]:
        """The columns to change."""
        hierarchy = Hierarchy.of(self.hierarchy)
        listed = {n: hierarchy.concept_of(pl.col(n), table.schema[n].dtype, 0).is_not_null() for n in columns}
        found = [name for name, rows in table.matching(listed).items() if rows]
        if self.columns is None:
            return found
        if strangers := [name for name in columns if name not in found]:
            table.note(f"No value is in the hierarchy: {listing(strangers)}.")
        return columns

    def apply(self, state: list[str], batch: Batch) -> Transform:
        hierarchy, outputs, watch = Hierarchy.of(self.hierarchy), [], []
        for name in (name for name in batch.columns if name in state):
            column, values = batch.schema[name], pl.col(name)
            concept = batch.frame.select(hierarchy.concept_of(values, column.dtype, self.level)).to_series()
            own = values.cast(pl.String)
            own = own.str.strip_suffix(".0") if column.dtype.is_float() else own
            order = [concept for _, _, concept in hierarchy.ranges(self.level)]
            if not order and column.kind == "ordinal" and column.levels:
                mapping = hierarchy.mapping(self.level)
                order = [mapping.get(str(level), str(level)) for level in column.levels]
            about = {"kind": "ordinal", "levels": tuple(dict.fromkeys(order))} if order else {"kind": "nominal"}
            outputs.append(Output(name, pl.lit(concept).fill_null(own), about))
            unlisted = concept.is_null() & batch.frame[name].is_not_null()
            watch.append(Watch(name, unlisted, "unlisted", "not in the hierarchy, so left as written"))
        return Transform(f"the concept at level {self.level}", replace=outputs, watch=watch)

    def learned(self, state: list[str]) -> pl.DataFrame:
        mapping = Hierarchy.of(self.hierarchy).mapping(self.level)
        moved = [(name, concept) for name, concept in mapping.items() if name != concept or not self.level]
        return pl.DataFrame(moved, {"value": pl.String, "becomes": pl.String}, orient="row")
