"""Steps that fill a gap from the rows before and after it."""

from typing import Any, ClassVar

import polars as pl

from assay.core.effects import Batch, Repair
from assay.core.selectors import MEASURES, SCALARS
from assay.steps.in_order import InOrder, has_declared_order


class FillInOrder(InOrder):
    """Fills gaps from neighbouring rows of the same table."""

    family = "impute"
    accepts = SCALARS
    what: ClassVar[str]

    def filled(self, values: pl.Expr, batch: Batch) -> pl.Expr:
        """The values of one group, which is in order, with their gaps filled."""
        raise NotImplementedError

    def usable(self, values: pl.Expr) -> pl.Expr:
        """Whether a value can fill a gap."""
        return values.is_not_null()

    def context(self, columns: list[str]) -> pl.Expr:
        placed = [pl.col(name).is_not_null() for name in self.order_by]
        usable = [pl.all_horizontal(self.usable(pl.col(name)), *placed) for name in columns]
        return pl.any_horizontal(pl.lit(False), *(rows & (rows.cum_sum(reverse=True) == 1) for rows in usable))

    def apply(self, state: None, batch: Batch) -> Repair:
        return Repair(self.along(batch, lambda values: self.filled(values, batch)), self.what)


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
        if axis is None or has_declared_order(axis) or not (axis.is_number or axis.dtype.is_temporal()):
            return values.fill_null(finite.interpolate_by(batch.place))
        at = pl.col(axis.name).to_physical() if axis.dtype.is_temporal() else pl.col(axis.name).cast(pl.Float64)
        known_at = pl.when(values.is_finite()).then(at)
        start, end = known_at.forward_fill(), known_at.backward_fill()
        share = ((at - start) / (end - start)).fill_nan(0.5)  # Between two values of the same moment.
        before, after = finite.forward_fill(), finite.backward_fill()
        return values.fill_null(before + share * (after - before))
