"""Exact quantiles with few values on the driver, by the idea of Floyd and Rivest (1975).

Each wanted rank lies in a bracket of values. A pass counts what is below the bracket, and thins what is inside to a
sample, which narrows the bracket about a hundredfold. Once a bracket's values all fit, the rank is picked from them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from assay.core.stored import Frame

MOST_VALUES = 2_000_000
"""That one pass brings to the driver, for all its brackets together."""
_FEWEST_VALUES, _SIGMAS = 500, 5


@dataclass(frozen=True)
class Bracket:
    column: str
    low: float
    high: float
    size: float
    """About how many values lie strictly between the ends."""


@dataclass(frozen=True)
class Found:
    """The values of a column against a bracket."""

    ends: tuple[int, int, int, int]
    """How many are below `low`, up to `low`, below `high`, and up to `high`."""
    inside: Frame

    @classmethod
    def of(cls, ordered: pl.Series, bracket: Bracket, every: int, start: float) -> Found:
        """`start`, in [0, 1), says where the thinning of these sorted values begins."""
        a, b, c, d = (
            ordered.search_sorted(end, side) for end in (bracket.low, bracket.high) for side in ("left", "right")
        )
        return cls(
            (a, b, max(b, c), d), ordered[b : max(b, c)].gather_every(every, int(start * every)).to_frame("value")
        )

    @classmethod
    def total(cls, parts: Sequence[Found]) -> Found:
        a, b, c, d = map(sum, zip(*(part.ends for part in parts), strict=True))
        return cls((a, b, c, d), pl.concat(part.inside for part in parts))


def exact_quantiles(
    look: Callable[[dict[Bracket, int]], list[Found]], columns: Sequence[str], shares: Sequence[float], height: int
) -> dict[str, list[float]]:
    """`look` makes a pass: for each bracket, it takes one in so many of the finite values inside."""

    def looked(brackets: Sequence[Bracket]) -> dict[Bracket, Found]:
        room = max(_FEWEST_VALUES, MOST_VALUES // len(brackets))
        asked = {bracket: max(1, math.ceil(bracket.size / room)) for bracket in brackets}
        return {b: Found(found.ends, found.inside.sort("value")) for b, found in zip(asked, look(asked), strict=True)}

    whole = [Bracket(name, -math.inf, math.inf, height) for name in dict.fromkeys(columns)]
    seen = looked(whole)
    totals = {bracket.column: seen[bracket].ends[3] for bracket in whole}
    places = {name: [share * (total - 1) for share in shares] if total else [] for name, total in totals.items()}
    # The two ranks around a place are sought together, and part only if a bracket ends between them.
    sought = [(b, sorted({math.floor(place), math.ceil(place)})) for b in whole for place in places[b.column]]
    values: dict[tuple[str, int], float] = {}
    while sought:
        narrowed: list[tuple[Bracket, list[int]]] = []
        for bracket, ranks in sought:
            outcomes = {
                rank: _narrowed(bracket, seen[bracket], rank, ranks[0], totals[bracket.column]) for rank in ranks
            }
            values |= {(bracket.column, rank): got for rank, got in outcomes.items() if not isinstance(got, Bracket)}
            brackets = dict.fromkeys(got for got in outcomes.values() if isinstance(got, Bracket))
            narrowed += [(new, [rank for rank in ranks if outcomes[rank] == new]) for new in brackets]
        if sought := narrowed:
            seen = looked(list(dict.fromkeys(bracket for bracket, _ in sought)))

    def between(name: str, place: float) -> float:
        low, high = values[name, math.floor(place)], values[name, math.ceil(place)]
        return low + (high - low) * (place % 1)

    return {name: [between(name, place) for place in places[name]] for name in columns}


def _narrowed(bracket: Bracket, found: Found, rank: int, near: int, total: int) -> float | Bracket:
    """The value of this rank, or a smaller bracket to seek it in."""
    (below, first, end, upto), inside, column = found.ends, found.inside["value"], bracket.column
    if rank < below:
        return Bracket(column, -math.inf, bracket.low, below)
    if rank >= upto:
        return Bracket(column, bracket.high, math.inf, total - upto)
    if not first <= rank < end:
        return bracket.low if rank < first else bracket.high
    if len(inside) == end - first:
        return float(inside[rank - first])
    share = max(0, near - first) / (end - first)
    reach = _SIGMAS * (math.sqrt(len(inside) * share * (1 - share)) + 1)
    low, high = math.floor(share * len(inside) - reach), math.ceil(share * len(inside) + reach)
    ends = inside[low] if low >= 0 else bracket.low, inside[high] if high < len(inside) else bracket.high
    return Bracket(column, *ends, (end - first) * min(1, (high - low + 1) / max(1, len(inside))))
