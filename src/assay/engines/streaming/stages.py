"""Runs a stage on a table in parts, rightly for its scope, or refuses it by name."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from assay.algorithms.threads import in_parallel
from assay.core.errors import AssayError
from assay.core.log import Log
from assay.core.names import ROW
from assay.core.progress import task
from assay.core.table import Stage
from assay.engines.ordering import Order, Run, carried, placed, run_between
from assay.engines.streaming.scratch import Part, Scratch, by_key, shuffled


def run_stage(stage: Stage, parts: list[Part], run: Run, folder: Path | None, threads: int) -> tuple[list[Part], Log]:
    """The parts after the stage, and its log with the frames on disk."""
    scratch, audit, logs = Scratch(folder), Scratch(folder), list[Log]()
    reads = stage.reads()

    def in_place(part: Part) -> tuple[Part, Log]:
        result, log = run(before := part.load(part.chunks if reads is None else reads))
        same = [c.name for c in result if c.name in before.columns and c.equals(before[c.name], check_dtypes=True)]
        chunks = part.chunks | scratch.part(result.drop(same)).chunks
        return Part(result.height, {name: chunks[name] for name in [*stage.schema.names, ROW]}), audit.log(log)

    def logged(outcomes: Iterable[tuple[pl.DataFrame, Log]]) -> Iterator[pl.DataFrame]:
        for result, log in outcomes:
            logs.append(audit.log(log))
            yield result

    with task(stage.name, len(parts)) as advance:
        if stage.scope == "row" or len(parts) == 1:
            done = []
            for part, log in in_parallel(in_place, parts, threads):
                done.append(part)
                logs.append(log)
                advance()
            return done, Log.total(logs)
        frames = (part.load(part.chunks) for part in parts)
        if stage.scope == "ordered" and stage.context is not None:
            moved = (order := Order.of(stage)) is not None
            ordered = [scratch.part(frame) for frame in _sorted(parts, order, folder)] if order else parts
            results = logged(_with_context(stage, ordered, run, folder))
        elif moved := bool(stage.grouped_by):
            results = logged(map(run, by_key(frames, stage.grouped_by, len(parts), folder)))
        else:
            raise AssayError(
                "it needs all rows in memory at once, and this table is being streamed. "
                "Raise --memory-limit, or leave the step out."
            )
        done = [scratch.part(frame) for frame in (_in_row_order(results, parts, folder) if moved else results)]
    return done or [scratch.part(run(parts[0].load(parts[0].chunks).clear())[0])], Log.total(logs)


def _in_row_order(frames: Iterable[pl.DataFrame], parts: list[Part], folder: Path | None) -> Iterator[pl.DataFrame]:
    starts = pl.Series([part.load([ROW])[ROW][0] for part in parts if part.height], dtype=pl.Int64)
    buckets = shuffled(((frame, starts.search_sorted(frame[ROW], "right")) for frame in frames), folder)
    return (bucket.sort(ROW, maintain_order=True) for bucket in buckets)


def _sorted(parts: list[Part], order: Order, folder: Path | None) -> Iterator[pl.DataFrame]:
    edges = order.edges(pl.concat(order.sample(part.load(order.columns)) for part in parts), len(parts))
    frames = (part.load(part.chunks) for part in parts)
    return map(order.sorted, shuffled(((frame, order.buckets(frame, edges)) for frame in frames), folder))


def _with_context(stage: Stage, parts: list[Part], run: Run, folder: Path | None) -> Iterator[tuple[pl.DataFrame, Log]]:
    starts, scratch = [0, *pl.Series([part.height for part in parts]).cum_sum()], Scratch(folder)

    def loaded(index: int) -> pl.DataFrame:
        return placed(parts[index].load(parts[index].chunks), starts[index])

    before = after = loaded(0).clear()
    later = [scratch.put(after)]
    for index in range(len(parts) - 1, 0, -1):
        after = carried(stage, after, loaded(index).reverse())
        later.insert(0, scratch.put(after.reverse()))
    for index, following in enumerate(later):
        yield run_between(run, before, frame := loaded(index), following.load())
        before = carried(stage, before, frame)
