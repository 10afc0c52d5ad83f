"""Giving memory back."""

import polars as pl


def compact(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy of a few rows picked from many. Polars' strings would otherwise keep the text of all of them alive."""
    return pl.read_ipc(frame.write_ipc(None).getvalue()) if pl.String in frame.dtypes else frame
