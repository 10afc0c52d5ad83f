"""Dates that are read by a strftime pattern which the user gave."""

import re
from typing import Literal

import polars as pl

from assay.core.notation.conventions import DateOrder
from assay.core.notation.dates import ORDERS


def format_order(format: str) -> DateOrder | None:
    """
    >>> format_order("%m/%d/%Y %H:%M"), format_order("%d %b %Y")
    ('mdy', None)
    """
    letters = "".join(re.findall("%[-_0]?([demYy])", format.replace("%D", "%m%d%y"))).lower().replace("e", "d")
    return next((order for order in ORDERS if order == letters), None)


def format_dtype(format: str) -> pl.DataType:
    if not re.search("%[-_0]?[YyFDsc+]", format):
        return pl.Time()
    if not re.search("%[-_0]?[HIklRTXrsc+]", format):
        return pl.Date()
    return pl.Datetime("us", "UTC" if re.search("%[:#]*z|%[+]", format) else None)


def format_precision(format: str) -> Literal["year", "month"] | None:
    if format_dtype(format) != pl.Date or re.search("%[-_0]?[dejFDuwaA]", format):
        return None
    return "month" if re.search("%[-_0]?[mbBh]", format) else "year"


def by_format(text: pl.Series, format: str, last_year: int) -> pl.Series:
    """The dates or times that fit the pattern; missing elsewhere."""
    dtype = format_dtype(format)
    values = text.str.strip_chars().str.strptime(dtype, format, strict=False)  # type: ignore[arg-type]
    if dtype == pl.Time:
        return values
    year = values.dt.year()
    if re.search("%[-_0]?[yD]", format):  # Polars has its own window, 1969 to 2068.
        return values.dt.offset_by((last_year - (last_year - year) % 100 - year).cast(pl.String) + "y")
    return values.set((year < 1000).fill_null(False), None)  # %Y also takes 21.
