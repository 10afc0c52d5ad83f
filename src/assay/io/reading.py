"""Reads any source as a typed table."""

from os import PathLike
from pathlib import Path

import polars as pl

from assay.core.errors import AssayError
from assay.io.frames import from_frame
from assay.io.loaded import Data, Expected, Loaded, Reading, ReadOptions
from assay.io.values import type_columns


def read(data: Data, options: ReadOptions | None = None, expected: Expected | None = None) -> Loaded:
    """Read a table. With `expected`, its columns get the names and types of a fitted recipe's input."""
    options = options or ReadOptions()
    if not isinstance(data, str | PathLike):
        frame = from_frame(data)
        return type_columns(frame, Reading("the table", "frame", options, frame.height), expected, text=[])
    path = Path(data)
    if not path.is_file():
        raise AssayError(f"{path}: no such file.")
    if path.suffix == ".parquet":
        frame = from_frame(pl.read_parquet(path, glob=False))
        return type_columns(frame, Reading(path.name, "parquet", options, frame.height), expected, text=[])
    frame = from_frame(pl.read_csv(path, infer_schema=False, separator=options.delimiter or ",", glob=False))
    return type_columns(frame, Reading(path.name, "csv", options, frame.height), expected, text=frame.columns)
