"""A table's columns as small whole numbers: labels by their order, and numbers and dates by their bin."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from assay.algorithms.bins import even_places
from assay.algorithms.lists import Codes
from assay.core.conditions import threshold_between
from assay.core.errors import warn
from assay.core.schema import Column, Schema
from assay.core.wording import listing


@dataclass(frozen=True)
class CodedColumn:
    name: str
    codes: Codes
    """One for each row; -1 for a gap."""
    values: list[Any]
    """The labels or, if it is binned, the cuts. A cut belongs to the bin below it."""
    binned: bool

    @property
    def size(self) -> int:
        """How many codes there are."""
        return len(self.values) + self.binned


def usable(schema: Schema, exclude: Iterable[str]) -> list[Column]:
    """The columns that patterns are made of: no ids, and none of those that the user left out."""
    left_out = {schema.find(name) for name in ([exclude] if isinstance(exclude, str) else exclude)}
    columns = [column for column in schema.features if column.name not in left_out and column.kind != "id"]
    if unfit := [column.name for column in columns if column.kind in ("text", "other")]:
        warn(f"{schema.source}: left out {listing(unfit)}: free text, lists and durations make no patterns.")
    if any(column.role == "weight" for column in schema):
        warn(f"{schema.source}: its row weights are not used here; each row counts once.")
    return [column for column in columns if column.name not in unfit and column.dtype != pl.Null]


def labelled(values: pl.Series) -> CodedColumn:
    """Each distinct value gets a code, in sorted order."""
    labels, codes = encoded(values)
    return CodedColumn(values.name, codes, labels.to_list(), False)


def encoded(values: pl.Series) -> tuple[pl.Series, Codes]:
    """The distinct values, sorted, and the place of each value among them; -1 for a gap."""
    if values.dtype == pl.Null:
        return values.clear(), np.full(len(values), -1, np.int32)
    if values.dtype.is_float():
        values = values.replace(-0.0, 0.0)
    found = values.to_arrow(compat_level=pl.CompatLevel.newest()).dictionary_encode()
    labels = pl.Series(found.dictionary)
    order, places = labels.arg_sort(), np.full(len(labels) + 1, -1, np.int32)
    places[order.to_numpy()] = np.arange(len(labels))
    return labels.gather(order), places.take(found.indices.fill_null(-1).to_numpy())


def binned(values: pl.Series, bins: int) -> CodedColumn:
    """Bins of about equal size. Each cut is as short as it can be without moving a row."""
    if values.dtype.is_float() or values.dtype.is_decimal():
        values = values.cast(pl.Float64)
    ordered = values.drop_nulls().sort()
    counts = ordered.rle().struct.field("len").to_numpy()
    firsts = np.cumsum(counts, dtype=np.int64)[np.array(even_places(counts, bins), np.int64) - 1].tolist()
    numbers, codes = values.to_physical(), pl.zeros(len(values), pl.Int32, eager=True)
    for first in firsts:
        codes += (numbers >= ordered.to_physical().slice(first, 1)).cast(pl.Int32)
    cuts = [threshold_between(ordered[first - 1], ordered[first]) for first in firsts]
    return CodedColumn(values.name, np.where(values.is_null().to_numpy(), -1, codes.fill_null(0)), cuts, True)
