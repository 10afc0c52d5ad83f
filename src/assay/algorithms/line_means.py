"""The exact k-means of values on a line, by dynamic programming (Wu, 1991; Grønlund and others, 2017)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.compiled import kernel

Array = NDArray[Any]
_MOST_UPDATES = 2_000_000


def kmeans_places(values: Array, counts: Array, bins: int) -> Array:
    """Where each cluster but the first starts, among sorted, distinct values with these counts."""
    if len(values) <= bins:
        return np.arange(1, len(values))
    middle = len(values) // 2
    values = np.ldexp(values, -np.frexp(max(-values[0], values[-1]))[1])
    values -= values[middle]

    def running(terms: Array) -> Array:
        """Sums that run outwards from the middle, so that a far value at one end costs the others no precision."""
        return np.concatenate([-np.cumsum(terms[:middle][::-1])[::-1], [0.0], np.cumsum(terms[middle:])])

    weighted = counts * values
    sums = running(counts.astype(np.float64)), running(weighted), running(weighted * values)
    low, high = (_bound(values, sums[0], sums[1], bins, upper) for upper in (False, True))
    return _optimum(*sums, np.minimum(low, high), np.maximum(low, high))


@kernel
def _bound(values: Array, rows: Array, totals: Array, bins: int, upper: bool) -> Array:
    """A bound on each edge of the best clusters.

    Each best edge lies midway between its two clusters' means, and that point rises with the edges. So Lloyd's
    updates from the lowest possible edges never pass the best ones, and neither do those from the highest.
    """
    size = len(values)
    edges = np.arange(bins + 1) + (size - bins if upper else 0)
    edges[0], edges[bins] = 0, size
    for _ in range(_MOST_UPDATES // bins):
        moved = False
        for turn in range(1, bins):
            at = turn if upper else bins - turn
            a, b, c = edges[at - 1], edges[at], edges[at + 1]
            means = (totals[b] - totals[a]) / (rows[b] - rows[a]) + (totals[c] - totals[b]) / (rows[c] - rows[b])
            place = a + np.searchsorted(values[a:c], means / 2)
            # One place of slack allows for rounding.
            edges[at] = max(min(place + 1, b), a + 1) if upper else min(max(place - 1, b), c - 1)
            moved |= edges[at] != b
        if not moved:
            break
    return edges


@kernel
def _optimum(rows: Array, totals: Array, squares: Array, low: Array, high: Array) -> Array:
    """The edges with the least squared error, each within its bounds."""
    bins = len(low) - 1
    offsets = np.cumsum(high - low + 1) - high - 1  # Edge k at place p is entry offsets[k] + p of `came_from`.
    came_from, errors = np.zeros(offsets[bins] + high[bins] + 1, np.int32), np.zeros(1)
    for edge in range(1, bins + 1):
        earlier, errors = errors, np.full(high[edge] - low[edge] + 1, np.inf)
        # The best start of a cluster rises with its end, so each solved end halves the search for the others.
        pending = [(low[edge], high[edge], low[edge - 1], high[edge - 1])]
        while pending:
            first, last, lowest, highest = pending.pop()
            end, best, least = (first + last) // 2, lowest, np.inf
            for start in range(lowest, min(highest, end - 1) + 1):
                total = totals[end] - totals[start]
                error = squares[end] - squares[start] - total * total / (rows[end] - rows[start])
                error = earlier[start - low[edge - 1]] + (error if end - start > 1 else 0.0)
                if error < least:
                    best, least = start, error
            errors[end - low[edge]], came_from[offsets[edge] + end] = least, best
            if first < end:
                pending.append((first, end - 1, lowest, best))
            if end < last:
                pending.append((end + 1, last, best, highest))
    places = high.copy()
    for edge in range(bins, 1, -1):
        places[edge - 1] = came_from[offsets[edge] + places[edge]]
    return places[1:bins]
