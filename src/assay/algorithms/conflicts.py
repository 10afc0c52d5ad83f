"""Policies that settle on one value where rows about the same thing disagree."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

Policy = Literal["vote", "priority", "newest", "mean"]


def settle(claims: pl.DataFrame, keys: Sequence[str], by: Policy = "vote") -> pl.DataFrame:
    """One row a key: `value`, the `votes` for it, and the number of `voters`.

    `claims` has the keys and `value`; rows with a gap in either are ignored. It may have `votes`, if a row stands for
    several. For priority and newest it has `standing`, where the highest wins and a gap is lowest. Equal standing is
    settled by vote, and a tied vote takes the smallest value. With mean, what is not a number is voted on.

    >>> claims = pl.DataFrame({"id": [1, 1, 1], "value": [4, 4, 7], "standing": [1, 2, 3]})
    >>> [settle(claims, ["id"], by)["value"].item() for by in ("vote", "newest", "mean")]
    [4, 7, 5.0]
    """
    known = claims.lazy().drop_nulls([*keys, "value"])
    if "votes" not in claims.columns:
        known = known.with_columns(votes=pl.lit(1, pl.Int64))
    value, votes = pl.col("value"), pl.col("votes")
    if by == "mean" and claims["value"].dtype.is_numeric():
        number = value.cast(pl.Float64)
        # Rows that agree keep their value exactly, which a sum of floats would not.
        mean = pl.when(number.min() == number.max()).then(number.min()).otherwise((number * votes).sum() / votes.sum())
        return known.group_by(keys).agg(value=mean, votes=votes.sum(), voters=votes.sum()).collect(engine="in-memory")
    ranks = ["standing"] if by in ("priority", "newest") else []
    tally = known.group_by(*keys, "value").agg(votes.sum(), *(pl.col(name).max() for name in ranks))
    ranked = tally.sort(*ranks, "votes", "value", descending=[*(True for _ in ranks), True, False], nulls_last=True)
    return ranked.group_by(keys).agg(value.first(), votes.first(), voters=votes.sum()).collect(engine="in-memory")


def standing_of(sources: pl.Expr, priority: Sequence[object]) -> pl.Expr:
    """The `standing` of each row's source, given the sources from most to least trusted. Others have none."""
    places = {source: -place for place, source in reversed(list(enumerate(priority)))}
    return sources.replace_strict(places, default=None, return_dtype=pl.Int64)
