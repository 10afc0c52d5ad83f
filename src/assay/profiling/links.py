"""A quick look at which columns may determine which, from random pairs of rows that share a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.core.chance import uniform
from assay.core.names import HIDDEN, ROW

MOST_COLUMNS = 100
"""Pairs of columns are looked at only among this many."""
_PAIRS_IN_ALL = 30_000
_ROWS_FOR_CHANCE = 4_000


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
    """From 0 to 1, how readily rows that repeat an earlier row's key are found."""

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
    order = sample.select(uniform(pl.col(ROW), seed + 1).arg_sort()).to_series()
    most = min(_PAIRS_IN_ALL // len(keys), 1_000)
    # A few rows give enough pairs, unless the key seldom repeats.
    paired = _paired(sample.select(keys), order.head(3 * most))
    if len(order) > 3 * most and (sparse := [key for key in keys if paired[key].height < most]):
        paired |= _paired(sample.select(sparse), order)
    pairs = pl.concat(found.head(most) for found in paired.values())
    one, other = (sample.select(columns)[pairs[side]] for side in ("one", "other"))
    equal = pl.DataFrame([a == b for a, b in zip(one, other, strict=True)])
    by_key = equal.group_by(pairs["key"].alias(HIDDEN), maintain_order=True)
    agreeing, compared = by_key.sum(), by_key.agg(pl.all().count())
    counts = pl.all().drop_nulls().unique_counts().cast(pl.Float64)
    chance = ((counts**2).sum() / counts.sum() ** 2).fill_nan(1)
    chances = sample.select(columns)[order.head(_ROWS_FOR_CHANCE)].select(chance).row(0)
    return [
        Link(key, column, same / total, chance, total, min(paired[key].height / min(3 * most, len(order)), 1))
        for (key, *sames), (_, *totals) in zip(agreeing.iter_rows(), compared.iter_rows(), strict=True)
        for column, same, total, chance in zip(columns, sames, totals, chances, strict=True)
        if total and column != key
    ]


def _paired(keys: pl.DataFrame, order: pl.Series) -> dict[str, pl.DataFrame]:
    """For each `key`, places of rows: `one`, and the `other` with the same value that comes before it in `order`."""
    previous = (pl.when(pl.col(k).is_not_null()).then(pl.col(HIDDEN).shift().over(k)).alias(k) for k in keys.columns)
    paired = {}
    for others in keys[order].with_columns(order.alias(HIDDEN)).select(previous):
        pairs = {"one": order.filter(others.is_not_null()), "other": others.drop_nulls()}
        paired[others.name] = pl.DataFrame(pairs).with_columns(key=pl.lit(others.name))
    return paired
