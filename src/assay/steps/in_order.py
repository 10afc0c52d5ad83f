"""The base of steps that compute a value from the rows before and after it."""

from collections.abc import Callable

import polars as pl
from pydantic import Field

from assay.core.effects import Batch
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, RANK, plain
from assay.core.schema import Column, Schema
from assay.core.selectors import Names
from assay.core.step import Step
from assay.core.table import Table
from assay.steps.levels import UNSEEN, position

_PLACE = f"{HIDDEN}place"


class InOrder(Step):
    """Works along each group in order, and leaves the rows in the order they came in."""

    order_by: Names = Field(
        [], description="The columns that give the order; by default the table's own. Rows without them take no part."
    )
    by: Names = Field([], description="Use only rows with the same values in these columns.")

    scope = "ordered"
    columnwise = True

    def grouped_by(self, columns: list[str]) -> list[str]:
        return self.by

    def ordered_by(self, schema: Schema) -> list[pl.Expr]:
        return [_rank(schema[name]) for name in self.order_by]

    def select(self, schema: Schema) -> list[str]:
        return [name for name in super().select(schema) if name not in (*self.by, *self.order_by)]

    def fit(self, table: Table, columns: list[str]) -> None:
        if (target := table.schema.target) and target.name in (*self.by, *self.order_by):
            raise AssayError(f'"{plain(target.name)}" is the target, which new rows do not have. Go by another column.')
        for column in (table.schema[name] for name in self.order_by):
            if column.dtype == pl.String and not has_declared_order(column):
                table.note(f'"{plain(column.name)}" is text, so its order is alphabetical. Parse it if that is wrong.')

    def along(self, batch: Batch, compute: Callable[[pl.Expr], pl.Expr]) -> dict[str, pl.Series]:
        """New values for the batch's columns. `compute` gets the values of one column in one group, in order."""
        if not batch.columns:
            return {}
        needed = {*batch.columns, *self.by, *self.order_by, RANK}
        rows = batch.frame[[name for name in batch.frame.columns if name in needed]].with_row_index(_PLACE)
        keys = self.ordered_by(batch.schema)
        groups = [pl.col(name) for name in self.by]
        if keys:
            rows = rows.sort(*keys, _PLACE)
            unplaced = pl.any_horizontal(key.is_null() for key in keys)
            if rows.select(unplaced.any()).item():  # Each is a group of its own.
                groups.append(pl.when(unplaced).then(_PLACE).alias(HIDDEN))
        wanted = (compute(pl.col(name)).alias(name) for name in batch.columns)
        result = rows.select(values.over(groups) if groups else values for values in wanted)
        if keys:
            result = result[rows[_PLACE].clone().scatter(rows[_PLACE], pl.int_range(rows.height, eager=True))]
        return result.to_dict()


def has_declared_order(column: Column) -> bool:
    return column.kind == "ordinal" and column.levels is not None


def _rank(column: Column) -> pl.Expr:
    if has_declared_order(column):
        return position(column, pl.Series(column.levels, strict=False)).replace(UNSEEN, None)
    return pl.col(column.name)
