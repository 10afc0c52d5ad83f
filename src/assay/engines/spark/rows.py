"""The rows of a table as a recipe for making them: parts that Spark holds, and the row-wise work that is still to do.

That work is fused into whichever pass comes next, which runs only as much of it as its columns need.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import polars as pl

from assay.core.log import Log
from assay.core.names import HIDDEN, RANK, ROW
from assay.core.table import Stage
from assay.engines.spark.adapter import Types
from assay.engines.spark.jobs import Record, each, unpacked
from assay.engines.spark.kept import KEPT, Kept, kept_record

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Work = Callable[[pl.DataFrame, int], tuple[pl.DataFrame, Log | None]]
"""Takes a part's rows and its number. Only a stage gives a log."""
_MOST_RERUNS = 3
"""A stage that has run in this many passes is run once more, and its result is kept."""


class Operation(Protocol):
    @property
    def keeps_rows(self) -> bool: ...

    def plan(self, wanted: set[str], audit: bool) -> tuple[set[str], Work] | None:
        """The columns that it needs in order to give those `wanted`, and the work; None if there is none."""


@dataclass(frozen=True)
class Derived:
    values: Mapping[str, pl.Expr]
    keeps_rows = True

    def plan(self, wanted: set[str], audit: bool) -> tuple[set[str], Work] | None:
        used = [value.alias(name) for name, value in self.values.items() if name in wanted]
        read = {name for value in used for name in value.meta.root_names()}
        return (wanted - set(self.values) | read, lambda rows, _: (rows.with_columns(used), None)) if used else None


@dataclass(frozen=True)
class Filtered:
    condition: pl.Expr
    keeps_rows = False

    def plan(self, wanted: set[str], audit: bool) -> tuple[set[str], Work]:
        return wanted | set(self.condition.meta.root_names()), lambda rows, _: (rows.filter(self.condition), None)


@dataclass(frozen=True)
class Ranked:
    by: Sequence[str]
    before: pl.DataFrame
    """For each part, under `HIDDEN`, and each group in it: its `RANK` at the top of that part."""
    keeps_rows = True

    def plan(self, wanted: set[str], audit: bool) -> tuple[set[str], Work] | None:
        return (wanted - {RANK} | set(self.by), self._ranked) if RANK in wanted else None

    def _ranked(self, rows: pl.DataFrame, part: int) -> tuple[pl.DataFrame, None]:
        keys, place = [HIDDEN, *self.by], pl.int_range(pl.len(), dtype=pl.Int64)
        own = rows.with_columns(pl.lit(part, pl.Int64).alias(HIDDEN))[keys]
        found = own.join(
            self.before.filter(pl.col(HIDDEN) == part), keys, "left", nulls_equal=True, maintain_order="left"
        )
        return rows.with_columns(found.select(pl.col(RANK) + place.over(keys)).to_series()), None


@dataclass(frozen=True)
class Staged:
    stage: Stage
    before: frozenset[str]
    reads: list[str] | None

    @property
    def keeps_rows(self) -> bool:
        return self.reads is not None

    def plan(self, wanted: set[str], audit: bool) -> tuple[set[str], Work] | None:
        stage, added = self.stage, set(self.stage.schema.names) - self.before
        if self.reads is not None and not audit and not (wanted - {ROW}) & {*self.reads, *added}:
            return None
        return set(self.before) if self.reads is None else wanted - added | set(self.reads), lambda rows, _: stage(
            rows, audit
        )


@dataclass(frozen=True)
class Spread:
    """How a source lies in parts. A row stays in its part for good: after a shuffle it is sent back there."""

    starts: pl.Series
    """The first source row of each part."""
    tasks: int
    in_folder: bool = False
    """Whether tables are written as folders of parts, rather than as files."""

    def parts_of(self, rows: pl.Series) -> pl.Series:
        return (self.starts.search_sorted(rows, "right").cast(pl.Int64) - 1).alias(HIDDEN)


@dataclass(frozen=True)
class Loader:
    """Makes some columns of a part, on a worker."""

    stored: Types
    work: Sequence[Work]
    columns: list[str]

    def __call__(self, record: Record) -> pl.DataFrame:
        return self.with_logs(record)[0]

    def with_logs(self, record: Record) -> tuple[pl.DataFrame, list[Log]]:
        rows, logs = unpacked(record["rows"], list(self.stored)), []
        # A part of the source may hold a column in a narrower type than a later part called for.
        rows = rows.with_columns(rows[n].cast(dtype) for n, dtype in self.stored.items() if rows[n].dtype != dtype)
        for work in self.work:
            rows, log = work(rows, record["part"])
            logs += [] if log is None else [log]
        return rows[self.columns], logs


@dataclass(eq=False)
class Rows:
    """Either `kept`, or an `operation` on a `parent`."""

    types: Types
    """Of all columns, hidden ones too."""
    spread: Spread
    audit: bool
    kept: Kept | None = None
    log: Log = field(default_factory=Log)
    """If `kept`, what all stages so far did."""
    in_order: bool = True
    """Whether Spark's partitions hold the parts in their order."""
    parent: Rows | None = None
    operation: Operation | None = None
    reruns: int = 0
    known: dict[Any, Any] = field(default_factory=dict)
    """Summaries that were worked out already. Each would take a job."""

    def after(self, operation: Operation, types: Types) -> Rows:
        return Rows(types, self.spread, self.audit, in_order=self.in_order, parent=self, operation=operation)

    def replaced(self, kept: Kept, types: Types, *, in_order: bool) -> Rows:
        """Other rows, which a job made from these."""
        return Rows(types, self.spread, self.audit, kept, self.settled().log + kept.log, in_order)

    def passing(self, columns: Iterable[str]) -> tuple[DataFrame, Loader]:
        """The records for a pass, and what makes these columns and `ROW` from each."""
        frame, load, run = self._planned(columns, audit=False)
        for staged in run:
            staged.reruns += 1
        if any(staged.reruns > _MOST_RERUNS for staged in run):
            frame, load, _ = self.settled()._planned(load.columns, audit=False)
        return frame, load

    def _planned(self, columns: Iterable[str], audit: bool) -> tuple[DataFrame, Loader, list[Rows]]:
        columns = list(dict.fromkeys([*columns, ROW]))
        wanted, work, run, rows = set(columns), list[Work](), list[Rows](), self
        while rows.kept is None:
            assert rows.parent and rows.operation
            if plan := rows.operation.plan(wanted, audit):
                wanted, work = plan[0], [plan[1], *work]
                run += [rows] * isinstance(rows.operation, Staged)
            rows = rows.parent
        stored = {name: dtype for name, dtype in rows.types.items() if name in wanted}
        return rows.kept.frame.select("part", "rows"), Loader(stored, work, columns), run

    def settled(self) -> Rows:
        """Itself, once every stage so far has run and been audited, and the last one's result is kept."""
        last = self
        while last.parent and not isinstance(last.operation, Staged):
            last = last.parent
        if last.kept is None:
            last._keep()
        self.log = last.log
        return self

    def _keep(self) -> None:
        frame, load, _ = self._planned(self.types, self.audit)
        kept = Kept(each(frame, lambda record: [kept_record(record["part"], *load.with_logs(record))], KEPT))
        base = self
        while base.parent:
            base = base.parent
        self.kept, self.log, self.parent, self.operation = kept, base.log + kept.log, None, None
