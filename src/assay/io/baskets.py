"""Reads baskets, one a line or one a list, as all their items in turn and the length of each."""

import re
from collections.abc import Iterable
from itertools import chain
from os import PathLike
from typing import Any, NamedTuple
from unicodedata import normalize

import polars as pl

from assay.core.errors import AssayError, UsageError, warn
from assay.io.decoding import read_utf8

_SEPARATORS = "\t;,|"
"""In the order in which they win a tie: a comma is likelier inside an item than a tab or a semicolon is."""
_QUOTED = r'"(?:[^"]|"")*"'
_QUOTED_FIELD = re.compile(rf'(?<![^{_SEPARATORS}\n])"(?:[^"]|"")*+"(?![^{_SEPARATORS}\r\n])')
_HEADING = re.compile(r"(?i)(?:item|product|article|column)(?:\(?s\)?|[ _]?\d+)")


class Listed(NamedTuple):
    items: pl.Series
    """Text or whole numbers. Null is no item."""
    lengths: pl.Series
    source: str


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
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(delimiter or "", delimiter) or _separator(lines, quoted)
    if len(separator) != 1:
        raise UsageError(f'--delimiter is one character, "tab" or "space", not "{separator}".')
    fields = _split(lines, separator, quoted)
    items = fields.explode().str.strip_chars()
    if quoted:
        text = pl.first().str.strip_suffix(separator).str.strip_chars()
        inside = text.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True).str.strip_chars()
        items = items.to_frame().select(pl.coalesce(inside, text)).to_series()
    present = items != ""
    ends = present.cum_sum().gather(fields.list.len().cum_sum() - 1).cast(pl.Int64)
    items, lengths = items.filter(present), ends - ends.shift(1, fill_value=0)
    lengths = lengths.filter(lengths > 0)
    if header_row is None and len(lengths) > 1 and _is_heading(items[: lengths[0]], items[lengths[0] :]):
        warn(f'{source}: the first line ("{items[0]}"...) was taken as a header. Use --no-header if it is a basket.')
        items, lengths = items[lengths[0] :], lengths[1:]
    return Listed(items, lengths, source)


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

    lists: list[Any] = list(baskets)
    if odd := [kind for kind in set(map(type, lists)) if issubclass(kind, str | bytes) or not hasattr(kind, "__len__")]:
        raise AssayError(f'a basket is a list of items, as in [["tea", "jam"], ["tea"]], not a {odd[0].__name__}.')
    try:  # Items are nearly always text or whole numbers, which Arrow takes in one pass once it is told which.
        in_text = isinstance(next(chain.from_iterable(lists), ""), str)
        nested = pa.array(lists, pa.large_list(pa.string_view()) if in_text else None)
        items, lengths = pl.Series(nested.values), pl.Series(nested.value_lengths())
    except (pa.ArrowException, OverflowError):
        texts = [None if item is None or item != item else str(item) for item in chain.from_iterable(lists)]
        items, lengths = pl.Series(texts, dtype=pl.String), pl.Series(list(map(len, lists)))
    return Listed(items, lengths, "the baskets")
