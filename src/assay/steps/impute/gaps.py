"""Steps that deal with gaps without filling them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Reject, Transform
from assay.core.names import plain
from assay.core.schema import Schema
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.indicators import indicator, refuse_target


@dataclass(frozen=True)
class Required:
    """The target that a row must have, if any."""

    target: str | None


class DropMissing(Step):
    """Sets aside rows without the target, and rows in which more than `share` of `columns` is missing.

    With a target and neither `columns` nor `share`, it looks at the target alone.
    """

    share: float = Field(0, ge=0, lt=1, description="The largest share of `columns` that a row may lack.")

    family = "impute"
    takes_empty = True
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}

    def select(self, schema: Schema) -> list[str]:
        target = schema.target
        if target and self.columns is None and "share" not in self.model_fields_set:
            return []
        return [name for name in super().select(schema) if not target or name != target.name]

    def fit(self, table: Table, columns: list[str]) -> Required:
        return Required(target.name if (target := table.schema.target) else None)

    def adapt(self, state: Required, table: Table, columns: list[str]) -> Required:
        """A file to be predicted has no target, or an empty column in its place."""
        name = state.target
        labelled = name is not None and name in table.schema and table.missing([name])[name] < table.height
        return state if labelled else Required(None)

    def apply(self, state: Required, batch: Batch) -> Reject:
        nulls, total = [pl.col(name).is_null() for name in batch.columns], len(batch.columns)
        if allowed := int(self.share * total + 1e-9):
            failing, reason = pl.sum_horizontal(nulls) > allowed, f"more than {allowed} of {total} values are missing"
        else:
            failing, reason = (
                pl.any_horizontal(pl.lit(False), *nulls),
                f"a value is missing in {listing(batch.columns)}",
            )
        if state.target is None:
            return Reject(failing, reason)
        unlabelled = pl.col(state.target).is_null()
        no_target = pl.lit(f'the target "{plain(state.target)}" is missing')
        return Reject(failing | unlabelled, pl.when(unlabelled).then(no_target).otherwise(pl.lit(reason)))


class FlagMissing(Step):
    """Adds `<column>_missing`, which is 1 where a value is missing, for each named column or each one with gaps."""

    family = "impute"
    takes_empty = True
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "city"]}

    def fit(self, table: Table, columns: list[str]) -> dict[str, int]:
        refuse_target(columns, table.schema)
        return {name: gaps for name, gaps in table.missing(columns).items() if gaps or isinstance(self.columns, list)}

    def apply(self, state: dict[str, int], batch: Batch) -> Transform:
        flags = [indicator(name, "missing", pl.col(name).is_null()) for name in state]
        return Transform("1 if the value is missing, else 0", add=flags)

    def learned(self, state: dict[str, int]) -> pl.DataFrame:
        return pl.DataFrame({"column": list(state), "gaps": list(state.values())}) if state else pl.DataFrame()
