"""Counts of a column's values by key, under fixed names, so that code which reads them meets no user's name."""

from collections.abc import Sequence

import polars as pl

from assay.core.table import ROWS, Table


def key_names(keys: Sequence[str]) -> list[str]:
    """What these key columns are called in a tally."""
    return [f"key_{place}" for place in range(len(keys))]


def tally(table: Table, keys: Sequence[str], column: str) -> pl.DataFrame:
    """The keys, `value`, and the rows that have them as `votes`. A gap is a value too."""
    groups = table.groups([*keys, column]).select(*keys, column, ROWS)
    return pl.DataFrame(dict(zip([*key_names(keys), "value", "votes"], groups, strict=True)))


def stacked(tallies: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """The tallies of columns of text as one frame of `column`, `value` and `count`, which one query can work on."""
    if not tallies:
        return pl.DataFrame(schema={"column": pl.String, "value": pl.String, "count": pl.Int64})
    heights = pl.Series([tally.height for tally in tallies.values()])
    owners = pl.select(column=pl.lit(pl.Series(list(tallies))).repeat_by(heights).explode(empty_as_null=False))
    return owners.hstack(pl.concat(tallies.values()))
