"""Removes repeated rows."""

from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.algorithms.matching import first_of_equals, originals, similar_rows
from assay.core.effects import Batch, Reject
from assay.core.names import ROW
from assay.core.schema import Schema
from assay.core.step import Step


class Dedupe(Step):
    """Keeps the first of rows that are equal, or nearly so. Without `columns`, equal rows are equal in every column."""

    similarity: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Also rows at least this alike: the mean over the columns, where text scores the share of "
        "characters in common, whatever their case, and other values 1 or 0. Ids count only if named.",
    )

    family = "repair"
    scope = "table"
    takes_empty = True
    example: ClassVar[dict[str, Any]] = {"columns": ["city", "size"]}

    def select(self, schema: Schema) -> list[str]:
        if self.columns is None:
            return [c.name for c in schema if c.role != "id" or self.similarity is None]
        return super().select(schema)

    def grouped_by(self, columns: list[str]) -> list[str]:
        return [] if self.similarity else columns

    def apply(self, state: None, batch: Batch) -> Reject:
        frame = batch.frame
        if not batch.columns or frame.is_empty():
            return Reject(pl.lit(False), "", quality=False)
        places = pl.int_range(frame.height, dtype=pl.UInt32, eager=True)
        first = first_of_equals(frame, batch.columns)
        if self.similarity and (compared := [name for name in batch.columns if batch.schema[name].kind != "other"]):
            distinct = places.filter(first == places)
            repeats = originals(similar_rows(frame[distinct].select(compared), least=self.similarity))
            first = first.replace(distinct.gather(list(repeats)), distinct.gather(list(repeats.values())))
        verb = "is much like" if self.similarity else "repeats"
        return Reject(first != places, pl.format(f"{verb} row {{}}", frame[ROW].gather(first)), quality=False)
