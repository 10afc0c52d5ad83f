"""`parse_boolean`."""

from typing import Any, ClassVar

import polars as pl

from assay.core.effects import Batch, Output, Transform
from assay.core.notation.booleans import to_booleans
from assay.core.notation.texts import as_text, per_distinct
from assay.core.selectors import Accepts
from assay.core.table import Table
from assay.steps.parse.base import ParseStep, is_text, texts_of


class ParseBoolean(ParseStep):
    """Reads yes/no, y/n, true/false, t/f and 1/0, in any mix and any case, as true and false."""

    accepts = Accepts("text or numbers", lambda c: is_text(c) or c.is_number or c.dtype == pl.Boolean, is_text)
    example: ClassVar[dict[str, Any]] = {"columns": ["member"]}

    def fit(self, table: Table, columns: list[str]) -> dict[str, list[str]]:
        """The spellings that each column had."""
        state = {}
        for name, counts in texts_of(table, columns).items():
            answers = counts.filter(to_booleans(counts["value"]).is_not_null())
            if self.takes(name, int(answers["count"].sum()), int(counts["count"].sum()), table):
                state[name] = answers["value"].to_list()
        return state

    def apply(self, state: dict[str, list[str]], batch: Batch) -> Transform:
        names = [name for name in batch.columns if name in state and batch.schema[name].dtype != pl.Boolean]
        outputs = [Output(name, per_distinct(as_text(batch.frame[name]), to_booleans)) for name in names]
        return Transform("true for yes, y, true, t and 1; false for their opposites", outputs, blanked="not yes or no")
