"""Frames of any library, as Polars frames that keep the conventions inside."""

import polars as pl

from assay.core.names import guard
from assay.io.loaded import Data


def from_frame(data: Data) -> pl.DataFrame:
    """A Polars frame with guarded names, and NaN as null."""
    frame = guard(data if isinstance(data, pl.DataFrame) else pl.DataFrame(data))
    return frame.with_columns(c.fill_nan(None) for c in frame if c.dtype.is_float() and c.is_nan().any())
