"""Frames that lie on Spark's executors, on their way out: to files, or to the user as a Spark DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import HIDDEN, guard, plain
from assay.core.remote import Remote
from assay.engines.spark.adapter import crossing, spark_schema, to_arrow
from assay.engines.spark.jobs import Packed, Record, answers, collected, mapped, records
from assay.engines.spark.kept import fetched
from assay.engines.spark.rows import Spread

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession


@dataclass(eq=False)
class Pieces(Remote):
    """Records with a `part`, each of which `load` turns into a frame. Iterating brings them to the driver."""

    frame: DataFrame
    load: Callable[[Record], pl.DataFrame]
    nothing: pl.DataFrame
    """Their columns, with no rows."""
    spread: Spread
    in_order: bool = False

    def _ordered(self) -> DataFrame:
        return self.frame if self.in_order else self.frame.orderBy("part")

    @cached_property
    def _fetched(self) -> Iterator[pl.DataFrame]:
        return chain([self.nothing], fetched(self._ordered(), self.load))

    def __next__(self) -> pl.DataFrame:
        return next(self._fetched)

    def picked(self, pick: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """A few rows, where picking from what was picked from each frame gives what picking from all would."""

        def merged(frames: list[pl.DataFrame]) -> pl.DataFrame:
            return pick(pl.concat(frames))

        load, parts = self.load, len(self.spread.starts)
        return merged([self.nothing, *answers(self.frame, lambda record: pick(load(record)), Packed, merged, parts)])

    def write(self, path: Path, write: Callable[[Iterable[pl.DataFrame], Path], None]) -> None:
        """One task writes one file. If the table is to be a folder, each task writes the parts that it holds."""
        load, nothing, target, in_folder = self.load, self.nothing, path.absolute(), self.spread.in_folder
        ending = "".join(target.suffixes[-2:]) if target.suffix.lower() in (".gz", ".zst") else target.suffix
        # The hidden folder, beside the user's output, in which `io.atomic` has the write prepared.
        scratch = next((folder for folder in target.parents if folder.suffix == ".partial"), target.parent)
        not_shared = f"Spark's workers do not see {scratch.parent}. Write to a disk that every machine mounts there."

        def written(frames: Iterable[pl.DataFrame], file: Path) -> pl.DataFrame:
            if not file.parent.is_dir():
                raise AssayError(not_shared)
            try:  # Spark may run a task twice, even at once, so each attempt has a folder of its own.
                with TemporaryDirectory(dir=scratch) as attempt:
                    write(frames, Path(attempt, file.name))
                    Path(attempt, file.name).replace(file)
            except OSError as error:
                raise AssayError(
                    f"cannot write {target.name}: {error.strerror or error}. Nothing was replaced."
                ) from None
            return pl.DataFrame({"file": [file.name]})

        def work(batches: Iterator[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
            if not in_folder:
                frames = (rows for record in records(batches) if (rows := load(record)).height)
                yield written(chain([next(frames, nothing)], frames), target)
                return
            for record in records(batches):
                if (rows := load(record)).height:
                    yield written([rows], target / f"part-{record['part']:06d}{ending}")

        if in_folder:
            target.mkdir()
        frame = self.frame if in_folder else self.frame.repartition(1).sortWithinPartitions("part")
        names = collected(mapped(frame, work, {"file": pl.String()}))["file"]
        if names.is_empty():
            write([nothing], target / f"part-000000{ending}" if in_folder else target)
        elif not all((target / name if in_folder else target).exists() for name in names):
            raise AssayError(not_shared)

    def native(self) -> DataFrame:
        """A Spark DataFrame of the columns that users see, in order."""
        load, names = self.load, [name for name in self.nothing.columns if not name.startswith(HIDDEN)]

        def shown(rows: pl.DataFrame) -> pl.DataFrame:
            return crossing(rows[names], exact=False)

        frame = mapped(self._ordered(), lambda got: (shown(load(r)) for r in records(got)), shown(self.nothing).schema)
        return frame.toDF(*map(plain, names))


def sent(frame: pl.DataFrame, session: SparkSession) -> DataFrame:
    """A small result on the driver as a Spark DataFrame."""
    cells = crossing(guard(frame), exact=False)
    return session.createDataFrame(to_arrow(cells), spark_schema(cells.schema)).toDF(*frame.columns)
