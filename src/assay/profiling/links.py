"""A quick look at which columns may determine which, from random pairs of rows that share a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.core.chance import uniform
from assay.core.names import HIDDEN, ROW

MOST_COLUMNS = 100
"""Pairs of columns are looked at only among this many."""
_PAIRS_IN_ALL = 30_000
_KEY = f"{HIDDEN}key"


@dataclass(frozen=True)
class Link:
    """Two rows with the same `key` have the same `column` with chance `agreement`; any two rows, with `chance`."""

    key: str
    column: str
    agreement: float
    chance: float
    pairs: int
    """How many pairs of rows with the same key were compared."""
    coverage: float
    """The share of the sample's rows that repeat an earlier row's key."""

    @property
    def lift(self) -> float:
        """The share of the way from chance to full agreement: Cohen's kappa."""
        return (self.agreement - self.chance) / (1 - self.chance) if self.chance < 1 else 0


def find_links(sample: pl.DataFrame, keys: Sequence[str], columns: Sequence[str], seed: int) -> list[Link]:
    """Each key with each other column. The number of Polars calls grows with the columns, not with their pairs."""
    keys, columns = keys[:MOST_COLUMNS], columns[:MOST_COLUMNS]
    if not keys or not columns or sample.height < 3:
        return []
    # Neighbours in a file agree for many reasons, so the rows are shuffled first.
    rows = sample.select(list(dict.fromkeys([*keys, *columns])))[
        sample.select(uniform(pl.col(ROW), seed + 1).arg_sort())[ROW]
    ]
    partner = (pl.when(pl.col(key).is_not_null()).then(pl.col(HIDDEN).shift().over(key)).alias(key) for key in keys)
    earlier = rows.with_row_index(HIDDEN).select(partner)
    most = min(_PAIRS_IN_ALL // len(keys), 1_000)
    laters = [partners.is_not_null().arg_true().head(most) for partners in earlier]
    one = rows.select(columns)[pl.concat(laters)]
    other = rows.select(columns)[
        pl.concat([earlier[key].gather(later) for key, later in zip(keys, laters, strict=True)])
    ]
    owners = pl.concat(
        [pl.repeat(key, len(later), dtype=pl.String, eager=True) for key, later in zip(keys, laters, strict=True)]
    )
    by_key = pl.DataFrame([a == b for a, b in zip(one, other, strict=True)]).group_by(
        owners.alias(_KEY), maintain_order=True
    )
    agreeing, compared = by_key.sum(), by_key.agg(pl.all().count())
    counts = pl.all().drop_nulls().unique_counts().cast(pl.Float64)
    chances = rows.select(columns).select(((counts**2).sum() / counts.sum() ** 2).fill_nan(1)).row(0)
    return [
        Link(key, column, same / pairs, chance, pairs, 1 - earlier[key].null_count() / rows.height)
        for (key, *sames), (_, *totals) in zip(agreeing.iter_rows(), compared.iter_rows(), strict=True)
        for column, same, pairs, chance in zip(columns, sames, totals, chances, strict=True)
        if pairs and column != key
    ]
