"""Runs a stage on Spark, rightly for its scope, or refuses it by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

import polars as pl

from assay.core.errors import AssayError
from assay.core.expressions.calls import Call, taken_apart
from assay.core.log import Log
from assay.core.names import HIDDEN, RANK, ROW
from assay.core.schema import Schema
from assay.core.table import Stage
from assay.engines.ordering import Order, carried, placed, run_between
from assay.engines.spark.adapter import Types, crossing, restored, slots
from assay.engines.spark.aggregates import Grouping, cells
from assay.engines.spark.jobs import Packed, Record, answers, as_frames, each, mapped
from assay.engines.spark.kept import KEPT, Kept, kept_record
from assay.engines.spark.rows import Rows, Staged

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

NEEDS_ALL_ROWS = "it needs all rows in one place, so it cannot run on Spark. Run it on a sample, or leave the step out."
Outcome = tuple[pl.DataFrame, list[Log]]
_LEADING = 3
"""Rows that are being moved have before their columns: where they go, their `ROW`, and their place in their part."""


def after_stage(rows: Rows, schema: Schema, stage: Stage) -> Rows:
    """A row-scope stage waits for the next pass. The others run at once, and their result is kept."""
    types = {**{column.name: column.dtype for column in stage.schema}, ROW: pl.Int64()}
    columns = [*schema.names, *(name for name in (ROW, RANK) if name in rows.types)]
    if stage.scope == "row":
        return rows.after(Staged(stage, frozenset(columns), stage.reads()), types)
    if stage.scope == "ordered" and stage.context is not None:
        return _in_order(rows.settled(), columns, stage, types)
    if stage.grouped_measures:
        return _aggregated(rows.settled(), schema, stage, types)
    if not (keys := stage.grouped_by):
        raise AssayError(NEEDS_ALL_ROWS)
    buckets, audit = len(rows.spread.starts), rows.audit

    def run(bucket: pl.DataFrame) -> Outcome:
        result, log = stage(bucket, audit)
        return result, [log]

    moved = _moved(rows.settled(), columns, lambda part: (part[keys].hash_rows() % buckets).cast(pl.Int64), run, types)
    return _sent_home(moved)


def _moved(
    rows: Rows,
    columns: Sequence[str],
    bucket_of: Callable[[pl.DataFrame], pl.Series],
    run: Callable[[pl.DataFrame], Outcome],
    types: Types,
) -> Rows:
    """A shuffle. Each bucket's rows, in row order, go through `run` and become a part."""
    frame = cells(rows, columns, lambda part: _addressed(part[list(columns)], bucket_of(part)))
    return _gathered(rows, frame, {name: rows.types[name] for name in columns}, run, types)


def _addressed(part: pl.DataFrame, buckets: pl.Series) -> pl.DataFrame:
    leading = [buckets.cast(pl.Int64), part[ROW], pl.int_range(part.height, eager=True)]
    return pl.DataFrame([*(values.alias(f"{HIDDEN}{place}") for place, values in enumerate(leading)), *part])


def _gathered(
    rows: Rows, addressed: DataFrame, held: Types, run: Callable[[pl.DataFrame], Outcome], types: Types
) -> Rows:
    def records(batches: Iterator[pa.RecordBatch]) -> Iterator[Record]:
        pieces = (piece for batch in batches for piece in pl.DataFrame(batch).partition_by("c0"))
        for number, group in groupby(pieces, lambda piece: piece["c0"][0]):
            bucket = pl.concat(group).sort(slots(_LEADING))[:, _LEADING:]
            columns = (restored(values, held[name]).alias(name) for values, name in zip(bucket, held, strict=True))
            yield kept_record(number, *run(pl.DataFrame(list(columns)).rechunk()))

    together = addressed.repartition(rows.spread.tasks, "c0").sortWithinPartitions("c0")
    return rows.replaced(
        Kept(mapped(together, lambda batches: as_frames(records(batches), KEPT), KEPT)), types, in_order=False
    )


def _sent_home(rows: Rows) -> Rows:
    spread = rows.spread
    return _moved(rows, list(rows.types), lambda part: spread.parts_of(part[ROW]), lambda part: (part, []), rows.types)


def _aggregated(rows: Rows, schema: Schema, stage: Stage, types: Types) -> Rows:
    """By Spark's `groupBy`, which adds up each task's rows before the shuffle: a group may be of any size."""
    calls, formulas = taken_apart(stage.grouped_measures, schema)
    by, spread = list(dict.fromkeys(stage.grouped_by)), rows.spread
    grouping = Grouping({name: pl.col(name) for name in by}, {ROW: Call("min", (pl.col(ROW),)), **calls}, rows.types)

    def addressed(groups: pl.DataFrame) -> pl.DataFrame:
        return crossing(_addressed(groups, spread.parts_of(groups[ROW])), exact=True)

    def finished(batches: Iterator[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
        for batch in batches:
            groups = grouping.finished(pl.DataFrame(batch)).drop_nulls(ROW).with_columns(formulas)
            yield addressed(pl.DataFrame([restored(groups[name], dtype) for name, dtype in types.items()]))

    frame = mapped(grouping.on(rows), finished, addressed(pl.DataFrame(schema=types)).schema)
    return _gathered(rows, frame, types, lambda part: (part.sort(ROW, *by), []), types)


def _in_order(rows: Rows, columns: Sequence[str], stage: Stage, types: Types) -> Rows:
    if order := Order.of(stage):
        rows = _sorted(rows, columns, order)
    (frame, load), audit = rows.passing(columns), rows.audit
    heights = answers(frame, lambda record: (record["part"], load(record).height), tuple[int, int])
    starts = dict(zip((part for part, _ in heights), accumulate((h for _, h in heights), initial=0), strict=False))

    def part_of(record: Record) -> pl.DataFrame:
        return placed(load(record), starts[record["part"]])

    nothing = placed(pl.DataFrame(schema={name: rows.types[name] for name in load.columns}), 0)
    before, after = _contexts(frame, stage, part_of, dict.fromkeys(starts, nothing))

    def run(record: Record) -> list[Record]:
        part = record["part"]
        result, log = run_between(partial(stage, audit=audit), before[part], part_of(record), after[part].reverse())
        return [kept_record(part, result, [log])]

    done = rows.replaced(Kept(each(frame, run, KEPT)), types, in_order=rows.in_order)
    return _sent_home(done) if order else done


def _sorted(rows: Rows, columns: Sequence[str], order: Order) -> Rows:
    frame, load = rows.passing(order.columns)
    nothing = order.sample(pl.DataFrame(schema=rows.types))
    samples = answers(frame, lambda record: order.sample(load(record)), Packed)
    edges = order.edges(pl.concat([nothing, *samples]), len(rows.spread.starts))
    types = {name: rows.types[name] for name in columns}
    return _moved(rows, columns, lambda part: order.buckets(part, edges), lambda part: (order.sorted(part), []), types)


def _contexts(
    frame: DataFrame, stage: Stage, part_of: Callable[[Record], pl.DataFrame], nothing: dict[int, pl.DataFrame]
) -> list[dict[int, pl.DataFrame]]:
    """The rows to carry into each part from before it and, reversed, from after it.

    What a part hands on may depend on what it was handed. So all parts are asked at once, and then again with what the
    driver makes of their answers, until nothing changes: as a rule, twice.
    """

    def handed_on(record: Record, given: list[dict[int, pl.DataFrame]]) -> list[pl.DataFrame]:
        part = part_of(record)
        found = (
            carried(stage, into[record["part"]], rows) for into, rows in zip(given, (part, part.reverse()), strict=True)
        )
        return [rows.filter(pl.col(RANK).is_in(part[RANK].implode())) for rows in found]

    def folded(parts: list[int], own: Sequence[pl.DataFrame]) -> dict[int, pl.DataFrame]:
        return dict(zip(parts, accumulate(own, partial(carried, stage), initial=nothing[parts[0]]), strict=False))

    given, parts = [nothing, nothing], list(nothing)
    while len(parts) > 1:
        forward, backward = zip(*answers(frame, partial(handed_on, given=given), list[Packed]), strict=True)
        old, given = given, [folded(parts, forward), folded(parts[::-1], backward[::-1])]
        if all(a[part][RANK].equals(b[part][RANK]) for a, b in zip(old, given, strict=True) for part in parts):
            break
    return given
