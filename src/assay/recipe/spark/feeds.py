"""Untyped batches on Spark's workers, from files or from a Spark DataFrame, and what a first pass learns about them."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count as numbers
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from assay.core.errors import located
from assay.core.schema import Column
from assay.core.wording import count
from assay.engines.spark.adapter import slots, spark_schema
from assay.engines.spark.jobs import PIECES, Packed, Record, answers, as_frames, as_json, mapped, packed, unpacked
from assay.engines.spark.session import cores_of, spark_errors, task_bytes
from assay.io import Data, Expected, ReadOptions
from assay.io.batch import Batch, column_names
from assay.io.frames import read_frame
from assay.io.parts import Typing
from assay.io.pieces import Cutter, Ending, Piece, Read, mended
from assay.io.reading import in_source, like_first, matched, own_names
from assay.io.sources import files_of
from assay.io.values.evidence import Evidence

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

EVIDENCE = dict[str, Evidence]
MOST_MALFORMED = 50
"""Of each part, so many malformed rows are shown to the driver."""
_PIECES_A_TASK = 4
_LEAST_PIECE = 1 << 20
_SAID = ("skipped", "empty_rows", "layout", "notes", "text", "unnamed", "headless", "format", "delimiter")


@dataclass(frozen=True)
class Head:
    """A `Batch` without its rows, as plain data."""

    frame: Packed
    malformed: Packed | None
    declared: list[tuple[Column, list[str]]]
    said: dict[str, Any]
    rows_read: int
    malformed_rows: int
    filled: list[str]

    @classmethod
    def of(cls, batch: Batch) -> Head:
        return cls(
            batch.frame.clear(),
            batch.malformed.head(MOST_MALFORMED) if batch.malformed.height else None,
            [(Column(name, pl.Null(), "other").but(**said), list(said)) for name, said in batch.declared.items()],
            {name: getattr(batch, name) for name in _SAID},
            batch.rows_read,
            batch.malformed.height,
            [values.name for values in batch.frame if values.count()],
        )

    @property
    def batch(self) -> Batch:
        declared = {column.name: {key: getattr(column, key) for key in keys} for column, keys in self.declared}
        batch = Batch(self.frame, declared=declared, **self.said)
        batch.skipped = [(line, text) for line, text in batch.skipped]
        return batch if self.malformed is None else replace(batch, malformed=self.malformed)


@dataclass(frozen=True)
class Survey:
    """Of one record of a feed. Each of its batches will be a part."""

    record: int
    ending: Ending | None
    heads: list[Head]
    evidence: list[str]
    """Left as JSON until it is added up, in which form it is several times smaller."""


@dataclass(frozen=True)
class Feed:
    records: DataFrame
    read: Callable[[Record], Read]
    """Rows are counted from the top of the record."""
    tasks: int
    files: Sequence[Path] = ()
    """The file of each record."""

    def surveyed(self, expected: Expected | None, shape: Callable[[Batch], Batch] | None = None) -> list[Survey]:
        read = self.read

        def survey(record: Record) -> Survey:
            (batches, ending), heads, evidence = read(record), [], []
            for batch in batches if shape is None else map(shape, batches):
                heads.append(Head.of(replace(batch, skipped=[], notes=[])))
                found = Typing.starting(batch, "", ReadOptions(), expected).gathered(batch)[1]
                evidence.append(as_json(found, EVIDENCE))
            return Survey(record["part"], ending, heads, evidence)

        return answers(self.records, survey, Survey)


def of_files(
    session: SparkSession, data: str | PathLike[str], options: ReadOptions, expected: Expected | None
) -> tuple[Feed, list[Survey]]:
    every = [path.absolute() for path in files_of(data) if path]
    files = [path for path in every if path.stat().st_size] or every[-1:]
    source = Path(os.path.expanduser(data)).absolute()  # noqa: PTH111 (as in `files_of`)
    total, cores, most = sum(path.stat().st_size for path in files), cores_of(session), task_bytes(session)
    tasks = cores * math.ceil(max(1, total) / most / cores)
    cutter = Cutter(options, expected, min(most // _PIECES_A_TASK, max(_LEAST_PIECE, total // (2 * cores) + 1)))
    pieces, names, first, many = [p for path in files for p in cutter.pieces(path)], list[str](), files[0], len(every)

    def feed(chosen: list[Piece], lines: Sequence[int] = ()) -> Feed:
        def read(record: Record) -> Read:
            piece = chosen[record["part"]]
            batches, ending = cutter.read(piece, lines[record["part"]] if lines else 1)
            own = (in_source(batch, piece.path, source, expected) for batch in batches)
            return Read(map(lambda b, n: alike(b, piece, n), own, numbers()) if names else own, ending)

        slices = min(tasks, len(chosen))
        return Feed(
            session.range(0, len(chosen), 1, slices).toDF("part"), read, slices, [piece.path for piece in chosen]
        )

    def alike(batch: Batch, piece: Piece, number: int) -> Batch:
        batch.layout = [count(many, "file"), *batch.layout]
        return like_first(batch, names, piece.path, first, top=not (number or piece.start))

    if many > 1:
        top = feed(pieces[:1])
        names += answers(top.records, lambda record, read=top.read: own_names(next(read(record).batches)), list[str])[0]  # type: ignore[misc]
    seen: dict[Piece, Survey] = {}
    while new := [piece for piece in pieces if piece not in seen]:
        seen |= zip(new, feed(new).surveyed(expected), strict=True)
        pieces = mended(pieces, {piece: survey.ending for piece, survey in seen.items()})
    lines, line = [], 1
    for piece in pieces:
        lines.append(line := line if piece.start else 1)
        line += ending.lines if (ending := seen[piece].ending) else 0
    return feed(pieces, lines), [replace(seen[piece], record=number) for number, piece in enumerate(pieces)]


def of_frame(frame: DataFrame, expected: Expected | None) -> tuple[Feed, list[Survey]]:
    """The rows are fixed as they come the first time, since a DataFrame may give them in another order each time."""
    session, (names, notes) = frame.sparkSession, column_names(frame.columns)
    size = task_bytes(session) // _PIECES_A_TASK

    def parts(batches: Iterator[pa.RecordBatch]) -> Iterator[Record]:
        from pyspark import TaskContext

        held, number = list[pl.DataFrame](), numbers(getattr(TaskContext.get(), "partitionId", int)() << 32)
        for batch in batches:
            held.append(pl.DataFrame(batch))
            if sum(rows.estimated_size() for rows in held) >= size:
                yield {"part": next(number), "rows": packed(pl.concat(held))}
                held = []
        if held:
            yield {"part": next(number), "rows": packed(pl.concat(held))}

    def read(record: Record) -> Read:
        with located("the table"):
            batch = read_frame(unpacked(record["rows"]).rename(dict(zip(slots(len(names)), names, strict=True))))
        return Read(iter([matched(replace(batch, notes=[*notes, *batch.notes]), expected)]))

    with spark_errors():
        staged = mapped(frame.toDF(*slots(len(names))), lambda batches: as_frames(parts(batches), PIECES), PIECES)
        fixed = staged.checkpoint() if session.sparkContext.getCheckpointDir() else staged.localCheckpoint(eager=False)
    feed = Feed(fixed, read, cores_of(session))
    surveys = feed.surveyed(expected)
    return replace(feed, tasks=max(feed.tasks, len(surveys) // _PIECES_A_TASK)), surveys


def of_memory(session: SparkSession, data: Data, expected: Expected | None) -> tuple[Feed, list[Survey]]:
    """A table that is on the driver already is sent out in slices."""
    whole = matched(read_frame(data), expected)
    pieces = int(whole.frame.estimated_size() * _PIECES_A_TASK // task_bytes(session)) + 1
    slices = list(whole.frame.iter_slices(whole.frame.height // max(pieces, cores_of(session)) + 1)) or [whole.frame]
    tasks, head = min(len(slices), max(cores_of(session), pieces // _PIECES_A_TASK)), Head.of(whole).batch
    sent = session.sparkContext.parallelize(list(enumerate(map(packed, slices))), tasks)
    feed = Feed(
        session.createDataFrame(sent, spark_schema(PIECES)),
        lambda record: Read(iter([replace(head, frame=unpacked(record["rows"]))])),
        tasks,
    )
    return feed, feed.surveyed(expected)
