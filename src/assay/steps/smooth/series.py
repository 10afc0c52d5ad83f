"""Steps that smooth a series of values in order."""

import math
from typing import Any, ClassVar

import polars as pl
from pydantic import Field, field_validator

from assay.core.effects import Batch, Output, Transform
from assay.core.selectors import MEASURES
from assay.steps.in_order import InOrder

_WIDEST = 100_001


class SmoothInOrder(InOrder):
    """Replaces each value using a window of rows centred on it. Rows count as evenly spaced."""

    family = "smooth"
    accepts = MEASURES
    formula: ClassVar[str]

    @field_validator("window", check_fields=False)
    @classmethod
    def _odd(cls, window: int | None) -> int | None:
        if window is not None and window % 2 == 0:
            raise ValueError("it must be odd, so that it can be centred on a row")
        return window

    @property
    def reach(self) -> int:
        """The rows of the window on each side."""
        raise NotImplementedError

    def smoothed(self, values: pl.Expr) -> pl.Expr:
        raise NotImplementedError

    def context(self, columns: list[str]) -> pl.Expr:
        placed = pl.all_horizontal(pl.lit(True), *(pl.col(name).is_not_null() for name in self.order_by))
        known = [placed & pl.col(name).cast(pl.Float64).is_finite().fill_null(False) for name in columns]
        recent = ((rows.cum_sum(reverse=True) <= self.reach + 1) & (rows.cum_sum() > 0) for rows in known)
        return placed & pl.any_horizontal(pl.lit(False), *recent)

    def apply(self, state: None, batch: Batch) -> Transform:
        found = self.along(batch, lambda values: self.smoothed(values.cast(pl.Float64)))
        outputs = [Output(name, values, {"unit": batch.schema[name].unit}) for name, values in found.items()]
        return Transform(self.formula.format(window=2 * self.reach + 1), replace=outputs)


class SmoothMedian(SmoothInOrder):
    """Replaces each value by the median of a window around it, which removes spikes and keeps steps.

    At the ends and beside gaps, it is the median of the values that the window does hold.
    """

    window: int = Field(3, ge=1, le=_WIDEST, description="The number of rows in the window; odd.")

    formula = "the median of {window} rows"
    example: ClassVar[dict[str, Any]] = {"columns": ["income"], "window": 3, "order_by": ["age"]}

    @property
    def reach(self) -> int:
        return self.window // 2

    def smoothed(self, values: pl.Expr) -> pl.Expr:
        return pl.when(values.is_not_null()).then(values.rolling_median(self.window, min_samples=1, center=True))


class SmoothLowpass(SmoothInOrder):
    """Removes the fast changes of a series and keeps the slow ones, without shifting them."""

    cutoff: float = Field(
        0.2, ge=1e-4, lt=1, description="As a share of the Nyquist frequency: waves shorter than 2 / cutoff rows go."
    )
    window: int | None = Field(
        None,
        ge=3,
        le=_WIDEST,
        description="The filter's length in rows; odd. Longer is sharper; 8 / cutoff by default.",
    )

    formula = "low-pass filtered over {window} rows"
    example: ClassVar[dict[str, Any]] = {"columns": ["income"], "cutoff": 0.3, "order_by": ["joined"]}

    @property
    def reach(self) -> int:
        return self.window // 2 if self.window else math.ceil(4 / self.cutoff)

    def smoothed(self, values: pl.Expr) -> pl.Expr:
        from assay.algorithms.lowpass import lowpass

        return values.map_batches(lambda part: pl.Series(lowpass(part.to_numpy(), self.cutoff, self.reach)), pl.Float64)
