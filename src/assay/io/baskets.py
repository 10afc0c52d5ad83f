"""Reads baskets, one a line or one a list, as all their items in turn and the length of each."""

import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.core.errors import AssayError, UsageError, warn
from assay.io.decoding import read_utf8

_SEPARATORS = "\t;,|"
"""In the order in which they win a tie: a comma is likelier inside an item than a tab or a semicolon is."""
_QUOTED = r'"(?:[^"]|"")*"'
_QUOTED_FIELD = re.compile(rf'(?<![^{_SEPARATORS}\n])"(?:[^"]|"")*+"(?![^{_SEPARATORS}\r\n])')
_BRACKETED = r"^\[(.*)\]$|^\{(.*)\}$"
_HEADING = re.compile(r"(?i)(?:item|product|article|column)(?:\(?s\)?|[ _]?\d+)")
_AT_A_TIME = 2_000
"""So many baskets stay in the processor's cache between the passes over them."""
_REFUSALS = (ValueError, TypeError, OverflowError, KeyError)
"""Python's own errors for items of another kind. The KeyError is from a pandas Series, which Arrow reads by index."""


class Listed(NamedTuple):
    items: pl.Series
    """Text or whole numbers. Null is no item."""
    lengths: pl.Series
    source: str
    places: NDArray[np.int32] | None = None
    """If given, `items` holds each item once, and these are the places there of all items in turn."""


def read_baskets(
    path: str | PathLike[str], delimiter: str | None = None, encoding: str | None = None, header_row: int | None = None
) -> Listed:
    """The baskets of a text file. A line with no item is no basket. A `header_row` of 0 says that there is none."""
    content, source = read_utf8(path, encoding)
    whole, quoted = normalize("NFC", content.decode()), b'"' in content
    if quoted:  # A line break inside quotes ends no basket.
        whole = _QUOTED_FIELD.sub(lambda field: " ".join(field[0].splitlines()), whole)
    lines = pl.Series(whole.split("\n")[header_row or 0 :], dtype=pl.String).str.strip_chars()
    lines = lines.filter(lines != "")
    if len(lines) and (hint := re.fullmatch(r"sep=(.)", lines[0])):
        lines, delimiter = lines[1:], delimiter or hint[1]
    if (inner := _unwrapped(lines, quoted)) is not lines:
        lines, quoted = inner, True
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter or "", delimiter) or _separator(lines, quoted)
    if len(separator) != 1:
        raise UsageError(f'--delimiter is one character, "tab" or "space", not "{separator}".')
    items, lengths = _items(lines, separator, quoted)
    lengths = lengths.filter(lengths > 0)
    if header_row is None and len(lengths) > 1 and _is_heading(items[: lengths[0]], items[lengths[0] :]):
        warn(f'{source}: the first line ("{items[0]}"...) was taken as a header. Use --no-header if it is a basket.')
        items, lengths = items[lengths[0] :], lengths[1:]
    if quoted and _is_keyed(items, lengths):
        raise AssayError(
            f"{source}: each line has a key and then a list of items. "
            "Name those two columns with --basket-column and --item-column, in place of --baskets."
        )
    return Listed(items, lengths, source)


def _unwrapped(lines: pl.Series, quoted: bool) -> pl.Series:
    """The lines without what encloses each whole: the quotes of a table of one column, or the brackets of a list."""

    def all_like(pattern: str) -> bool:  # Nearly every file is dismissed by its last line.
        return len(lines) > 0 and all(part.str.contains(pattern).all() for part in (lines.tail(1), lines))

    if quoted and all_like(rf'^(?:{_QUOTED}|[^",;|\t]*)$') and _hold_lists(lines):
        lines = lines.str.replace(r'^"(.*)"$', "$1").str.replace_all('""', '"', literal=True)
    return _unbracketed(lines) if all_like(_BRACKETED) else lines


def _unbracketed(lists: pl.Series) -> pl.Series:
    """`{a,b}` as R writes a set, and `['a', 'b']` as Python writes a list, without brackets and apostrophes."""
    bare = lists.str.replace(_BRACKETED, "$1$2")
    return bare.str.replace_all(r"(^|, ?)'([^'\"]*)'", '$1"$2"').zip_with(bare != lists, lists)


def _hold_lists(texts: pl.Series) -> bool:
    return bool(2 * texts.str.contains("[,;|]").sum() >= len(texts) > 1)


def _is_keyed(items: pl.Series, lengths: pl.Series) -> bool:
    return bool((lengths == 2).all() and items[::2].is_unique().all()) and _hold_lists(items[1::2])


def split_lists(cells: pl.Series, source: str) -> Listed | None:
    """A basket from each cell of text, if most of them hold several items."""
    if cells.dtype != pl.String or not _hold_lists(cells.drop_nulls()):
        return None
    lines = _unbracketed(cells.fill_null("").str.strip_chars())
    return Listed(*_items(lines, _separator(lines, True), True), source)


def _items(lines: pl.Series, separator: str, quoted: bool) -> tuple[pl.Series, pl.Series]:
    """All items in turn, and how many each line has."""
    fields = _split(lines, separator, quoted)
    items = fields.explode().str.strip_chars()
    if quoted:
        text = pl.first().str.strip_suffix(separator).str.strip_chars()
        inside = text.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True).str.strip_chars()
        items = items.to_frame().select(pl.coalesce(inside, text)).to_series()
    present = items != ""
    ends = present.cum_sum().gather(fields.list.len().cum_sum() - 1).cast(pl.Int64)
    return items.filter(present), ends - ends.shift(1, fill_value=0)


def _separator(lines: pl.Series, quoted: bool) -> str:
    """The mark that the most lines hold outside quotes; a space if there is none."""
    bare = lines.str.replace_all(_QUOTED, "q") if quoted else lines
    found = {mark: int(bare.str.contains(mark, literal=True).sum()) for mark in _SEPARATORS}
    best = max(found, key=found.__getitem__)
    return best if found[best] else " "


def _split(lines: pl.Series, separator: str, quoted: bool) -> pl.Series:
    if separator == " ":
        lines = lines.str.replace_all("\t", " ", literal=True)
    if not quoted:
        return lines.str.split(separator)
    mark = f"\\x{{{ord(separator):x}}}"
    return lines.str.extract_all(f" *{_QUOTED} *(?:{mark}|$)|[^{mark}]*(?:{mark}|$)")


def _is_heading(first: pl.Series, rest: pl.Series) -> bool:
    """Whether a line reads "Item 1, Item 2, ..." and no other line has any of its words."""
    return all(map(_HEADING.fullmatch, first)) and not rest.str.contains(f"^{_HEADING.pattern}$").any()


def listed_baskets(baskets: Iterable[Iterable[Any]]) -> Listed:
    """Baskets that Python holds. An empty one counts."""
    import pyarrow as pa

    lists: list[Any] = baskets if isinstance(baskets, list) else list(baskets)
    parts = []
    with suppress(pa.ArrowException, *_REFUSALS):  # Items are nearly always text, which Arrow takes in one pass.
        for start in range(0, len(lists), _AT_A_TIME):
            parts.append(pa.array(_checked(lists[start : start + _AT_A_TIME]), pa.list_(pa.string())))
        coded = pa.chunked_array([part.values for part in parts]).dictionary_encode("encode").combine_chunks()
        lengths = pl.Series(pa.chunked_array([part.value_lengths() for part in parts]))
        return Listed(pl.Series(coded.dictionary), lengths, "the baskets", coded.indices.to_numpy())
    items: list[Any] = []
    deque(map(items.extend, _checked(lists)), 0)
    return Listed(_as_series(items), pl.Series(list(map(len, lists)), dtype=pl.Int64), "the baskets")


def _checked(lists: list[Any]) -> list[Any]:
    if odd := [kind for kind in set(map(type, lists)) if issubclass(kind, str | bytes) or not hasattr(kind, "__len__")]:
        raise AssayError(f'a basket is a list of items, as in [["tea", "jam"], ["tea"]], not a {odd[0].__name__}.')
    return lists


def _as_series(items: list[Any]) -> pl.Series:
    import pyarrow as pa

    if items and type(items[0]) is int:
        with suppress(*_REFUSALS):  # Arrow is slower, and would cut 2.5 to 2 if it were told the type.
            numbers = pl.Series(items, dtype=pl.Int64)
            if not any(isinstance(items[place], bool | np.bool_) for place in numbers.is_between(0, 1).arg_true()):
                return numbers
    with suppress(pa.ArrowException, *_REFUSALS):
        return pl.Series(pa.array(items))
    return pl.Series([None if _is_gap(item) else str(item) for item in items], dtype=pl.String)


def _is_gap(item: Any) -> bool:
    return item is None or type(item).__name__ == "NAType" or item != item
