"""Takes apart a cell that holds its own value and its neighbour's."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

Side = Literal["start", "end"]
MOST_VALUES = 2_000
"""How many of the neighbour's most frequent values are looked for."""
_MOST_WORDS = 4


def taken_apart(cells: pl.Expr, values: Sequence[str], side: Side) -> tuple[pl.Expr, pl.Expr]:
    """The rest of each cell, and the longest of `values` that stands at that side of it, or two gaps.

    >>> rest, slid = taken_apart(pl.lit("Troy, New York"), ["York", "New York"], "end")
    >>> pl.select(rest=rest, slid=slid).row(0)
    ('Troy', 'New York')
    """
    most = min(max((len(value.split()) for value in values), default=1), _MOST_WORDS)
    gap, word = r"[\s,;]", r"[^\s,;]"
    options = []
    for words in range(most, 0, -1):
        piece = f"((?:{word}+{gap}+){{{words - 1}}}{word}+)"
        found = cells.str.extract(f"{word}{gap}+{piece}$" if side == "end" else f"^{piece}{gap}+{word}")
        options.append(pl.when(found.is_in(list(values))).then(found))
    slid = pl.coalesce(options)
    if side == "end":
        return cells.str.strip_suffix(slid).str.strip_chars_end(" \t\r\n,;"), slid
    return cells.str.strip_prefix(slid).str.strip_chars_start(" \t\r\n,;"), slid
