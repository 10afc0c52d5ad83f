"""Columns that nearly determine others, checked on all rows, and the values that break them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from assay.algorithms.dependency import Mend, disagrees, mendable, slips_of, standings, strays, usual_values
from assay.algorithms.slips import ANY, Slip
from assay.core.table import Table
from assay.core.tallies import key_names, tally
from assay.profiling.links import Link

_KEYS_A_COLUMN = 3
_ROWS_IN_ALL = 900_000
_MOST_STRAYS = 50_000


@dataclass(frozen=True)
class Dependency:
    """How well `keys` determine `column`, among the `rows` that share their key with another."""

    keys: tuple[str, ...]
    column: str
    rows: int
    broken: int
    """Rows that differ from their key's most frequent value."""
    telling: int
    """Rows whose key agrees on something else than the column's mode. Without these the key tells nothing."""
    gaps: int
    """Gaps in keys where at least three rows agree."""
    strays: pl.DataFrame
    """Each `value` that differs from a key's `usual` one, with its `rows`, `seen`, `rare`, and rows that are `lone`."""
    slips: list[Slip | None]

    def mended(self, mend: Mend, up_to: int, keep: Collection[str] = ()) -> pl.DataFrame:
        """The `value` and `usual`, as text, and `rows` that repair_dependency would change."""
        chosen = self.strays.filter(mendable(self.strays, self.slips, mend, up_to, keep))
        return chosen.select(pl.col("value", "usual").cast(pl.String), "rows")

    def holds_without(self, mended: int) -> bool:
        """Whether it is near exact, and far better than guessing the mode, once so many rows are put right."""
        left = self.broken - mended
        return self.telling > 0 and left <= 0.05 * self.rows and left <= 0.5 * self.telling

    def typos(self) -> list[tuple[Slip, str]]:
        """The slips by which rare strays differ from their usual values, if most do: then they are typing errors."""
        usual = self.strays["usual"].cast(pl.String)
        rare = [(how, meant) for how, meant, odd in zip(self.slips, usual, self.strays["rare"], strict=True) if odd]
        alike = [(how, meant) for how, meant in rare if how]
        return alike if len(alike) >= 0.6 * len(rare) else []

    def explained_by_typos(self) -> bool:
        """Whether it has typing errors, and holds without them."""
        return bool(self.typos()) and self.holds_without(sum(self.mended("typos", ANY)["rows"]))

    def typos_fall_anywhere(self) -> bool:
        """Whether the differences are all over the values. Related codes differ in one place, mostly at the end."""
        typos = self.typos()
        from_end = Counter(max(how.place, 2) for how, _ in typos)
        from_start = Counter(len(meant) - how.place for how, meant in typos)
        return len(typos) >= 4 and all(
            len(at) > 2 and max(at.values()) <= 0.65 * len(typos) for at in (from_end, from_start)
        )


def worth_checking(links: Sequence[Link], tidy: Collection[str], rows: int) -> list[Link]:
    """The best few keys of each column. On a large table only the most promising are kept, as each takes a pass.

    Typing errors loosen a dependency, so more is asked of the `tidy` columns, which have none.
    """
    by_column = defaultdict(list)
    for link in links:
        agreement, lift = (0.9, 0.8) if link.column in tidy else (0.7, 0.2)
        if link.agreement >= agreement and link.lift >= lift and link.pairs >= 3:
            by_column[link.column].append(link)
    ranked = []
    for found in by_column.values():
        best = max(link.agreement for link in found)
        close = [link for link in found if link.agreement >= best - 0.1]
        close.sort(key=lambda link: -(link.agreement + 0.1 * link.coverage))
        ranked += [(place, link.agreement == 1, -link.lift, link) for place, link in enumerate(close[:_KEYS_A_COLUMN])]
    ranked.sort(key=lambda entry: entry[:3])
    passes = _ROWS_IN_ALL // max(rows, 1)
    broken, exact = ([link for _, whole, _, link in ranked if whole == wanted] for wanted in (False, True))
    return broken[: min(max(passes, 10), 100)] + exact[: min(passes, 50)]


def established_values(table: Table, keys: Sequence[str], column: str) -> frozenset[str]:
    """The values that mostly occur where several rows of a key agree on them."""
    votes = tally(table, keys, column)
    known = standings(votes, usual_values(votes, key_names(keys)).filter(pl.col("support") > 1))
    return frozenset(known.filter("established")["value"].cast(pl.String).to_list())


def check_dependency(table: Table, keys: Sequence[str], column: str, agreement: float = 0.5) -> Dependency | None:
    """The dependency on all rows; None if there is nothing to mend or fill, or it plainly does not hold."""
    held, votes = key_names(keys), tally(table, keys, column)
    keyed = votes.drop_nulls(held)
    if keyed.height == keyed.n_unique(held):
        return None
    by_key = keyed.drop_nulls().group_by(held).agg(voters=pl.col("votes").sum(), top=pl.col("votes").max())
    rows, agreeing = by_key.filter(pl.col("voters") > 1).select("voters", "top").sum().row(0)
    if not rows or agreeing < 0.75 * rows:
        return None
    usual = usual_values(votes, held, agreement)
    known, joined = standings(votes, usual), keyed.join(usual, on=held)
    lone = pl.col("votes").filter(
        pl.col("votes") <= 0.2 * pl.col("voters"), pl.col("support") >= 0.75 * pl.col("voters")
    )
    pairs = joined.filter(disagrees()).group_by("value", "usual").agg(rows=pl.col("votes").sum(), lone=lone.sum())
    if pairs.height > _MOST_STRAYS:
        return None
    pairs = strays(pairs, known).sort("rows", "value", "usual", descending=[True, False, False])
    shares = usual.filter(pl.col("support") > 1).group_by("usual").agg(pl.col("support").sum())["support"].to_list()
    gaps = joined.filter(pl.col("value").is_null(), pl.col("support") > 2)["votes"].sum()
    telling = sum(shares) - max(shares, default=0)
    return Dependency(tuple(keys), column, rows, rows - agreeing, telling, int(gaps), pairs, slips_of(pairs))
