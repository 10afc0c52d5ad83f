"""Values as text, for formats that lack their type and for columns that mix types."""

import json
from datetime import date, time
from typing import Any

import polars as pl


def as_text(values: pl.Series) -> pl.Series:
    """A column as strings that lose nothing: dates in ISO form, lists and records as JSON, bytes in hexadecimal."""
    dtype = values.dtype
    if dtype.is_nested():
        return pl.Series(values.name, [text_of(value) for value in values.to_list()], pl.String)
    if isinstance(dtype, pl.Datetime):
        return values.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    if dtype == pl.Time:
        return values.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return values.dt.to_string("iso")
    return values.bin.encode("hex") if dtype == pl.Binary else values.cast(pl.String)


def text_of(value: Any) -> str | None:
    """One Python value as text.

    >>> [text_of(value) for value in (True, 1.5, date(2024, 1, 31), {"a": [1]}, float("nan"))]
    ['true', '1.5', '2024-01-31', '{"a": [1]}', None]
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=text_of, skipkeys=True)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value != value:
        return None
    return value.hex() if isinstance(value, bytes) else str(value)


def flat(values: pl.Series) -> pl.Series:
    """A column for a format of single values. A list of labels is joined with commas, since people will read it."""
    if values.dtype == pl.List(pl.String):
        return values.list.join(", ")
    return as_text(values) if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration) else values
