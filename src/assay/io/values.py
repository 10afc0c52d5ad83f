"""Gives columns their types, losing nothing."""

from collections.abc import Collection

import polars as pl

from assay.core.kinds import infer_schema
from assay.io.loaded import Expected, Loaded, Reading


def type_columns(frame: pl.DataFrame, reading: Reading, expected: Expected | None, text: Collection[str]) -> Loaded:
    """Type the `text` columns, which came from a format without types, and match `expected` if it is given."""

    def typed(values: pl.Series) -> pl.Series:
        if values.null_count() == len(values):
            return pl.Series(values.name, [None] * len(values))
        if expected and values.name in expected.schema and expected.schema[values.name].dtype == pl.String:
            return values
        for dtype in (pl.Int64, pl.Float64, pl.Date):
            cast = values.str.to_date("%F", strict=False) if dtype == pl.Date else values.cast(dtype, strict=False)
            if cast.null_count() == values.null_count():
                return cast.fill_nan(None) if dtype == pl.Float64 else cast
        return values

    frame = frame.with_columns(typed(frame[name]) for name in text)
    return Loaded(frame, infer_schema(frame, reading.source), reading)
