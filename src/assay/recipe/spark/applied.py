"""The outcome of a recipe on Spark. Its tables stay there; only counts and the first few rows reach the driver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import polars as pl

from assay.core.log import CHANGES, REJECTS, Notice
from assay.core.names import ROW, guard, unguard
from assay.core.table import Table
from assay.engines.spark.delivery import Pieces
from assay.engines.spark.jobs import PIECES, Record, collected, each, mapped, packed, records, regrouped, unpacked
from assay.engines.spark.kept import Logged
from assay.engines.spark.rows import Loader
from assay.engines.spark.table import SparkTable
from assay.io.batch import NO_MALFORMED
from assay.recipe.applied import SHOWN, Applied, first_changes, whole_rows
from assay.recipe.sources import Source
from assay.recipe.spark.sources import LINE, OnSpark

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class SparkApplied(Applied):
    """`frame`, `rows`, `changes` and `rejects` are Spark DataFrames."""

    loaded: OnSpark
    table: SparkTable

    def __init__(self, source: Source, table: Table, cleaned: Table, notices: Sequence[Notice] = ()) -> None:
        super().__init__(source, table, cleaned, notices)
        # The steps run now, so that a fault in the data is raised by the call that applied them.
        self._logged = {"changes": _entries(self.log.changes), "rejects": _entries(self.log.rejects)}

    @cached_property
    def frame(self) -> Any:
        return self.table.batches().native()

    @property
    def head(self) -> pl.DataFrame:
        return unguard(self.table.batches().picked(lambda rows: rows.head(10)))

    @property
    def rows(self) -> Any:
        numbered = self.table.derive({"row": pl.col(ROW)})
        return numbered.described(numbered.schema.only(["row"])).batches().native()

    @cached_property
    def changes(self) -> Any:
        return self.change_frames().native()

    def change_frames(self) -> Pieces:
        """Part by part, and within a part in the order of the steps."""
        frame, spread = self._records("changes"), self.loaded.source.spread
        if several := len(self._logged["changes"]) > 1:
            frame = regrouped(frame, ["part", "turn"], spread.tasks, _as_one, PIECES)
        in_order = not several and self.table.rows.in_order
        return Pieces(frame, _rows_of, pl.DataFrame(schema=CHANGES), spread, in_order)

    def _records(self, what: str) -> DataFrame:
        """The changes or the rejects, with the `turn` in which they were made."""
        frames = [entry.frame.selectExpr("*", f"{turn} AS turn") for turn, entry in enumerate(self._logged[what])]
        nothing = self.loaded.records.selectExpr("part", "rows", "0 AS turn").limit(0)
        return reduce(lambda a, b: a.union(b), frames or [nothing])

    @cached_property
    def change_counts(self) -> pl.DataFrame:
        cells = sum((entry.kept.cells for entry in self._logged["changes"]), Counter[tuple[str, str]]())
        types = {"step": pl.String, "column": pl.String, "cells": pl.Int64}
        return pl.DataFrame([(*subject, number) for subject, number in cells.items()], types, orient="row")

    @property
    def change_examples(self) -> pl.DataFrame:
        found = self.change_frames().picked(first_changes) if self._logged["changes"] else pl.DataFrame(schema=CHANGES)
        return self.change_counts.drop("cells").join(found, ["step", "column"], maintain_order="left_right")[
            found.columns
        ]

    @cached_property
    def rejects(self) -> Any:
        return self.reject_frames().native()

    def reject_frames(self) -> Pieces:
        """Each part's rejects are sent to it, and its worker puts the whole rows beside them."""
        from pyspark.sql.functions import expr

        source, any_malformed = self.loaded.source, bool(self.malformed_count)
        spread, types = (
            source.spread,
            {**{c.name: c.dtype for c in self.source.schema}, ROW: pl.Int64(), LINE: pl.Int64()},
        )
        load = Loader(types, [], list(types))

        def addressed(record: Record) -> Iterator[Record]:
            failed = _rows_of(record)
            for (part,), own in failed.with_columns(part=spread.parts_of(failed["row"])).group_by("part"):
                yield {"part": part, "turn": record["turn"], "rows": packed(own.drop("part"))}

        def whole(failed: Sequence[pl.DataFrame], rows: pl.DataFrame, malformed: pl.DataFrame) -> pl.DataFrame:
            failing = pl.concat([pl.DataFrame(schema=REJECTS), *failed])
            lines = rows[LINE].gather(rows[ROW].search_sorted(failing["row"]))
            return guard(whole_rows(failing, lines, rows.drop(LINE), malformed if any_malformed else None))

        def of_part(record: Record) -> pl.DataFrame:
            malformed = unpacked(record["malformed"]) if record["malformed"] else NO_MALFORMED
            return whole([unpacked(entry["rows"]) for entry in record["failed"] or ()], load(record), malformed)

        sent = each(self._records("rejects"), addressed, {**PIECES, "turn": pl.Int64()})
        failed = sent.groupBy("part").agg(expr("sort_array(collect_list(struct(turn, rows))) AS failed"))
        both = self.loaded.records.select("part", "rows", "malformed").join(failed, "part", "left")
        nothing = whole([], pl.DataFrame(schema=types), NO_MALFORMED)
        return Pieces(both.where("failed IS NOT NULL OR malformed IS NOT NULL"), of_part, nothing, spread)

    @cached_property
    def first_rejects(self) -> pl.DataFrame:
        frames = self.reject_frames()
        return unguard(frames.picked(lambda rows: rows.head(SHOWN)) if self.reject_count else frames.nothing)

    @cached_property
    def faulty_rows(self) -> int:
        if not self._logged["rejects"]:
            return self.malformed_count
        rows = mapped(
            self._records("rejects"),
            lambda got: (_rows_of(r).filter("quality") for r in records(got)),
            {"row": pl.Int64()},
        )
        return self.malformed_count + int(collected(rows.selectExpr("count(DISTINCT row)")).item())


def _entries(entries: Sequence[object]) -> list[Logged]:
    return [entry for entry in entries if isinstance(entry, Logged)]


def _rows_of(record: Record) -> pl.DataFrame:
    return unpacked(record["rows"])


def _as_one(group: list[Record]) -> list[Record]:
    return [{"part": group[0]["part"], "rows": packed(pl.concat(map(_rows_of, group)))}]
