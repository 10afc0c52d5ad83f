"""What holds across columns: correlations, repeated rows, where the gaps lie, and what gives the target away."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import polars as pl

from assay.core.chance import scrambled
from assay.core.names import HIDDEN, ROW
from assay.core.schema import Column
from assay.core.table import Table
from assay.profiling.hierarchies import find_hierarchies

MOST_CORRELATED = 200
"""Correlations are taken among the first this many numeric columns."""
_KEY = f"{HIDDEN}key"


@dataclass(frozen=True)
class Correlations:
    names: list[str]
    matrix: list[list[float]]

    def strongest(self, least: float) -> list[tuple[str, str, float]]:
        """The pairs whose correlation is at least this large, in either direction; the strongest first."""
        pairs = [
            (self.names[j], self.names[i], r)
            for i, row in enumerate(self.matrix)
            for j, r in enumerate(row[:i])
            if abs(r) >= least
        ]
        return sorted(pairs, key=lambda pair: -abs(pair[2]))


@dataclass(frozen=True)
class GapMap:
    """For each column with gaps, the share of them in each band of rows. A band is named after its first row."""

    names: list[str]
    bands: list[int]
    shares: list[list[float]]
    rows: int = 0
    """How many rows were looked at."""


def correlations(table: Table) -> Correlations:
    """Pearson's r between the numeric columns that vary, the target first."""
    columns = sorted((c for c in table.schema if c.is_number and c.kind != "id"), key=lambda c: c.role != "target")
    names = [column.name for column in columns[:MOST_CORRELATED]]
    if len(names) < 2 or table.height < 3:
        return Correlations([], [])
    matrix = table.correlation(names)
    varied = [place for place in range(len(names)) if not math.isnan(matrix[place, place])]
    return Correlations([names[place] for place in varied], matrix[varied][:, varied].tolist())


def repeated_rows(table: Table) -> int:
    """How many rows repeat an earlier one in every column. Rows are compared by a 64-bit hash."""
    if table.height < 2 or not (names := [c.name for c in table.schema if c.dtype != pl.Null]):
        return 0
    # Hashing a struct of the columns takes three times as long. The weights tell (x, y) from (y, x).
    hashes = (pl.col(name).hash(place) * pl.lit(2 * place + 1, pl.UInt64) for place, name in enumerate(names))
    return table.height - table.derive({_KEY: pl.sum_horizontal(hashes)}).distinct([_KEY])[_KEY]


def confirmed_hierarchies(table: Table) -> list[list[str]]:
    """Hierarchies found in a sample, in which every value has one parent on all rows too."""

    def nests(coarse: str, fine: str) -> bool:
        return bool(table.groups([coarse, fine]).drop_nulls()[fine].is_unique().all())

    rows = table.sample(20_000, [column.name for column in table.schema if column.is_label])
    found = find_hierarchies(rows.drop(ROW), table.schema.only(rows.drop(ROW).columns))
    return [names for names in found if rows.height == table.height or all(starmap(nests, pairwise(names)))]


def gap_map(table: Table, most: int = 40, bands: int = 80) -> GapMap:
    """Where the gaps lie, for the `most` columns with the most gaps; from a sample if the table is large."""
    gaps = table.missing(table.schema.names)
    worst = set(sorted((name for name in gaps if gaps[name]), key=lambda name: -gaps[name])[:most])
    if not (names := [name for name in gaps if name in worst]):
        return GapMap([], [], [])
    rows = table.sample(40_000, names)
    band = (pl.int_range(pl.len()) * bands // pl.len()).alias(_KEY)
    shares = rows.group_by(band).agg(pl.col(ROW).min(), pl.col(names).is_null().mean()).sort(_KEY)
    return GapMap(names, shares[ROW].to_list(), [shares[name].to_list() for name in names], rows.height)


def predictiveness(rows: pl.DataFrame, features: Sequence[str], target: Column) -> dict[str, float]:
    """How well each feature alone tells the target: 0 for chance, and 1 if it gives it away.

    Rows are sorted by the feature, and each is compared with its neighbour, as in Chatterjee's coefficient (2021).
    That suits labels and numbers alike, counts a gap as a value, and is not fooled by a feature of many levels.
    """
    # Shuffled, so that ties do not inherit the order of a file that is sorted by its target.
    rows = rows.drop_nulls(target.name) if rows[target.name].has_nulls() else rows
    rows = rows[rows.select(scrambled(pl.col(ROW), 0).arg_sort()).to_series()]
    truth = rows[target.name].rank("dense" if target.is_label else "average").cast(pl.Float64)
    if not features or truth.n_unique() < 2:
        return {}
    sizes = truth.unique_counts().cast(pl.Float64)
    if target.is_label:
        if len(truth) - float(sizes.max()) < 10:  # type: ignore[arg-type]
            return {}
        chance = 1 - float((sizes**2).sum()) / len(truth) ** 2
    else:
        chance = 2 * float(truth.var())  # type: ignore[arg-type]

    def disagreement(name: str) -> pl.Expr:
        step = pl.col(_KEY).gather(pl.col(name).arg_sort()).diff()
        return ((step != 0) if target.is_label else step**2).mean().alias(name)

    found = rows.with_columns(truth.alias(_KEY)).select(map(disagreement, features)).row(0, named=True)
    # Even a perfect feature changes class once between each class and the next.
    unavoidable = (len(sizes) - 1) / (len(truth) - 1) if target.is_label and len(sizes) < len(truth) / 5 else 0
    return {name: min(1, max(0, 1 - (value - unavoidable) / chance)) for name, value in found.items()}
