"""Column names: reserved ones, ones that Polars would misread, and ones that collide."""

import re
from collections.abc import Container

import polars as pl

from assay.core.errors import AssayError

HIDDEN = "__assay_"
"""Columns that start with this travel with a table, but are not in its schema or output."""
ROW = f"{HIDDEN}row"
"""The 1-based source row (Int64), which ties every change to its cell."""
RANK = f"{HIDDEN}rank"
"""The column that `Table.ranked` adds."""

# Polars reads "*" and "^...$" as patterns wherever a name is expected, even in methods of a Series. So such a name
# carries this invisible prefix from reading to writing, and code in between may use any name with `pl.col`.
_GUARD = "\u2063"


def guarded(name: str) -> str:
    """The name as it is used inside."""
    return _GUARD + name if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def plain(name: str) -> str:
    """The name as the user wrote it."""
    return name.replace(_GUARD, "")


def guard(frame: pl.DataFrame) -> pl.DataFrame:
    """A user's frame, with names that are safe inside."""
    if reserved := [name for name in frame.columns if name.startswith(HIDDEN)]:
        raise AssayError(f'column "{reserved[0]}": names that start with {HIDDEN} are reserved. Rename it.')
    return _renamed(frame, {name: guarded(name) for name in frame.columns})


def unguard(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame for the user: hidden columns gone, and names as they were written."""
    shown = frame.drop([name for name in frame.columns if name.startswith(HIDDEN)])
    return _renamed(shown, {name: plain(name) for name in shown.columns})


def with_row_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame with `ROW` for the user, with each row's number in the source as its first column, `row`."""
    return unguard(pl.DataFrame([frame[ROW].alias(unique_name("row", frame.columns)), *frame]))


def _renamed(frame: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    changed = {old: new for old, new in names.items() if old != new}
    return frame.rename(changed) if changed else frame


def unique_name(wanted: str, taken: Container[str]) -> str:
    """`wanted`, or the first of `wanted_2`, `wanted_3`, ... that is free.

    >>> unique_name("a", {"a", "a_2"})
    'a_3'
    """
    name, number = guarded(wanted), 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


def loose(name: str) -> str:
    """A key under which names that differ only in case and spacing are equal.

    >>> loose(" Total  Charges") == loose("total_charges")
    True
    """
    return re.sub(r"[\s_]+", "", plain(name)).casefold()
