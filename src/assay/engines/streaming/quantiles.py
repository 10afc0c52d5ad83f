"""Exact quantiles in bounded memory, by the idea of Floyd and Rivest (1975).

A sample brackets each quantile. One pass counts the values below the bracket and tallies those inside it. If the
bracket misses, which a sample almost never does, it is opened wide and the pass is repeated.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import polars as pl

_SIGMAS = 5


def exact_quantiles(
    parts: Callable[[], Iterable[pl.Series]], sample: pl.Series, shares: Sequence[float], sigmas: float = _SIGMAS
) -> list[float]:
    """`parts()` gives the finite values of a column, and `sample` some of them at random."""
    ordered = sample.sort()
    brackets = [_bracket(ordered, share, sigmas) for share in shares]
    total, below, tallies = 0, [0] * len(shares), [list[pl.DataFrame]() for _ in shares]
    for values in parts():
        total += len(values)
        for place, (low, high) in enumerate(brackets):
            under = values < low
            below[place] += int(under.sum())
            tallies[place].append(values.filter(~under & (values <= high)).rename("value").value_counts())
    if not total:
        return []
    found = [_pick(share * (total - 1), below[place], tallies[place]) for place, share in enumerate(shares)]
    if None in found:
        return exact_quantiles(parts, sample, shares, sigmas * 10)
    return [value for value in found if value is not None]


def _bracket(ordered: pl.Series, share: float, sigmas: float) -> tuple[float, float]:
    size = len(ordered)
    reach = sigmas * (math.sqrt(size * share * (1 - share)) + 1)
    first, last = math.floor(share * size - reach), math.ceil(share * size + reach)
    return (ordered[first] if first >= 0 else -math.inf), (ordered[last] if last < size else math.inf)


def _pick(position: float, below: int, tallies: list[pl.DataFrame]) -> float | None:
    inside = pl.concat(tallies).sort("value")
    ends = inside["count"].cast(pl.Int64).cum_sum() + below
    ranks = [math.floor(position), math.ceil(position)]
    if inside.is_empty() or ranks[0] < below or ranks[1] >= ends[-1]:
        return None
    low, high = inside["value"].gather(ends.search_sorted(pl.Series(ranks), "right"))
    return float(low + (high - low) * (position - ranks[0]))
