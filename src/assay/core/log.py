"""The record of what happened to cells and rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from assay.core.wording import count, listing

CHANGES = pl.Schema({"row": pl.Int64(), **dict.fromkeys(("column", "old", "new", "step", "reason"), pl.String())})
REJECTS = pl.Schema(
    {"row": pl.Int64(), "step": pl.String(), "reason": pl.String(), "quality": pl.Boolean(), "kept": pl.Boolean()}
)
EXAMPLES = 10


@dataclass(frozen=True)
class Notice:
    """Cells of one column that the user should hear about. `kind` is "unseen", "blanked", "gaps", "drift" or such."""

    step: str
    column: str
    kind: str
    message: str
    cells: int = 0
    examples: dict[str, int] = field(default_factory=dict)
    """The most frequent values, with their counts."""

    @classmethod
    def of(cls, step: str, kind: str, message: str, values: pl.Series) -> Notice:
        """A notice about these cells of the column that `values` is named after."""
        tally = values.cast(pl.String).drop_nulls().rename("value").value_counts()
        top = tally.top_k(EXAMPLES, by=["count", "value"], reverse=[False, True])
        examples = dict(top.sort("count", "value", descending=[True, False]).iter_rows())
        return cls(step, values.name, kind, message, len(values), examples)

    def __str__(self) -> str:
        lead = f"{count(self.cells, 'value')} " if self.cells else ""
        return lead + self.message + (f": {listing(list(self.examples)[:5], 5)}" if self.examples else "")


class Kept(Protocol):
    """A frame that an engine keeps out of memory."""

    @property
    def height(self) -> int: ...

    def load(self) -> pl.DataFrame: ...


@dataclass
class Log:
    """Changed cells (frames of `CHANGES`), rejected rows (frames of `REJECTS`) and notices, step by step."""

    changes: list[pl.DataFrame | Kept] = field(default_factory=list)
    rejects: list[pl.DataFrame | Kept] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @classmethod
    def total(cls, logs: Sequence[Log]) -> Log:
        return cls(
            [frame for log in logs for frame in log.changes],
            [frame for log in logs for frame in log.rejects],
            merged(notice for log in logs for notice in log.notices),
        )

    def __add__(self, other: Log) -> Log:
        return Log.total([self, other])

    def change_frames(self) -> Iterator[pl.DataFrame]:
        """The changes in at least one frame, each of bounded size unless it is in memory anyway."""
        return _frames(self.changes, CHANGES)

    def reject_frames(self) -> Iterator[pl.DataFrame]:
        return _frames(self.rejects, REJECTS)

    def all_changes(self) -> pl.DataFrame:
        return pl.concat(self.change_frames())

    def all_rejects(self) -> pl.DataFrame:
        return pl.concat(self.reject_frames())


def loaded_frame(entry: pl.DataFrame | Kept) -> pl.DataFrame:
    return entry if isinstance(entry, pl.DataFrame) else entry.load()


def _frames(entries: list[pl.DataFrame | Kept], schema: pl.Schema) -> Iterator[pl.DataFrame]:
    held = [pl.DataFrame(schema=schema)]
    for entry in entries:
        if isinstance(entry, pl.DataFrame):
            held.append(entry)
        else:
            yield pl.concat([*held, entry.load()])
            del held[1:]
    if len(held) > 1 or not entries:
        yield pl.concat(held)


def merged(notices: Iterable[Notice]) -> list[Notice]:
    """The notices with those of different batches added up."""
    by_subject: dict[tuple[str, str, str, str], Notice] = {}
    for notice in notices:
        subject = (notice.step, notice.column, notice.kind, notice.message)
        if earlier := by_subject.get(subject):
            examples = dict((Counter(earlier.examples) + Counter(notice.examples)).most_common(EXAMPLES))
            notice = Notice(*subject, earlier.cells + notice.cells, examples)
        by_subject[subject] = notice
    return list(by_subject.values())


def changed_cells(
    rows: pl.Series, old: pl.Series, new: pl.Series, step: str, reason: str | pl.Series, column: str
) -> pl.DataFrame:
    """A frame of `CHANGES` for cells that are known to differ."""
    cells = pl.DataFrame({"row": rows, "old": old.cast(pl.String), "new": new.cast(pl.String)})
    labelled = cells.with_columns(column=pl.lit(column), step=pl.lit(step), reason=pl.lit(reason).cast(pl.String))
    return labelled[CHANGES.names()]
