"""Reads delimited text."""

from collections.abc import Iterator

import polars as pl

from assay.core.names import guard
from assay.io.batch import Batch
from assay.io.decoding import text_blocks
from assay.io.loaded import Expected, ReadOptions
from assay.io.sources import Stream


def read_delimited(stream: Stream, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    text = b"".join(text_blocks(stream, options.encoding))
    frame = guard(pl.read_csv(text, infer_schema=False, separator=options.delimiter or ","))
    yield Batch(frame, frame.columns, lines=1)
