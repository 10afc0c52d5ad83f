"""Reads baskets from whichever form the user has them in."""

from collections.abc import Collection, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.api.inputs import parsed, read_table
from assay.core.errors import AssayError, UsageError, warn
from assay.core.schema import Schema
from assay.io import Data, Loaded, Reading, ReadKeywords
from assay.io.baskets import listed_baskets, read_baskets
from assay.io.sources import TABLE_SUFFIXES, suffix_of
from assay.mining.baskets import Baskets, from_cells, from_lists, from_long, from_table
from assay.mining.budget import check_range
from assay.mining.coded_columns import usable

_NOT_TEXT = TABLE_SUFFIXES - {".csv", ".tsv", ".tab", ".psv"}


class BasketKeywords(ReadKeywords, total=False):
    """The keywords that say what the baskets are."""

    baskets: bool
    basket_column: str | None
    item_column: str | None
    bins: int | None
    exclude: Collection[str]
    absent: Collection[Any]
    seed: int


class Source(NamedTuple):
    baskets: Baskets
    loaded: Loaded
    basket_of_row: NDArray[Any] | None = None
    """Of each row of `loaded`, if the baskets came from a table; -1 for none."""


def read_source(
    data: Data,
    *,
    baskets: bool = False,
    basket_column: str | None = None,
    item_column: str | None = None,
    bins: int | None = None,
    exclude: Collection[str] = (),
    absent: Collection[Any] = (),
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Source:
    check_range("bins", bins, 2, 1000)
    data = list(data) if isinstance(data, Iterator) else data
    if (basket_column is None) != (item_column is None) or (baskets and item_column):
        raise UsageError("give --baskets for a basket a line, or --basket-column with --item-column for an item a row.")
    if (baskets or item_column or _is_lists(data)) and (bins or exclude or absent):
        raise UsageError("--bins, --exclude and --absent are for ordinary tables, whose items are column=value.")
    if basket_column is not None and item_column is not None:
        loaded = read_table(data, read)
        keys, items = (loaded.frame[loaded.schema.find(name)] for name in (basket_column, item_column))
        found, basket_of_row = from_long(keys, items, loaded.reading.source)
        source = Source(found, loaded, basket_of_row)
    elif baskets or _is_lists(data):
        source = _read_lists(data, read)
    else:
        frame, schema = parsed(loaded := read_table(data, read), seed=seed)
        if not absent and (hint := _other_form(frame)):
            warn(f"{loaded.reading.source}: {hint}")
        nothing = [absent] if isinstance(absent, str) else absent
        found = from_table(frame, usable(schema, exclude), bins, nothing, loaded.reading.source)
        source = Source(found, loaded, np.arange(frame.height))
    if not len(source.baskets.names):
        raise AssayError(f"{source.baskets.source}: there are no items in it.")
    return source


def _other_form(frame: pl.DataFrame) -> str | None:
    """Advice for a table that looks like baskets, so that `column=value` is hardly what the user wants."""
    top = frame.head(200)
    if top.width > 2 and all(cells.dtype.is_integer() and cells.is_in([0, 1]).all() for cells in top):
        return "every cell is 0 or 1, and each 0 is an item too. To count only what is present, give --absent 0."
    if top.width < 2 or top.height < 3 or set(top.dtypes) != {pl.String}:
        return None
    rows = [[cell for cell in row if cell is not None] for row in top.rows()]
    packed = all(
        list(row[: len(own)]) == own == list(dict.fromkeys(own)) for row, own in zip(top.rows(), rows, strict=True)
    )
    if packed and len(set(map(len, rows))) > 1 and set(top[:, 0].drop_nulls()) & set(top[:, 1].drop_nulls()):
        return "it was read as a table, with items column=value. If each line is a basket, give --baskets."
    return None


def _is_lists(data: Data) -> bool:
    """Whether the data is baskets in memory, and not a table's records."""
    if isinstance(data, list | tuple):
        return not (data and isinstance(data[0], Mapping))
    return type(data).__name__ == "Series"


def _read_lists(data: Data, read: ReadKeywords) -> Source:
    in_file = isinstance(data, str | PathLike) and "://" not in str(data)
    if in_file and suffix_of(Path(data)) not in _NOT_TEXT:
        header_row = 0 if read.get("no_header") else read.get("header_row")
        listed = read_baskets(data, read.get("delimiter"), read.get("encoding"), header_row)
    elif _is_lists(data) and not isinstance(data, pl.Series):
        listed = listed_baskets(data)
    else:
        in_sheet = in_file and suffix_of(Path(data)).startswith((".xls", ".ods")) and not read.get("header_row")
        loaded = read_table(data, read | {"no_header": True} if in_sheet else read)
        if in_sheet and loaded.skipped:
            raise AssayError(
                f"{loaded.reading.source}: row {loaded.skipped[0][0]} could be a basket or a title. "
                "Save the sheet as CSV, where every line is a basket."
            )
        return Source(from_cells(loaded.frame, loaded.reading.source), loaded, np.arange(loaded.frame.height))
    return Source(
        from_lists(listed, exact=not in_file), Loaded(pl.DataFrame(), Schema([]), Reading(listed.source, "baskets"))
    )
