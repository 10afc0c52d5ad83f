"""Pairs of labels that are each common, but hardly ever occur together."""

import polars as pl

MOST_LEVELS = 50


def odd_pairs(tally: pl.DataFrame, expected: float, share: float) -> pl.DataFrame:
    """`first`, `second`, their `rows`, and the rows `expected` if the two columns were unrelated; the oddest first.

    `tally` has three columns: the two labels and their count. A pair is odd if at least `expected` rows were to be
    expected, and at most `share` of those occur.
    """
    seen = pl.DataFrame(dict(zip(("first", "second", "rows"), tally, strict=True))).drop_nulls().lazy()
    firsts, seconds = (
        seen.group_by(name).agg(pl.col("rows").sum().alias(f"{name}_rows")).filter(pl.col(f"{name}_rows") >= expected)
        for name in ("first", "second")
    )
    total = tally.drop_nulls().to_series(2).sum() or 1
    pairs = firsts.join(seconds, how="cross").join(seen, on=["first", "second"], how="left")
    pairs = pairs.select(
        "first", "second", pl.col("rows").fill_null(0), expected=pl.col("first_rows") * pl.col("second_rows") / total
    )
    odd = pairs.filter(pl.col("expected") >= expected, pl.col("rows") <= share * pl.col("expected"))
    return odd.sort("expected", "first", "second", descending=[True, False, False]).collect()
