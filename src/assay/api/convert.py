"""`convert`: from one format to another."""

from typing import Unpack

import polars as pl

from assay.api.inputs import warn_of_malformed
from assay.api.outputs import Output, Written, check_table_output, deliver_table
from assay.api.resources import scratch_for
from assay.io import Data, ReadKeywords, ReadOptions
from assay.recipe.sources import Resources, open_source


def convert(
    data: Data, output: Output = None, *, memory_limit: int | str | None = None, **read: Unpack[ReadKeywords]
) -> pl.DataFrame | Written:
    """Read a table and, with `output`, write it. No step runs, so no value changes."""
    check_table_output(output, data, read)
    loaded, table = open_source(data, ReadOptions(**read), resources=Resources(memory_limit, scratch_for(output)))
    warn_of_malformed(loaded.reading.source, loaded.malformed, loaded.malformed_count)
    return deliver_table(table, output, data, loaded.all_malformed, loaded.reading.options)
