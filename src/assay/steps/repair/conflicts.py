"""Settles rows that describe the same thing and disagree."""

from typing import Any, ClassVar, Self

import polars as pl
from pydantic import Field, model_validator

from assay.algorithms.conflicts import Policy, settle, standing_of
from assay.core.cells import Typed, cells
from assay.core.effects import Batch, Repair, Values
from assay.core.errors import AssayError
from assay.core.names import ROW, plain
from assay.core.schema import Schema
from assay.core.selectors import SCALARS, Name, Names
from assay.core.table import Table
from assay.core.tallies import key_names, tally
from assay.core.wording import listing
from assay.steps.repair.base import Inferred, described, quoted

_MANY_KEYS = 10


class ResolveConflicts(Inferred):
    """Gives all rows with the same key one value in each column, and fills their gaps with it."""

    key: Names = Field(min_length=1, description="Rows that are equal in these columns describe the same thing.")
    by: Policy = Field(
        "vote",
        description="vote: the most frequent value, or the smallest of a tie. priority: the most trusted source's. "
        "newest: the latest row's. mean: the mean of numbers, and a vote on the rest.",
    )
    source: Name | None = Field(None, description="The column that says where each row comes from. It is not changed.")
    priority: list[Typed] = Field([], description="Sources from most to least trusted. Without it, earlier rows win.")
    order_by: Name | None = Field(None, description="For newest: when each row was made. Without it, later rows win.")

    accepts = SCALARS
    scope = "table"
    example: ClassVar[dict[str, Any]] = {"columns": ["city"], "key": ["zip"]}

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        if self.priority and not (self.source and self.by == "priority"):
            raise ValueError("`priority` needs `by: priority`, and `source` to name the column of those values")
        return self

    def grouped_by(self, columns: list[str]) -> list[str]:
        return self.key

    def fit(self, table: Table, columns: list[str]) -> list[str]:
        if self.by == "newest" and (when := self._when(table.schema)) and table.schema[when].dtype == pl.String:
            raise AssayError(
                f'column "{plain(when)}" is text, so its order is not time. Put parse_date before this step.'
            )
        if self.source and self.priority:
            named = cells(self.priority, self.source, table.schema[self.source].dtype)
            rows = table.matching({str(value): pl.col(self.source) == value for value in named})
            if absent := [value for value, found in rows.items() if not found]:
                table.note(f"No row comes from {listing(absent)}.")
        if isinstance(self.columns, list):
            return columns
        if labels := [name for name in columns if self._tells_rows_apart(table, name)]:
            table.note(f"Left alone, since no two rows of a key agree on them: {listing(labels)}.")
        return [name for name in columns if name not in labels]

    def _when(self, schema: Schema) -> str | None:
        """The column that orders rows in time. A `source` that is a date or a number will do."""
        return self.order_by or (self.source if self.source and schema[self.source].dtype != pl.String else None)

    def _tells_rows_apart(self, table: Table, name: str) -> bool:
        """Whether the column is like a source or a row number, rather than a claim about the key."""
        if self.by == "mean" and table.schema[name].is_number:
            return False
        votes = tally(table, self.key, name).drop_nulls()
        return votes.height - votes.n_unique(key_names(self.key)) >= _MANY_KEYS and votes["votes"].max() == 1

    def _standing(self, batch: Batch) -> pl.Expr:
        if self.by == "newest":
            return pl.col(self._when(batch.schema) or ROW)
        if self.source and self.priority:
            named = cells(self.priority, self.source, batch.schema[self.source].dtype)
            return standing_of(pl.col(self.source), named.to_list())
        return -pl.col(ROW)

    def apply(self, state: list[str], batch: Batch) -> Repair:
        values: dict[str, Values] = {}
        reasons: dict[str, Values] = {}
        keys = dict(zip(self.key, key_names(self.key), strict=True))
        held = list(keys.values())
        rows = batch.frame.select(*(pl.col(key).alias(keys[key]) for key in keys), standing=self._standing(batch))
        how = {
            "vote": pl.format("{} of {} values", "votes", "voters"),
            "priority": pl.format("the most trusted of {} values", "voters"),
            "newest": pl.format("the newest of {} values", "voters"),
        }
        for name in (name for name in batch.columns if name in state):
            settled = settle(rows.with_columns(value=batch.frame[name]), held, self.by)
            averaged = self.by == "mean" and batch.schema[name].is_number
            basis = pl.format("the mean of {} values", "voters") if averaged else how.get(self.by, how["vote"])
            reason = pl.format("{} for {}: {}", basis, described(keys.items()), quoted(pl.col("value")))
            found = rows.select(held).join(
                settled.with_columns(reason=reason), on=held, how="left", maintain_order="left"
            )
            values[name], reasons[name] = pl.coalesce(found["value"], name), found["reason"]
        return Repair(values, reasons)

    def learned(self, state: list[str]) -> pl.DataFrame:
        return pl.DataFrame({"column": [plain(name) for name in state]}) if state else pl.DataFrame()
