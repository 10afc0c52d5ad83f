"""How frames lie in memory."""

from itertools import accumulate

import polars as pl


def compact(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy of a few rows picked from many. Polars' strings would otherwise keep the text of all of them alive."""
    return pl.read_ipc(frame.write_ipc(None).getvalue()) if pl.String in frame.dtypes else frame


def aligned(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with all columns in the same chunks. Polars would otherwise copy all of it for every query."""
    chunks = frame.n_chunks("all")
    if len(set(chunks)) < 2:
        return frame
    usual = max(set(chunks), key=chunks.count)
    lengths = frame.to_series(chunks.index(usual)).chunk_lengths()
    spans = list(zip(accumulate(lengths, initial=0), lengths, strict=False))

    def cut(column: pl.Series) -> pl.Series:
        whole = column.rechunk()
        return pl.concat([whole.slice(start, length) for start, length in spans], rechunk=False)

    return pl.DataFrame([column if n == usual else cut(column) for column, n in zip(frame, chunks, strict=True)])
