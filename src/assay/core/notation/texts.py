"""Columns as text, and working on each distinct text once."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

EXACT = 2**53
"""A float holds every whole number below this."""
NARROW = {0xFEE0 + ord(char): char for char in "0123456789.,+-/:%$()"} | {0xA0: " ", 0x202F: " "}
_LOOKED_AT = 4_000


def as_text(values: pl.Series) -> pl.Series:
    """Typed values as a file would hold them.

    >>> as_text(pl.Series([10.0, 2.5, None])).to_list()
    ['10', '2.5', None]
    """
    if values.dtype.is_float():
        return values.cast(pl.String).str.strip_suffix(".0")
    if values.dtype == pl.Datetime:
        return values.dt.to_string("%F %T%.f" + ("%:z" if getattr(values.dtype, "time_zone", None) else ""))
    return values.dt.to_string("%T%.f") if values.dtype == pl.Time else values.cast(pl.String)


def narrowed(text: pl.Series) -> pl.Series:
    """With the full-width digits and signs of East Asian keyboards, and unbreakable spaces, in their ASCII forms."""
    return text if is_ascii(text) else text.str.replace_many(list(map(chr, NARROW)), list(NARROW.values()))


def is_ascii(text: pl.Series) -> bool:
    return text.str.len_bytes().sum() == text.str.len_chars().sum()


def tally(values: pl.Series) -> pl.DataFrame:
    """`value`, as text, and `count`: what `Table.counts` gives, in no order."""
    counted = values.drop_nulls().rename("value").value_counts()
    return counted.with_columns(as_text(counted["value"]), pl.col("count").cast(pl.Int64))


def coded(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct texts, and the place of each cell among them."""
    categories = pl.Categories.random()
    places = text.cast(pl.Categorical(categories))
    return categories.to_series(), places.to_physical()


def per_distinct(text: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`parse(text)`, worked out once for each distinct value, unless hardly any repeats."""
    if len(text) <= _LOOKED_AT or text.sample(_LOOKED_AT, seed=0).n_unique() > 0.99 * _LOOKED_AT:
        return parse(text).alias(text.name)
    distinct, places = coded(text)
    return parse(distinct).gather(places).alias(text.name)


def described(text: pl.Series, describe: Callable[[str], Sequence[Any] | None], fields: pl.Schema) -> pl.DataFrame:
    """A row of `fields` for each cell, from a Python function that sees each distinct text once."""
    distinct, places = coded(text)
    nothing = (None,) * len(fields)
    rows = pl.DataFrame([describe(value) or nothing for value in distinct.to_list()], fields, orient="row")
    return pl.DataFrame([column.gather(places) for column in rows])
