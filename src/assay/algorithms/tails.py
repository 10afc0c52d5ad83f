"""How likely a random set of rows is to do as well as a subgroup did. Chances are natural logarithms."""

from collections.abc import Sequence
from math import lgamma, log

import numpy as np
from numpy.typing import NDArray

_LEVELS = 1024


def _log_ways(among: int, taken: int) -> float:
    return lgamma(among + 1) - lgamma(taken + 1) - lgamma(among - taken + 1)


def fisher_tail(hits: int, size: int, positives: int, rows: int) -> float:
    """Of at least `hits` positives among `size` rows: Fisher's exact test, one-sided.

    >>> round(float(np.exp(fisher_tail(4, 4, 4, 8))) * 70, 9)
    1.0
    """
    first = _log_ways(positives, hits) + _log_ways(rows - positives, size - hits) - _log_ways(rows, size)
    more = np.arange(hits, min(size, positives), dtype=np.float64)
    ratios = (positives - more) * (size - more) / ((more + 1) * (rows - positives - size + more + 1))
    return first + float(np.logaddexp.reduce(np.cumsum(np.log(ratios)), initial=0.0))


def sum_tails(centred: NDArray[np.float64], sums: Sequence[float], sizes: Sequence[int]) -> list[float]:
    """Upper bounds, for values that sum to 0, of a sum of at least `sums[i]` over `sizes[i]` rows.

    These are Chernoff bounds on the values' own distribution, which hold without replacement too (Hoeffding, 1963).
    A normal approximation would call each subgroup that holds an outlier significant.
    """
    spread, low = float(centred.std()), float(centred.min())
    step = (float(centred.max()) - low) / _LEVELS
    # Sharing each value between the two levels around it keeps the mean, and can only raise the bound.
    part, level = np.modf((centred - low) / step)
    under = level.astype(np.int64)
    shares = (np.bincount(under, 1 - part, _LEVELS + 2) + np.bincount(under + 1, part, _LEVELS + 2)) / len(centred)
    levels, tilts = low + step * np.flatnonzero(shares), np.geomspace(1e-3, 1e2, 100) / spread
    inside, outside = (
        np.logaddexp.reduce(np.log(shares[shares > 0]) + np.outer(sign * tilts, levels), axis=1) for sign in (1, -1)
    )
    return [  # The rows outside fall short by the same sum, which may be the less likely of the two.
        min(0.0, float((np.minimum(size * inside, (len(centred) - size) * outside) - tilts * total).min()))
        for total, size in zip(sums, sizes, strict=True)
    ]


def log_tests(conditions: Sequence[int], depth: int) -> list[float]:
    """For each length from 0, the logarithm of the factor that corrects a chance for the whole search.

    Each length gets an equal share of the error, split among all its conjunctions (Webb, 2008). `conditions` has the
    number that each column offers.
    """
    ways = [1] + [0] * depth
    for offered in conditions:
        for length in range(depth, 0, -1):
            ways[length] += ways[length - 1] * offered
    return [log(max(1, depth * count)) for count in ways]
