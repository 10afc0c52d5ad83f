"""The outcome of running a recipe on one table."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from assay.core.log import Log, Notice
from assay.core.names import ROW, unguard, unique_name
from assay.core.schema import Schema
from assay.core.table import Table
from assay.io import Loaded, Reading

_SHOWN = 50


class Applied:
    """The output table, with an account of every changed cell and rejected row.

    `frame`, `changes` and `rejects` hold everything. Summaries and reports use only the small views beside them.
    """

    def __init__(self, loaded: Loaded, source: Table, table: Table, cleaned: Table, notices: Sequence[Notice] = ()):
        self.loaded, self._notices = loaded, notices
        self.source, self.table, self.cleaned = source, table, cleaned
        """The table as it was read, after all steps, and after the leading parse and repair steps."""

    @cached_property
    def _collected(self) -> tuple[pl.DataFrame, Log]:
        frame, log = self.table.collect()
        return frame[[*self.schema.names, ROW]], self.loaded.log + log

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def reading(self) -> Reading:
        return self.loaded.reading

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The output table."""
        return unguard(self._collected[0])

    @property
    def head(self) -> pl.DataFrame:
        return self.frame.head(10)

    @property
    def rows(self) -> pl.Series:
        """The 1-based source row of each output row."""
        return self._collected[0][ROW].alias("row")

    @property
    def log(self) -> Log:
        return self._collected[1]

    @cached_property
    def changes(self) -> pl.DataFrame:
        """Every cell that was filled, capped, corrected or blanked, in the order of the steps."""
        return self.log.all_changes()

    @cached_property
    def change_counts(self) -> pl.DataFrame:
        """`step`, `column` and the number of changed `cells`."""
        return self.changes.group_by("step", "column", maintain_order=True).agg(cells=pl.len().cast(pl.Int64))

    @property
    def change_examples(self) -> pl.DataFrame:
        """The first few changes of each step and column."""
        firsts = pl.concat([self.changes.head(0), *(part.head(1_000) for part in self.log.changes[:1_000])])
        return firsts.filter(pl.int_range(pl.len()).over("step", "column") < 3)

    @cached_property
    def notices(self) -> list[Notice]:
        """Unparsed values, unseen levels, new gaps and drift. A column's unseen levels are reported once."""
        told = {notice.column for notice in self._notices if notice.kind == "unseen"}
        return [*(n for n in self.log.notices if n.kind != "unseen" or n.column not in told), *self._notices]

    @cached_property
    def rejects(self) -> pl.DataFrame:
        """Every row that was set aside or listed: `line`, `row`, `step`, `reason`, `kept`, then the row as it was read.

        A row that could not be split into the table's columns has its source line under `text`.
        """
        failed, malformed = self.log.all_rejects().drop("quality"), self.loaded.malformed
        head = ["line", "row", "step", "reason", "kept"]
        taken = {*head, "text", *self.loaded.frame.columns}
        clashes = {name: unique_name(name, taken) for name in [*head, "text"] if name in self.loaded.schema}
        whole = self.loaded.numbered.filter(pl.col(ROW).is_in(failed["row"].implode())).rename(clashes)
        failed = failed.with_columns(line=self.loaded.lines_of(failed["row"]))[head]
        failed = failed.join(whole, left_on="row", right_on=ROW, how="left", maintain_order="left")
        if malformed.height:
            failed = pl.concat([failed, malformed.with_columns(step=pl.lit("read"), kept=False)], how="diagonal")
        return unguard(failed.sort("row", maintain_order=True))

    @property
    def first_rejects(self) -> pl.DataFrame:
        return self.rejects.head(_SHOWN)

    @property
    def malformed_count(self) -> int:
        return self.loaded.malformed.height

    @property
    def reject_count(self) -> int:
        """The rows of `rejects`, in which a row that fails two steps stands twice."""
        return self.malformed_count + sum(part.height for part in self.log.rejects)

    @property
    def faulty_rows(self) -> int:
        """How many rows were malformed or failed a quality step, as opposed to being filtered out."""
        return self.malformed_count + self.log.all_rejects().filter("quality")["row"].n_unique()

    @property
    def skipped(self) -> pl.DataFrame:
        """Titles, totals and other lines that are not part of the table."""
        return pl.DataFrame(self.loaded.skipped, {"line": pl.Int64, "text": pl.String}, orient="row")
