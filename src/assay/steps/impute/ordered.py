"""Steps that fill a gap from the rows before and after it."""

from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Repair
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, RANK, plain
from assay.core.schema import Column, Schema
from assay.core.selectors import MEASURES, SCALARS, Names
from assay.core.step import Step
from assay.core.table import Table
from assay.steps.levels import UNSEEN, position

_PLACE = f"{HIDDEN}place"


class FillInOrder(Step):
    """Fills gaps from neighbouring rows of the same table, and leaves the rows in the order they came in."""

    order_by: Names = Field(
        [], description="The columns that give the order; by default the table's own. Rows without them take no part."
    )
    by: Names = Field([], description="Use only rows with the same values in these columns.")

    family = "impute"
    scope = "ordered"
    accepts = SCALARS
    columnwise = True
    what: ClassVar[str]

    def filled(self, values: pl.Expr, batch: Batch) -> pl.Expr:
        """The values of one group, which is in order, with their gaps filled."""
        raise NotImplementedError

    def usable(self, values: pl.Expr) -> pl.Expr:
        """Whether a value can fill a gap."""
        return values.is_not_null()

    def grouped_by(self, columns: list[str]) -> list[str]:
        return self.by

    def ordered_by(self) -> list[str]:
        return self.order_by

    def context(self, columns: list[str]) -> pl.Expr:
        placed = [pl.col(name).is_not_null() for name in self.order_by]
        usable = [pl.all_horizontal(self.usable(pl.col(name)), *placed) for name in columns]
        return pl.any_horizontal(pl.lit(False), *(rows & (rows.cum_sum(reverse=True) == 1) for rows in usable))

    def select(self, schema: Schema) -> list[str]:
        return [name for name in super().select(schema) if name not in (*self.by, *self.order_by)]

    def fit(self, table: Table, columns: list[str]) -> None:
        if (target := table.schema.target) and target.name in (*self.by, *self.order_by):
            raise AssayError(f'"{plain(target.name)}" is the target, which new rows do not have. Go by another column.')
        for column in (table.schema[name] for name in self.order_by):
            if column.dtype == pl.String and not _declared(column):
                table.note(f'"{plain(column.name)}" is text, so its order is alphabetical. Parse it if that is wrong.')

    def apply(self, state: None, batch: Batch) -> Repair:
        if not batch.columns:
            return Repair({}, self.what)
        needed = {*batch.columns, *self.by, *self.order_by, RANK}
        rows = batch.frame[[name for name in batch.frame.columns if name in needed]].with_row_index(_PLACE)
        keys = [_rank(batch.schema[name]) for name in self.order_by]
        groups = [pl.col(name) for name in self.by]
        if keys:
            rows = rows.sort(*keys, _PLACE)
            unplaced = pl.any_horizontal(key.is_null() for key in keys)
            if rows.select(unplaced.any()).item():  # Each is a group of its own.
                groups.append(pl.when(unplaced).then(_PLACE).alias(HIDDEN))
        fills = (self.filled(pl.col(name), batch).alias(name) for name in batch.columns)
        filled = rows.select(fill.over(groups) if groups else fill for fill in fills)
        if keys:
            filled = filled[rows[_PLACE].clone().scatter(rows[_PLACE], pl.int_range(rows.height, eager=True))]
        return Repair(filled.to_dict(), self.what)


def _declared(column: Column) -> bool:
    return column.kind == "ordinal" and column.levels is not None


def _rank(column: Column) -> pl.Expr:
    if _declared(column):
        return position(column, pl.Series(column.levels, strict=False)).replace(UNSEEN, None)
    return pl.col(column.name)


class ImputePrevious(FillInOrder):
    """Fills a gap with the last value before it. Gaps at the start stay."""

    what = "filled with the previous value"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "city"], "order_by": ["joined"]}

    def filled(self, values: pl.Expr, batch: Batch) -> pl.Expr:
        return values.forward_fill()


class ImputeNext(FillInOrder):
    """Fills a gap with the first value after it. Gaps at the end stay."""

    what = "filled with the next value"
    example: ClassVar[dict[str, Any]] = {"columns": ["age"], "by": ["region"]}

    def filled(self, values: pl.Expr, batch: Batch) -> pl.Expr:
        return values.backward_fill()


class ImputeInterpolate(FillInOrder):
    """Fills a gap on the straight line between the values before and after it. Gaps at either end stay.

    If `order_by` is one column of numbers or dates, it gives the distances; otherwise rows are evenly spaced.
    """

    accepts = MEASURES
    what = "interpolated"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "order_by": ["joined"]}

    def usable(self, values: pl.Expr) -> pl.Expr:
        return values.cast(pl.Float64).is_finite().fill_null(False)

    def filled(self, values: pl.Expr, batch: Batch) -> pl.Expr:
        values = values.cast(pl.Float64)
        finite = pl.when(values.is_finite()).then(values)
        axis = batch.schema[self.order_by[0]] if len(self.order_by) == 1 else None
        if axis is None or _declared(axis) or not (axis.is_number or axis.dtype.is_temporal()):
            at = batch.place
        else:
            at = pl.col(axis.name).to_physical() if axis.dtype.is_temporal() else pl.col(axis.name).cast(pl.Float64)
        known_at = pl.when(values.is_finite()).then(at)
        start, end = known_at.forward_fill(), known_at.backward_fill()
        share = ((at - start) / (end - start)).fill_nan(0.5)  # Between two values of the same moment.
        before, after = finite.forward_fill(), finite.backward_fill()
        return values.fill_null(before + share * (after - before))
