"""Values that a user typed in a recipe, as values of a column."""

from collections.abc import Sequence
from datetime import date, datetime, time

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.notation.booleans import ANSWERS
from assay.core.wording import show

Typed = bool | int | float | str | datetime | date | time
"""The type of a parameter that stands for a cell."""


def try_cell(value: Typed | None, dtype: pl.DataType) -> object:
    """The value as a column of this type would hold it, or None if it cannot. Fractions stay fractions.

    >>> try_cell(10, pl.String()), try_cell("2.5", pl.Int64()), try_cell("x", pl.Int64())
    ('10', 2.5, None)
    """
    if value is None or dtype == pl.Null:
        return value
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if dtype == pl.String:
        return text
    if dtype == pl.Boolean:
        return ANSWERS.get(text.lower())
    try:
        if dtype.is_numeric():
            number = int(value) if isinstance(value, int) else int(text) if text.lstrip("+-").isdigit() else float(text)
            return int(number) if dtype.is_integer() and float(number).is_integer() else number
        if isinstance(dtype, pl.Datetime):
            moment = pl.Series([datetime.fromisoformat(text)])
            zoned = moment.dt.convert_time_zone if moment.item().tzinfo and dtype.time_zone else None
            return (zoned(dtype.time_zone or "") if zoned else moment.dt.replace_time_zone(dtype.time_zone)).item()
        return date.fromisoformat(text) if dtype == pl.Date else time.fromisoformat(text)
    except ValueError:
        return None


def cells(values: Sequence[Typed | None], column: str, dtype: pl.DataType) -> pl.Series:
    """The values as a Series of the column's type, widened to floats if whole numbers cannot hold them."""
    converted = [try_cell(value, dtype) for value in values]
    for value, cell in zip(values, converted, strict=True):
        if cell is None and value is not None:
            holds = str(dtype.base_type()).lower()
            raise AssayError(f'{show(value)} is not a value of column "{plain(column)}", which holds {holds} values.')
    if dtype.is_numeric():
        whole = dtype.is_integer() and not any(isinstance(cell, float) for cell in converted)
        dtype = pl.Int64() if whole else pl.Float64()
    return pl.Series(column, converted, None if dtype == pl.Null else dtype, strict=False)
