"""The outcome of running a recipe on one table."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from assay.core.compact import compact
from assay.core.log import Log, Notice, loaded_frame
from assay.core.names import ROW, unguard, unique_name
from assay.core.schema import Schema
from assay.core.table import Table
from assay.io import Reading
from assay.recipe.sources import Source

SHOWN = 50


class Applied:
    """The output table, with an account of every changed cell and rejected row.

    `frame`, `changes` and `rejects` hold everything. Summaries and reports use only the small views beside them.
    """

    def __init__(self, source: Source, table: Table, cleaned: Table, notices: Sequence[Notice] = ()) -> None:
        self.loaded, self._notices = source.loaded, notices
        self.source, self.table, self.cleaned = source.table, table, cleaned
        """The table as it was read, after all steps, and after the leading parse and repair steps."""

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def reading(self) -> Reading:
        return self.loaded.reading

    @cached_property
    def log(self) -> Log:
        return self.loaded.log + self.table.log

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The output table."""
        return unguard(pl.concat(self.table.batches()))

    @property
    def head(self) -> pl.DataFrame:
        return unguard(_first(self.table.batches(), 10))

    @property
    def rows(self) -> pl.Series:
        """The 1-based source row of each output row."""
        return pl.concat(batch[ROW] for batch in self.table.batches()).alias("row")

    @cached_property
    def changes(self) -> pl.DataFrame:
        """Every cell that was filled, capped, corrected or blanked, in the order of the steps."""
        return self.log.all_changes()

    def change_frames(self) -> Iterator[pl.DataFrame]:
        """`changes` in at least one frame."""
        return self.log.change_frames()

    @cached_property
    def change_counts(self) -> pl.DataFrame:
        """`step`, `column` and the number of changed `cells`."""
        counts = [frame.group_by("step", "column", maintain_order=True).len() for frame in self.log.change_frames()]
        return (
            pl.concat(counts)
            .group_by("step", "column", maintain_order=True)
            .agg(cells=pl.col("len").cast(pl.Int64).sum())
        )

    @property
    def change_examples(self) -> pl.DataFrame:
        """The first few changes of each step and column."""
        return first_changes(pl.concat(compact(first_changes(frame)) for frame in self.change_frames()))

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
        return pl.concat(self.reject_frames())

    def reject_frames(self) -> Iterator[pl.DataFrame]:
        """`rejects` in at least one frame, each from one batch of the source."""
        spans = [(rows.min(), rows.max()) for rows in (frame["row"] for frame in map(loaded_frame, self.log.rejects))]
        malformed, schema = self.loaded.malformed, self.source.schema
        nothing = pl.DataFrame(schema={**{column.name: column.dtype for column in schema}, ROW: pl.Int64()})
        for batch in self.source.batches() if spans else ():
            if batch.height:
                first, last = batch[ROW][0], batch[ROW][-1]
                near = [
                    entry
                    for entry, (low, high) in zip(self.log.rejects, spans, strict=True)
                    if low <= last and high >= first
                ]
                yield self._whole(Log(rejects=near).all_rejects(), batch, malformed.filter(pl.col("row") < last))
                malformed = malformed.filter(pl.col("row") > last)
        yield self._whole(Log().all_rejects(), nothing, malformed)

    def _whole(self, failed: pl.DataFrame, batch: pl.DataFrame, malformed: pl.DataFrame) -> pl.DataFrame:
        failed = failed.filter(pl.col("row").is_in(batch[ROW].implode()))
        return whole_rows(
            failed, self.loaded.lines_of(failed["row"]), batch, malformed if self.malformed_count else None
        )

    @cached_property
    def first_rejects(self) -> pl.DataFrame:
        return _first(self.reject_frames(), SHOWN)

    @property
    def malformed_count(self) -> int:
        return self.loaded.malformed_count

    @property
    def reject_count(self) -> int:
        """The rows of `rejects`, in which a row that fails two steps stands twice."""
        return self.malformed_count + sum(part.height for part in self.log.rejects)

    @cached_property
    def faulty_rows(self) -> int:
        """How many rows were malformed or failed a quality step, as opposed to being filtered out."""
        return (
            self.malformed_count
            + pl.concat(frame.filter("quality")["row"] for frame in self.log.reject_frames()).n_unique()
        )

    @property
    def skipped(self) -> pl.DataFrame:
        """Titles, totals and other lines that are not part of the table."""
        return pl.DataFrame(self.loaded.skipped, {"line": pl.Int64, "text": pl.String}, orient="row")


def applied_to(source: Source, table: Table, cleaned: Table, notices: Sequence[Notice] = ()) -> Applied:
    """The `Applied` that suits the source's engine."""
    if not table.on_spark:
        return Applied(source, table, cleaned, notices)
    from assay.recipe.spark.applied import SparkApplied

    return SparkApplied(source, table, cleaned, notices)


def first_changes(changes: pl.DataFrame) -> pl.DataFrame:
    return changes.filter(pl.int_range(pl.len()).over("step", "column") < 3)


def whole_rows(
    failed: pl.DataFrame, lines: pl.Series, batch: pl.DataFrame, malformed: pl.DataFrame | None
) -> pl.DataFrame:
    """The `rejects` of one batch, given the line of each failed row. `malformed` is None if the source has none."""
    head = ["line", "row", "step", "reason", "kept"]
    taken = {*head, "text", *batch.columns}
    clashes = {name: unique_name(name, taken) for name in [*head, "text"] if name in batch.columns}
    rows = failed.with_columns(line=lines)[head].join(
        batch.rename(clashes), left_on="row", right_on=ROW, maintain_order="left"
    )
    if malformed is not None:
        rows = pl.concat([rows, malformed.with_columns(step=pl.lit("read"), kept=False)], how="diagonal")
    return unguard(rows.sort("row", maintain_order=True))


def _first(frames: Iterator[pl.DataFrame], rows: int) -> pl.DataFrame:
    found = next(frames).head(rows)
    while found.height < rows and (frame := next(frames, None)) is not None:
        found = pl.concat([found, frame]).head(rows)
    return found
