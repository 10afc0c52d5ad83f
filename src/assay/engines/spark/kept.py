"""Parts that Spark holds on its executors, with the audit of the stages that made them."""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

import polars as pl

from assay.core.log import CHANGES, REJECTS, Log, Notice
from assay.engines.spark.adapter import Types
from assay.engines.spark.jobs import PIECES, Record, as_json, collected, each, from_json, packed, unpacked
from assay.engines.spark.session import spark_errors

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

KEPT: Types = {**PIECES, "changes": pl.Binary(), "rejects": pl.Binary(), "account": pl.String()}
_unused: list[DataFrame] = []


@dataclass(frozen=True)
class Audit:
    """What one stage did to one part, in figures."""

    notices: list[Notice]
    cells: list[tuple[str, str, int]]
    """Each step and column, with its number of changed cells."""
    rejects: int

    @classmethod
    def of(cls, log: Log) -> Audit:
        cells = log.all_changes().group_by("step", "column", maintain_order=True).len().rows() if log.changes else []
        return cls(log.notices, cells, sum(part.height for part in log.rejects))


@dataclass(frozen=True)
class Account:
    """All that the driver knows of a part."""

    height: int
    gaps: dict[str, int]
    audits: list[Audit]


def kept_record(part: int, rows: pl.DataFrame, logs: Sequence[Log]) -> Record:
    """A record of `KEPT`, with one log for each stage."""
    log, gaps = Log.total(logs), {values.name: gaps for values in rows if (gaps := values.null_count())}
    return {
        "part": part,
        "rows": packed(rows),
        "changes": packed(log.all_changes()) if log.changes else None,
        "rejects": packed(log.all_rejects()) if log.rejects else None,
        "account": as_json(Account(rows.height, gaps, list(map(Audit.of, logs))), Account),
    }


class Kept:
    """Computes records of `KEPT` at once. Spark holds them in memory or on disk until nothing refers to this."""

    def __init__(self, frame: DataFrame, also: Sequence[str] = ()) -> None:
        self.frame = frame.persist()
        # A finalizer may run in the middle of another call to Java, so it only leaves a note.
        weakref.finalize(self, _unused.append, self.frame)
        told = collected(self.frame.select("part", "account", *also)).sort("part")
        self.also = told.drop("account")
        self.accounts: list[Account] = [from_json(text, Account) for text in told["account"]]
        while _unused:
            if (old := _unused.pop()).sparkSession is frame.sparkSession:
                old.unpersist()

    @property
    def audits(self) -> Iterator[Audit]:
        """Stage by stage, and within each part by part."""
        return (audit for stage in zip_longest(*(part.audits for part in self.accounts)) for audit in stage if audit)

    @property
    def cells(self) -> Counter[tuple[str, str]]:
        total = Counter[tuple[str, str]]()
        for audit in self.audits:
            total.update({(step, column): cells for step, column, cells in audit.cells})
        return total

    @property
    def log(self) -> Log:
        changes, rejects = self.cells.total(), sum(audit.rejects for audit in self.audits)
        return Log.total(
            [
                Log([Logged(self, "changes", changes)] if changes else []),
                Log(rejects=[Logged(self, "rejects", rejects)] if rejects else []),
                *(Log(notices=audit.notices) for audit in self.audits if audit.notices),
            ]
        )


@dataclass(frozen=True)
class Logged:
    """The changes or the rejects of some stages, as an entry of a `Log`."""

    kept: Kept
    what: str
    height: int

    @property
    def frame(self) -> DataFrame:
        """Records of `PIECES`."""
        return self.kept.frame.selectExpr("part", f"{self.what} AS rows").where("rows IS NOT NULL")

    def load(self) -> pl.DataFrame:
        return pl.concat(
            [
                pl.DataFrame(schema=CHANGES if self.what == "changes" else REJECTS),
                *fetched(self.frame, lambda got: unpacked(got["rows"])),
            ]
        )


def fetched(frame: DataFrame, load: Callable[[Record], pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The frame of each record, on the driver, a task's worth at a time."""
    with spark_errors():
        for record in each(
            frame, lambda got: [{"part": got["part"], "rows": packed(load(got))}], PIECES
        ).toLocalIterator():
            yield unpacked(bytes(record["rows"]))
