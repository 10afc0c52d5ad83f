"""Hierarchies between columns, such as country > state > city."""

import math
from collections.abc import Iterator
from itertools import islice

import polars as pl

from assay.core.schema import Schema

_LOOKED_AT = 3_000
_MOST_COLUMNS = 100
_MOST_CHAINS = 20
_CHANCE = 0.01
"""A dependency counts only if unrelated columns would show it less often than this."""


def find_hierarchies(frame: pl.DataFrame, schema: Schema) -> list[list[str]]:
    """Chains of columns, each from coarse to fine, the longest first.

    A column lies above another if it has fewer distinct values, and every value of the other always comes with the
    same one of them. Gaps are ignored. Candidates are found on a few rows, and then confirmed on all.

    >>> from assay.core.kinds import infer_schema
    >>> frame = pl.DataFrame({"city": ["Lyon", "Nice", "Rome", "Pisa"] * 4, "country": ["FR", "FR", "IT", "IT"] * 4})
    >>> find_hierarchies(frame, infer_schema(frame))
    [['country', 'city']]
    """
    names = [
        column.name
        for column in schema
        if column.dtype != pl.Null
        and (column.is_label or column.dtype.is_integer() or column.dtype in (pl.String, pl.Date))
    ][:_MOST_COLUMNS]
    if len(names) < 2:
        return []
    some = frame[names].gather_every(1 + frame.height // _LOOKED_AT).select(pl.all().rank("dense"))
    varied = [column.name for column in some if column.drop_nulls().n_unique() > 1]
    agree = {name: _agreement(some[name]) for name in varied}
    above: dict[str, list[str]] = {}
    for fine in varied:
        candidates = _determined(some, fine, [name for name in varied if name != fine])
        candidates = [coarse for coarse in candidates if _beyond_chance(some, fine, coarse, agree[coarse], len(varied))]
        if candidates and (confirmed := _determined(frame, fine, candidates)):
            above[fine] = confirmed
    linked = [name for name in varied if name in above or any(name in coarser for coarser in above.values())]
    distinct = {name: frame[name].drop_nulls().n_unique() for name in linked}
    # Of columns that name the same things, such as a code and its label, the first stands for all.
    twins = {
        b for at, a in enumerate(linked) for b in linked[at + 1 :] if a in above.get(b, ()) and b in above.get(a, ())
    }
    below = {
        coarse: [f for f in linked if coarse in above.get(f, ()) and distinct[coarse] < distinct[f] and f not in twins]
        for coarse in linked
        if coarse not in twins
    }
    tops = [name for name in below if below[name] and not any(name in finer for finer in below.values())]
    chains = islice((chain for top in tops for chain in _chains(top, below)), 50 * _MOST_CHAINS)
    return sorted(chains, key=len, reverse=True)[:_MOST_CHAINS]


def _determined(frame: pl.DataFrame, fine: str, others: list[str]) -> list[str]:
    """Those of `others` that have one value for each value of `fine`."""
    if not others:
        return []
    rows = frame.lazy().drop_nulls(fine).group_by(fine).agg(pl.col(others).min() == pl.col(others).max())
    return [column.name for column in rows.select(pl.col(others).all()).collect() if column.item()]


def _agreement(codes: pl.Series) -> float:
    """The chance that two rows have the same value."""
    sizes = codes.drop_nulls().unique_counts().cast(pl.Float64)
    return float((sizes * sizes).sum()) / float(sizes.sum()) ** 2


def _beyond_chance(some: pl.DataFrame, fine: str, coarse: str, agreement: float, columns: int) -> bool:
    """Each row that repeats a value of `fine` could have broken the dependency, and agreed instead."""
    rows = some[[fine, coarse]].drop_nulls()
    repeats = rows.height - rows[fine].n_unique()
    return rows[coarse].n_unique() > 1 and repeats * math.log(agreement) < math.log(_CHANCE * min(1, 25 / columns**2))


def _chains(top: str, below: dict[str, list[str]]) -> Iterator[list[str]]:
    nearest = [name for name in below[top] if not any(name in below[other] for other in below[top])]
    if not nearest:
        yield [top]
    for name in nearest:
        for chain in _chains(name, below):
            yield [top, *chain]
