"""Runs a stage on a table in parts, rightly for its scope, or refuses it by name."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import polars as pl

from assay.algorithms.threads import in_parallel
from assay.core.errors import AssayError
from assay.core.log import Log
from assay.core.names import HIDDEN, RANK, ROW
from assay.core.progress import task
from assay.core.table import Stage
from assay.engines.streaming.scratch import Part, Scratch, by_key, shuffled

Run = Callable[[pl.DataFrame], tuple[pl.DataFrame, Log]]
_EDGE = f"{HIDDEN}edge"


def run_stage(stage: Stage, parts: list[Part], run: Run, folder: Path | None) -> tuple[list[Part], Log]:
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
            for part, log in in_parallel(in_place, parts):
                done.append(part)
                logs.append(log)
                advance()
            return done, Log.total(logs)
        frames = (part.load(part.chunks) for part in parts)
        if stage.scope == "ordered" and stage.context is not None:
            keys = [*stage.grouped_by, *stage.ordered_by]
            ordered = [scratch.part(frame) for frame in _sorted(parts, keys, folder)] if keys else parts
            results = logged(_with_context(stage, stage.context, ordered, run, folder))
        elif keys := stage.grouped_by:
            results = logged(map(run, by_key(frames, keys, len(parts), folder)))
        else:
            raise AssayError(
                "it needs all rows in memory at once, and this table is being streamed. "
                "Raise --memory-limit, or leave the step out."
            )
        done = [scratch.part(frame) for frame in (_in_row_order(results, parts, folder) if keys else results)]
    return done or [scratch.part(run(parts[0].load(parts[0].chunks).clear())[0])], Log.total(logs)


def _in_row_order(frames: Iterable[pl.DataFrame], parts: list[Part], folder: Path | None) -> Iterator[pl.DataFrame]:
    starts = pl.Series([part.load([ROW])[ROW][0] for part in parts if part.height], dtype=pl.Int64)
    buckets = shuffled(((frame, starts.search_sorted(frame[ROW], "right")) for frame in frames), folder)
    return (bucket.sort(ROW, maintain_order=True) for bucket in buckets)


def _sorted(parts: list[Part], keys: list[str], folder: Path | None) -> Iterator[pl.DataFrame]:
    """A sample sort: evenly spaced rows of a sample divide all rows into buckets, which are sorted one by one."""
    keys = [*keys, ROW]
    sample = pl.concat(part.load(keys).gather_every(part.height // 100 + 1) for part in parts).sort(
        keys, nulls_last=True
    )
    edges = sample.gather_every(sample.height // len(parts) + 1).with_columns(pl.lit(1).alias(_EDGE))

    def numbers(frame: pl.DataFrame) -> pl.Series:
        both = pl.concat([frame[keys].with_columns(pl.lit(0).alias(_EDGE)), edges])
        order = both.select(pl.arg_sort_by([*keys, _EDGE], nulls_last=True)).to_series()
        return both[_EDGE].gather(order).cum_sum().gather(order.arg_sort()).head(frame.height)

    frames = (part.load(part.chunks) for part in parts)
    return (b.sort(keys, nulls_last=True) for b in shuffled(((frame, numbers(frame)) for frame in frames), folder))


def _with_context(
    stage: Stage, context: pl.Expr, parts: list[Part], run: Run, folder: Path | None
) -> Iterator[tuple[pl.DataFrame, Log]]:
    """Each part is run between the few earlier and later rows that it may depend on, and is then cut out again."""
    starts = [0, *pl.Series([part.height for part in parts]).cum_sum()]
    same_group = pl.all_horizontal(True, *(pl.col(key).eq_missing(pl.col(key).last()) for key in stage.grouped_by))

    def placed(index: int) -> pl.DataFrame:
        frame = parts[index].load(parts[index].chunks)
        return frame.with_columns((pl.int_range(pl.len(), dtype=pl.Int64) + starts[index]).alias(RANK))

    def carried(earlier: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([earlier, frame]).filter(same_group).filter(context)

    scratch = Scratch(folder)
    before = after = placed(0).clear()
    later = [scratch.put(after)]
    for index in range(len(parts) - 1, 0, -1):
        after = carried(after, placed(index).reverse())
        later.insert(0, scratch.put(after.reverse()))
    for index, following in enumerate(later):
        frame = placed(index)
        result, log = run(pl.concat([before, frame, following.load()]))
        own = pl.col("row").is_in(frame[ROW].implode())
        log.changes = [changes.filter(own) for changes in log.change_frames()]
        yield result.slice(before.height, frame.height), log
        before = carried(before, frame)
