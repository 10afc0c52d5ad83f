"""The texts that stand for a missing value."""

import polars as pl

_SPREADSHEET_ERRORS = "#N/A #NA #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #GETTING_DATA"
ANYWHERE = frozenset(["", "?", "NULL", "null", "N/A", "n/a", "N/a", "NaN", "<NA>", "\\N", *_SPREADSHEET_ERRORS.split()])
"""Missing in any column. Case counts: Null and Nan are names."""
DOUBTFUL = frozenset(
    ["na", "n.a.", "n.a", "nan", "none", "null", "nil", "-", "--", "---", "–", "—", "unknown", "missing"]
)
"""In lower case. Missing among numbers and dates, but among labels they may be labels."""
_AMONG_NUMBERS = DOUBTFUL.union(
    [".", "..", "...", "…", "??", "???", "nat", "-nan", "n.d.", "n/d", "(null)", "(blank)", "empty", "undefined"],
    ["not available", "not applicable", "no data"],
    (marker.lower() for marker in ANYWHERE),
)


def is_marker(text: str) -> bool:
    """Whether the text is missing among numbers and dates.

    >>> is_marker(" NA"), is_marker("0")
    (True, False)
    """
    return text.strip().lower() in _AMONG_NUMBERS


def always_missing(text: pl.Expr) -> pl.Expr:
    """Whether each text is missing in any column, spaces around it aside."""
    return text.str.strip_chars().is_in(list(ANYWHERE))


def marks_missing(text: pl.Expr) -> pl.Expr:
    """`is_marker` for a column."""
    return text.str.strip_chars().str.to_lowercase().is_in(list(_AMONG_NUMBERS))


def without_markers(counts: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """A tally of text without what is missing among numbers and dates, and the count of each such marker."""
    marked = counts.select(marks_missing(pl.col("value"))).to_series()
    return counts.filter(~marked), dict(counts.filter(marked).select("value", "count").iter_rows())
