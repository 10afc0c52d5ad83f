"""Baskets as codes, made from lists, long tables and ordinary tables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from assay.algorithms.lists import Codes, Lists
from assay.algorithms.threads import in_parallel
from assay.core.conditions import value_text
from assay.core.errors import AssayError, did_you_mean, warn
from assay.core.names import loose, plain
from assay.core.notation.tidying import usual_spellings
from assay.core.schema import Column
from assay.core.wording import count, listing, show
from assay.io.baskets import Listed, split_lists
from assay.mining.coded_columns import CodedColumn, binned, encoded, labelled

_BINS = 4
_ITEMS_PER_PART = 1 << 17
_FEW_WHOLE_NUMBERS = 10


@dataclass(frozen=True)
class Baskets:
    names: pl.Series
    """The items, sorted. An item's code is its place here."""
    lists: Lists
    """The codes in each basket, once each."""
    source: str
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The items of each column, if they came from an ordinary table."""

    def named(self, lists: Lists, name: str) -> pl.Series:
        """Lists of codes as a column of lists of items."""
        import pyarrow as pa

        # In Arrow, a name is a number or a view of its text, of fixed size. NumPy gathers those on all cores, and into
        # huge pages, which spares a large result most of its page faults.
        names = self.names.to_arrow(compat_level=pl.CompatLevel.newest())
        _, fixed, *texts = names.buffers()
        size = 16 if self.names.dtype == pl.String else names.type.byte_width
        known = np.frombuffer(fixed, f"V{size}", len(names), names.offset * size)
        taken = np.empty(len(lists.items), known.dtype)
        parts = [slice(start, start + _ITEMS_PER_PART) for start in range(0, len(taken), _ITEMS_PER_PART)]
        list(in_parallel(lambda part: known.take(lists.items[part], out=taken[part], mode="clip"), parts))
        items = pa.Array.from_buffers(names.type, len(taken), [None, pa.py_buffer(taken), *texts])
        return pl.Series(pl.from_arrow(pa.LargeListArray.from_arrays(lists.offsets, items))).alias(name)

    def find(self, typed: object) -> list[int]:
        """The item that a user means, whatever its case and spacing, or else all the items of that column."""
        names, text = self.names.cast(pl.String).to_list(), str(typed)
        if text in names:
            return [names.index(text)]
        of_column = {item for name, items in self.columns.items() if loose(name) == loose(text) for item in items}
        alike = [code for code, name in enumerate(names) if loose(name) == loose(text)]
        if len(alike) > 1:
            raise AssayError(f"{show(text)} could be {listing(names[code] for code in alike)}. Spell it exactly.")
        if found := alike or [code for code, name in enumerate(names) if name in of_column]:
            return found
        beside = [name for name in names if "=" in name and loose(name.split("=")[0]) == loose(text.split("=")[0])]
        hint = f" Its column has {listing(beside, 6)}." if beside else did_you_mean(text, [*names, *self.columns])
        raise AssayError(f"the item {show(text)} is not in {self.source}.{hint}")


def from_lists(listed: Listed, *, exact: bool = False) -> Baskets:
    """Unless `exact`, words that differ only in case are one item."""
    names, codes = encoded(_as_items(listed.items))
    if not exact and names.dtype == pl.String:
        names, codes = _cases_merged(names, codes, listed.source)
    places = np.arange(len(codes), dtype=np.int32) if listed.places is None else listed.places
    return Baskets(names, Lists.of(listed.lengths.to_numpy(), places).recoded(codes), listed.source)


def _cases_merged(names: pl.Series, codes: Codes, source: str) -> tuple[pl.Series, Codes]:
    """Each word under its commonest spelling. In codes such as `a`, `Aa` or `x7Kq`, case may count."""
    keys = names.str.to_lowercase()
    merging = keys.is_duplicated() & keys.str.contains(r"(?:^|\s)\p{L}{3,}(?:\s|$)")
    if not merging.any():
        return names, codes
    tally = pl.DataFrame({"value": names, "count": np.bincount(codes + 1, minlength=len(names) + 1)[1:]})
    usual = usual_spellings(tally.filter(merging))
    spelt = keys.replace(usual["key"], usual["value"]).zip_with(merging, names)
    warn(f"{source}: counted as other spellings of an item: {listing(names.filter(names != spelt))}.")
    names, places = encoded(spelt)
    return names, np.append(places, np.int32(-1))[codes]


def _as_items(values: pl.Series) -> pl.Series:
    """Whole numbers stay numbers, and all else is text."""
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise AssayError(f"an item is text or a number, not {show(values.drop_nulls().first())}.")
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values if values.dtype.is_integer() else values.cast(pl.String)


def _trimmed(values: pl.Series) -> pl.Series:
    return values.str.strip_chars().replace("", None) if values.dtype == pl.String else values


def from_long(keys: pl.Series, items: pl.Series, source: str) -> tuple[Baskets, Codes]:
    """Baskets from a row for each item, and the number of each row's basket. A row with no basket is left out.

    If no basket has a second row, a cell may list all of its items.
    """
    labels, numbers = encoded(_trimmed(_as_items(keys)))
    if homeless := int((numbers < 0).sum()):
        warn(f'{source}: left out {count(homeless, "row")} with nothing in column "{plain(keys.name)}".')
    order = pl.Series(numbers).arg_sort()[homeless:]
    if len(labels) == len(order) and (listed := split_lists(items.gather(order), source)):
        return from_lists(listed), numbers
    lengths = pl.Series(np.bincount(numbers + 1, minlength=len(labels) + 1)[1:])
    return from_lists(Listed(_trimmed(items.gather(order)), lengths, source)), numbers


def from_cells(frame: pl.DataFrame, source: str) -> Baskets:
    """A basket from each row, whose cells are items or lists of them."""
    cells = [c.cast(pl.List(c.dtype.inner)) if isinstance(c.dtype, pl.List | pl.Array) else _as_items(c) for c in frame]
    rows = pl.select(
        pl.concat_list(cell.fill_null([]) if cell.dtype == pl.List else cell for cell in cells)
    ).to_series()
    lengths = rows.list.len()
    return from_lists(Listed(_trimmed(rows.filter(lengths > 0).explode()), lengths, source))


def from_table(
    frame: pl.DataFrame, columns: Iterable[Column], bins: int | None, absent: Collection[object], source: str
) -> Baskets:
    """A basket from each row, of `column=value` items. A gap is no item, nor is a value that is `absent`."""
    coded = [_coded(frame[column.name], column, bins) for column in columns]
    texts = {plain(column.name): _value_texts(column) for column in coded}
    nothing = {value_text(value).casefold() for value in absent}
    items = {
        name: [None if text.casefold() in nothing else f"{name}={text}" for text in own] for name, own in texts.items()
    }
    # Each column's items follow a null, which its gaps point to.
    names, codes = encoded(pl.Series([item for own in items.values() for item in (None, *own)], dtype=pl.String))
    cells, start = np.empty((len(coded), frame.height), np.int32), 1
    for line, column in zip(cells, coded, strict=True):
        np.add(column.codes, start, out=line)
        start += column.size + 1
    lists = Lists.of(np.full(frame.height, len(coded)), cells.T.ravel()).recoded(codes)
    return Baskets(names, lists, source, {name: list(filter(None, own)) for name, own in items.items()})


def _coded(values: pl.Series, column: Column, bins: int | None) -> CodedColumn:
    few = bins or (_FEW_WHOLE_NUMBERS if values.dtype.is_integer() else _BINS)
    return (
        labelled(values) if column.is_label or values.drop_nulls().n_unique() <= few else binned(values, bins or _BINS)
    )


def _value_texts(column: CodedColumn) -> list[str]:
    texts = [value if isinstance(value, str) else value_text(value) for value in column.values]
    if not column.binned:
        return texts
    return [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(["-inf", *texts, "inf"])]
