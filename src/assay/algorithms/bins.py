"""Cuts on a line of numbers, and the bins between them. Bins are closed on the left; the outer two are open-ended."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_SWEEPS = 50


def midpoint(low: float, high: float) -> float:
    """The cut between two observed values, worked out on their decimal spelling, so that a typed value can lie on it.

    >>> midpoint(0.1, 0.2), (0.1 + 0.2) / 2
    (0.15, 0.15000000000000002)
    """
    middle = float((Decimal(repr(float(low))) + Decimal(repr(float(high)))) / 2)
    return middle if middle > low else float(high)


def cuts_before(values: NDArray[Any], places: Sequence[int] | NDArray[Any]) -> list[float]:
    """The cuts just before these places among sorted, distinct values."""
    return [midpoint(values[place - 1], values[place]) for place in places]


def width_cuts(low: float, high: float, bins: int) -> list[float]:
    """Cuts that divide a range into bins of one width.

    >>> width_cuts(0, 2.1, 3)
    [0.7, 1.4]
    """
    start, end = Fraction(repr(float(low))), Fraction(repr(float(high)))
    return sorted({float(start + (end - start) * step / bins) for step in range(1, bins)} - {low})


def tally(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct finite values, sorted, and how often each occurs."""
    import numpy as np

    values = np.sort(values)
    values = values[np.searchsorted(values, -np.inf, side="right") : np.searchsorted(values, np.inf)]
    starts = run_starts(values)
    return values[starts[:-1]], np.diff(starts)


def run_starts(ordered: NDArray[Any]) -> NDArray[Any]:
    """The first place of each distinct value in a sorted array, and last its length."""
    import numpy as np

    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]])[: len(ordered) + 1])


def even_places(counts: NDArray[Any], bins: int) -> list[int]:
    """Where each bin but the first starts, among distinct values with these counts, for sizes as even as ties allow.

    >>> import numpy as np
    >>> distinct, counts = tally(np.array([0, 4, 12, 16, 16, 18, 24, 26, 28, np.nan]))
    >>> cuts_before(distinct, even_places(counts, 3))
    [14.0, 21.0]
    """
    import numpy as np

    if len(counts) <= bins:
        return list(range(1, len(counts)))
    before = np.concatenate([[0], np.cumsum(counts)]).data

    def split(start: int, end: int, parts: int = 2) -> int:
        """The place inside a stretch that is nearest to one part of its rows."""
        wanted = before[start] + (before[end] - before[start]) / parts
        place = bisect_left(before, wanted, start + 1, end - 1)
        return place - (place > start + 1 and wanted - before[place - 1] <= before[place] - wanted)

    def gain(start: int, place: int, end: int) -> int:
        return (before[place] - before[start]) * (before[end] - before[place])

    edges = [0]
    while len(edges) < bins and edges[-1] < len(counts) - 1:
        edges.append(split(edges[-1], len(counts), bins - len(edges) + 1))
    edges.append(len(counts))
    # A very frequent value uses up several bins' share of rows. Split other bins instead, then even them out.
    while len(edges) <= bins:
        splits = [(start, split(start, end), end) for start, end in pairwise(edges) if end - start > 1]
        insort(edges, max(splits, key=lambda found: gain(*found))[1])
    for _ in range(_MOST_SWEEPS):
        earlier = list(edges)
        for at in range(1, bins):
            start, place, end = edges[at - 1 : at + 2]
            edges[at] = max(place, split(start, end), key=lambda choice: gain(start, choice, end))
        if edges == earlier:
            break
    return edges[1:-1]


def sized_places(counts: NDArray[Any], size: int) -> list[int]:
    """Where each bin but the first starts, if a bin ends as soon as it has `size` rows."""
    import numpy as np

    before, places = np.concatenate([[0], np.cumsum(counts)]).data, [0]
    while (place := bisect_left(before, before[places[-1]] + size)) < len(counts):
        places.append(place)
    return places[1:]


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def bin_labels(cuts: Sequence[float]) -> list[str]:
    """A label for each bin, in order. Its numbers are the cuts themselves, so it always contains the bin's values.

    >>> bin_labels([14, 20.5])
    ['(-inf, 14)', '[14, 20.5)', '[20.5, inf)']
    """
    edges = ["-inf", *map(number_text, cuts), "inf"]
    return [f"{'(' if low == '-inf' else '['}{low}, {high})" for low, high in pairwise(edges)]


def bin_index(values: pl.Expr, cuts: Sequence[float], dtype: pl.DataType | None = None) -> pl.Expr:
    """The bin of each value, from 0, as an unsigned number. Missing stays missing.

    >>> pl.select(bin_index(pl.lit(pl.Series([1, 14, None, 99])), [14, 21])).to_series().to_list()
    [0, 1, None, 2]
    """
    # A Float32 column's 0.7 lies on the cut 0.7 only in its own precision.
    floats = pl.Float32 if dtype == pl.Float32 else pl.Float64
    places = pl.lit(pl.Series(cuts, dtype=pl.Float64).cast(floats)).search_sorted(values.cast(floats), side="right")
    return pl.when(values.is_not_null()).then(places)
