"""Puts back values that were typed into the next column."""

from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.algorithms.joined import MOST_VALUES, Side, taken_apart
from assay.core.effects import Batch, Repair
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.selectors import STRINGS, Name
from assay.core.table import Table
from assay.steps.repair.base import Inferred, Keep, quoted


class MoveSlid(Inferred):
    """Where `to` is empty and the column ends with one of its values, as in "Bend OR", moves that value over."""

    to: Name = Field(description="The column that the values belong in.")
    side: Side = Field("end", description="Where in the cell the slid value stands: at its start or its end.")
    keep: Keep = Field([])

    accepts = STRINGS
    example: ClassVar[dict[str, Any]] = {"columns": ["note"], "to": "city"}

    def fit(self, table: Table, columns: list[str]) -> list[str]:
        if not isinstance(self.columns, list) or len(self.columns) != 1:
            raise AssayError("name one column under `columns`: the one that the values slid into.")
        if table.schema[self.to].dtype not in (pl.String, pl.Null):
            raise AssayError(
                f'column "{plain(self.to)}" does not hold text. Put this step before the one that parses it.'
            )
        return table.counts([self.to], MOST_VALUES)[self.to]["value"].to_list()

    def apply(self, state: list[str], batch: Batch) -> Repair:
        if not batch.columns or not state:
            return Repair({}, "")
        cell, home = pl.col(batch.columns[0]).cast(pl.String), pl.col(self.to).cast(pl.String)
        rest, slid = taken_apart(pl.when(home.is_null() & ~cell.is_in(self.keep)).then(cell), state, self.side)
        place = f"{plain(self.to)} was empty, and its value stood at the {self.side} of {plain(batch.columns[0])} "
        reason = pl.lit(place) + quoted(cell)
        values = {batch.columns[0]: pl.when(slid.is_null()).then(cell).otherwise(rest), self.to: home.fill_null(slid)}
        return Repair(values, dict.fromkeys(values, reason))

    def learned(self, state: list[str]) -> pl.DataFrame:
        return pl.DataFrame({"value": state}) if state else pl.DataFrame()
