"""`convert`: from one format to another."""

from typing import Unpack

import polars as pl

from assay.api.tables import Output, deliver, read_table
from assay.io import Data, ReadKeywords


def convert(data: Data, output: Output = None, **read: Unpack[ReadKeywords]) -> pl.DataFrame:
    """Read a table and, with `output`, write it. No step runs, so no value changes."""
    loaded = read_table(data, read)
    return deliver(loaded.frame, output, data, loaded, loaded.schema)
