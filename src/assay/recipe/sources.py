"""Opens a source on the engine that suits it: in memory if it fits, and otherwise in parts on disk."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import polars as pl

from assay.core.errors import UsageError
from assay.core.log import Log
from assay.core.progress import task
from assay.core.step import Step
from assay.core.table import Table
from assay.engines.local import LocalTable
from assay.io import Data, Expected, Loaded, ReadOptions, batches, read
from assay.io.batch import Batch
from assay.io.database.address import source_address
from assay.io.reading import source_name
from assay.io.sources import files_of

_GROWTH = {".gz": 40, ".zip": 40, ".zst": 50, ".parquet": 40, ".pq": 40}
_TEXT_GROWTH = 8
"""The memory that a job in memory takes at its peak, for each byte of a file."""
_ALWAYS_FITS = 64 << 20
_PROGRAM = 250 << 20
_BATCHES_IN_LIMIT = 60
_BATCH_BYTES = (16 << 10, 32 << 20)
Engine = Literal["local", "spark"]


class Source(NamedTuple):
    loaded: Loaded
    """How it was read. Its `frame` has no rows unless the table is in memory."""
    table: Table


@dataclass(frozen=True)
class Resources:
    """Where a job may run."""

    memory_limit: int | str | None = None
    """Bytes, or a size such as "2GB". By default, most of the memory that is free."""
    scratch: Path | None = None
    """The folder for scratch files; by default the system's."""
    engine: Engine | None = None
    """By default, Spark for a Spark DataFrame, and this machine for all else."""
    master: str | None = None
    in_folder: bool = False
    """Whether Spark writes tables as folders of parts."""

    def on_spark(self, data: Data) -> bool:
        if self.engine not in (None, *get_args(Engine)):
            raise UsageError(f'the engine is "local" or "spark", not "{self.engine}".')
        if self.engine == "local" and is_spark_frame(data):
            raise UsageError("a Spark DataFrame runs on Spark. To work on it here, give its toArrow().")
        spark = self.engine == "spark" or is_spark_frame(data)
        if self.master is not None and not spark:
            raise UsageError("--master goes with --engine spark.")
        return spark

    @property
    def limit(self) -> int:
        if self.memory_limit is None:
            return _free_memory()
        size = re.fullmatch(r"(?i)\s*(\d+\.?\d*) *([kmgt]?)(i?)b?\s*", str(self.memory_limit))
        if not size or not float(size[1]):
            raise UsageError(f'--memory-limit is a size such as 500MB or 2GB, not "{self.memory_limit}".')
        return int(float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2].lower() or " "))

    def holds(self, needed: float) -> bool:
        if self.memory_limit is None and needed < _ALWAYS_FITS:
            return True
        return needed < (limit := self.limit) - min(_PROGRAM, limit / 2)

    @property
    def batch_bytes(self) -> int:
        return min(max(self.limit // _BATCHES_IN_LIMIT, _BATCH_BYTES[0]), _BATCH_BYTES[1])


def is_spark_frame(data: object) -> bool:
    return any(kind.__module__.startswith("pyspark.") and kind.__name__ == "DataFrame" for kind in type(data).__mro__)


def _free_memory() -> int:
    import psutil

    free, container = int(psutil.virtual_memory().available), Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (allowed := container.read_text().strip()).isdigit():
        free = min(free, int(allowed))
    return free * 3 // 4


def as_table(loaded: Loaded, seed: int = 0, audit: bool = True) -> LocalTable:
    """What was read, as a table of the local engine."""
    return LocalTable(loaded.numbered, loaded.schema, seed, audit, loaded.reading.conventions)


def in_memory(loaded: Loaded, seed: int = 0, audit: bool = True) -> Source:
    return Source(loaded, as_table(loaded, seed, audit))


def open_source(
    data: Data,
    options: ReadOptions,
    expected: Expected | None = None,
    seed: int = 0,
    resources: Resources | None = None,
    *,
    audit: bool = True,
    steps: Iterable[Step] = (),
) -> Source:
    """Read a source as a table. A source of unknown size is read in parts, and joined if it turns out to be small.

    Spark refuses first any of the `steps` to come that it cannot run.
    """
    resources = resources or Resources()
    with task("Reading") as advance:
        if resources.on_spark(data):
            from assay.recipe.spark.shipping import check_steps
            from assay.recipe.spark.sources import open_on_spark

            check_steps(steps)
            return open_on_spark(data, options, expected, seed, resources, audit=audit)
        needed = _memory_needed(data)
        if needed is not None and resources.holds(needed):
            return in_memory(read(data, options, expected), seed, audit)

        def one_pass() -> Iterable[Batch]:
            for batch in batches(data, options, expected, resources.batch_bytes):
                advance(batch.rows_read)
                yield batch

        passes = one_pass if needed is not None else repeatable(one_pass(), resources)
        return in_parts(passes, source_name(data), options, expected, seed, resources)


def fits_in_memory(data: Data) -> bool:
    """False if a source's size shows that it is too large to work on in memory."""
    return Resources().holds(_memory_needed(data) or 0)


def _memory_needed(data: Data) -> int | None:
    if not isinstance(data, str | PathLike):
        return 0
    if source_address(data):
        return None
    files = [path for path in files_of(data) if path and path.is_file()]
    return (
        sum(path.stat().st_size * _GROWTH.get(path.suffix.lower(), _TEXT_GROWTH) for path in files) if files else None
    )


def repeatable(once: Iterable[Batch], resources: Resources) -> Callable[[], Iterable[Batch]]:
    """Batches that can be read only once, kept on disk for any number of passes."""
    from assay.engines.streaming.scratch import Scratch

    scratch = Scratch(resources.scratch)

    def numbered(batch: Batch) -> pl.DataFrame:
        return pl.DataFrame({"rows": batch.row_numbers, "lines": batch.line_numbers})

    kept = [
        (replace(batch, frame=pl.DataFrame(), rows=0, lines=0), scratch.put(batch.frame), scratch.put(numbered(batch)))
        for batch in once
    ]
    return lambda: (replace(batch, frame=frame.load(), **numbers.load().to_dict()) for batch, frame, numbers in kept)  # type: ignore[arg-type]


def in_parts(
    passes: Callable[[], Iterable[Batch]],
    name: str,
    options: ReadOptions,
    expected: Expected | None,
    seed: int,
    resources: Resources,
) -> Source:
    """A table of the streaming engine or, if all its parts fit after all, of the local one."""
    from assay.engines.streaming.scratch import Part, Scratch
    from assay.engines.streaming.table import StreamedTable
    from assay.io.parts import read_parts

    scratch = Scratch(resources.scratch)

    def keep(frame: pl.DataFrame, log: Log) -> tuple[Part, Log, float]:
        return scratch.part(frame), scratch.log(log), frame.estimated_size()

    outline, kept = read_parts(passes, name, options, expected, keep)
    parts, logs, sizes = zip(*kept, strict=True)
    table = StreamedTable.of(parts, outline.schema, resources.scratch, seed, outline.reading.conventions)
    table.threads = max(2, resources.limit // (resources.batch_bytes * _BATCHES_IN_LIMIT // 2))
    loaded = replace(outline, log=Log.total(logs))
    source: Table = table
    if resources.holds(_TEXT_GROWTH * sum(sizes)):
        source = LocalTable(table.collect()[0], table.schema, seed, conventions=table.conventions)
    else:
        streamed = f"streamed in {len(parts):,} parts, to stay within {resources.limit / 1e6:,.0f} MB"
        loaded = replace(loaded, reading=replace(loaded.reading, layout=[*loaded.reading.layout, streamed]))
    if expected is None:
        source = source.with_kinds([name for name in table.schema.names if name not in outline.declared])
    return Source(replace(loaded, schema=source.schema), source)
