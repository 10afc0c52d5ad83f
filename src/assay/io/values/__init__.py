"""Gives columns their types, losing nothing.

A file that is read in batches takes the same parts in two passes: `gather` on each batch, adding up the evidence;
`decide` once; then `convert` on each batch.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from assay.core.errors import located
from assay.core.kinds import infer_schema
from assay.io.loaded import Expected, Loaded, Reading
from assay.io.values.casts import Cast
from assay.io.values.conversion import convert, to_be_typed, wanted_types
from assay.io.values.evidence import gather
from assay.io.values.plans import decide, starting_conventions


def type_columns(
    frame: pl.DataFrame,
    reading: Reading,
    expected: Expected | None,
    text: Collection[str],
    rows: pl.Series | None = None,
    casts: Mapping[str, Cast] | None = None,
) -> Loaded:
    """Type the `text` columns, which came from a format without types, and match `expected` if it is given.

    `rows` are the source rows, if they are not simply 1, 2, 3, ... The columns that have `casts` hold their values.
    """
    start = starting_conventions(frame, reading, expected, text)
    with located(reading.source):
        frame, names = to_be_typed(frame, set(text), expected)
        evidence, casts = gather(frame, names, wanted_types(expected), start.last_year, casts)
        plans, reading = decide(evidence, replace(reading, conventions=start), expected)
        frame, log = convert(frame, plans, rows, casts)
    return Loaded(frame, infer_schema(frame, reading.source), reading, rows, log=log)
