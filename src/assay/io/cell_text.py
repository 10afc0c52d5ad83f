"""Values as text, for formats that lack their type and for columns that mix types."""

import json
from collections.abc import Sequence
from datetime import date, time
from typing import Any

import polars as pl

from assay.io.shapes import shape_of

TYPE_NAMES = ("text", "boolean", "integer", "float", "date", "time", "timestamp")
"""Files that assay wrote record these, or their positions: only add to the end."""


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


def with_sure_points(text: pl.Series, values: Sequence[Any]) -> pl.Series:
    """The text of mixed values. If most are figures, a stored number gets a zero where its point could group thousands.

    >>> with_sure_points(pl.Series(["1.234", "1.234", "n/a", "0.5"]), [1.234, "1.234", "n/a", 0.5]).to_list()
    ['1.2340', '1.234', 'n/a', '0.5']
    """
    alike = text.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$").arg_true()
    places = [place for place in alike if isinstance(values[place], float)]
    if not places or 2 * sum(type(v) is str and shape_of(v.strip()) == "word" for v in values) > text.count():
        return text
    return text.clone().scatter(places, text.gather(places) + "0")


def flat(values: pl.Series) -> pl.Series:
    """A column for a format of single values. A list of labels is joined with commas, since people will read it."""
    if values.dtype == pl.List(pl.String):
        return values.list.join(", ")
    return as_text(values) if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration) else values


def type_name(dtype: pl.DataType) -> str:
    """The name under which `from_text` restores a type; "text" for the types that it cannot."""
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "float"
    return {pl.Boolean: "boolean", pl.Date: "date", pl.Time: "time", pl.Datetime: "timestamp"}.get(type(dtype), "text")


def from_text(text: pl.Series, name: str) -> pl.Series:
    """The reverse of `as_text`, with null for what does not fit."""
    if name == "boolean":
        return text.replace_strict({"false": False, "true": True}, default=None, return_dtype=pl.Boolean)
    if name == "date":
        return text.str.to_date("%Y-%m-%d", strict=False)
    if name == "time":
        return text.str.to_time("%H:%M:%S%.f", strict=False)
    if name == "timestamp":
        zone = "%#z" if text.str.contains(r"(?:Z|[+-]\d\d:\d\d)$").any() else ""
        unit: Any = "ns" if text.str.contains(r"\.\d{7}").any() else "us"
        return text.str.to_datetime(f"%Y-%m-%dT%H:%M:%S%.f{zone}", time_unit=unit, strict=False)
    return text.cast({"integer": pl.Int64, "float": pl.Float64}.get(name, pl.String), strict=False)
