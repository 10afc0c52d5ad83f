"""What the rows of each key agree on, and which of the values that disagree can be mended."""

from collections.abc import Collection, Sequence
from typing import Literal

import polars as pl

from assay.algorithms.conflicts import settle
from assay.algorithms.slips import Slip, slip

Mend = Literal["all", "similar", "typos", "none"]


def usual_values(tally: pl.DataFrame, keys: Sequence[str], agreement: float = 0.5) -> pl.DataFrame:
    """The keys in which one value has more than this share of the votes, with `usual`, `support` and `voters`.

    `tally` has the keys, `value` and `votes`.
    """
    agreed = settle(tally, keys).filter(pl.col("votes") > agreement * pl.col("voters"))
    return agreed.rename({"value": "usual", "votes": "support"})


def standings(tally: pl.DataFrame, usual: pl.DataFrame) -> pl.DataFrame:
    """Each `value` with its `rows`, and whether it is `established`: at home under some keys, not a stray in others."""
    rows = tally.lazy().drop_nulls("value").group_by("value").agg(rows=pl.col("votes").sum())
    home = usual.lazy().group_by(value="usual").agg(home=pl.col("support").sum())
    both = rows.join(home, on="value", how="left")
    return both.select("value", "rows", established=2 * pl.col("home").fill_null(0) >= pl.col("rows")).collect()


def disagrees() -> pl.Expr:
    """Whether `value` is not its key's `usual` one. A single row is no evidence against another."""
    return (pl.col("value") != pl.col("usual")) & (pl.col("support") > 1)


def strays(pairs: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Pairs of `value` and `usual`, with whether the value is `seen` in `known` (the standings) and `rare` there."""
    usual_rows = known.select(usual="value", usual_rows="rows")
    both = pairs.join(known, on="value", how="left").join(usual_rows, on="usual", how="left")
    rows = pl.col("rows")
    rare = ~pl.col("established") & ((rows == 1) | (3 * rows <= pl.col("usual_rows")))
    return both.select(*pairs.columns, seen=rows.is_not_null(), rare=rare.fill_null(True))


def slips_of(pairs: pl.DataFrame) -> list[Slip | None]:
    """How each `value` differs from its `usual` one."""
    return [slip(value, usual) for value, usual in pairs.select(pl.col("value", "usual").cast(pl.String)).iter_rows()]


def mendable(
    found: pl.DataFrame, slips: Sequence[Slip | None], mend: Mend, up_to: int, keep: Collection[str]
) -> pl.Series:
    """Which of the `strays` to replace. A value that is new and unlike the usual one may be right, and always stays."""
    alike = pl.Series([how is not None and how.grade <= up_to for how in slips], dtype=pl.Boolean)
    chosen = {"all": alike | found["seen"], "similar": alike, "typos": alike & found["rare"], "none": alike & False}
    return chosen[mend] & ~found["value"].cast(pl.String).is_in(list(keep))
