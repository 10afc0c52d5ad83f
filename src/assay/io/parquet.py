"""Reads Parquet."""

from collections.abc import Iterable, Iterator

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import guard
from assay.io.batch import WHOLE, Batch
from assay.io.frames import conventional
from assay.io.loaded import Expected, ReadOptions
from assay.io.sources import Stream

_PANDAS_ROW_NUMBERS = "__index_level_0__"


def read_parquet(stream: Stream, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    return parquet_batches(_frames(stream, size))


def parquet_batches(frames: Iterable[pl.DataFrame]) -> Iterator[Batch]:
    """Batches of frames that are read as they are asked for."""
    rows = 0
    try:
        for frame in frames:
            frame = frame.drop(_PANDAS_ROW_NUMBERS) if frame.schema.get(_PANDAS_ROW_NUMBERS) == pl.Int64 else frame
            yield conventional(Batch(guard(frame), rows=rows))
            rows += frame.height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise AssayError(f"this Parquet file is damaged or cut short ({cause}). Fetch it again.") from None


def _frames(stream: Stream, size: int) -> Iterator[pl.DataFrame]:
    source = stream.path.absolute() if stream.path else stream.whole()
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    if size >= WHOLE:
        yield scan.collect()
        return
    height = scan.select(pl.len()).collect().item()
    yield (first := scan.head(1000).collect())
    step = max(1, int(size * first.height // max(1, first.estimated_size())))
    for start in range(first.height, height, step):
        yield scan.slice(start, step).collect()
