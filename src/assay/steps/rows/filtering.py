"""The step that keeps rows by a rule."""

from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Reject
from assay.core.expressions import columns_of, row_condition
from assay.core.schema import Schema
from assay.core.step import Step


class Filter(Step):
    """Keeps the rows for which a rule is true, in training and on replay. Where its answer is missing, the row goes."""

    rule: str = Field(description="A SQL condition over the row, such as age >= 18.")

    family = "rows"
    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"rule": "age >= 30 AND region = 'North'"}
    takes_empty = True

    def select(self, schema: Schema) -> list[str]:
        return columns_of(self.rule, schema)

    def apply(self, state: None, batch: Batch) -> Reject:
        holds = row_condition(self.rule, batch.schema)
        why = pl.when(holds.is_null()).then(pl.lit(f"a gap leaves this open: {self.rule}"))
        return Reject(~holds.fill_null(False), why.otherwise(pl.lit(f"does not meet {self.rule}")), quality=False)
