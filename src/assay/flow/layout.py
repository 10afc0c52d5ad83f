"""Where the nodes of a graph go, from left to right: Sugiyama, Tagawa and Toda's layers, ordered by barycentre."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import fmean

Cell = tuple[int, float]
"""A column, and a height in rows."""
_SWEEPS = 4
_LANE = 0.3
"""The rows that a link takes where it passes between nodes."""


def laid_out(order: Sequence[str], links: Sequence[tuple[str, str]]) -> tuple[dict[str, Cell], list[list[Cell]]]:
    """The cell of each node, and the cells that each link passes. Only links that close a circle go against `order`.

    >>> laid_out(["a", "b", "c"], [("a", "b"), ("a", "c")])[0]
    {'a': (0, 1.0), 'b': (1, 0.5), 'c': (1, 1.5)}
    """
    place = {name: number for number, name in enumerate(order)}
    column: dict[Hashable, int] = dict.fromkeys(order, 0)
    for start, end in sorted(links, key=lambda link: place[link[1]]):
        if place[start] < place[end]:
            column[end] = max(column[end], column[start] + 1)
    routes, neighbours = list[list[Hashable]](), defaultdict[tuple[Hashable, int], list[Hashable]](list)
    for start, end in links:
        # Links from one node share a lane until they part.
        lanes: dict[Hashable, int] = {(start, passed): passed for passed in range(column[start] + 1, column[end])}
        column |= lanes
        routes.append([start, *lanes, end])
        for left, right in pairwise(routes[-1]):
            neighbours[right, 1].append(left)
            neighbours[left, -1].append(right)
    layers = [[item for item in column if column[item] == n] for n in range(max(column.values(), default=-1) + 1)]
    height = {item: float(row) for layer in layers for row, item in enumerate(layer)}
    for way in [1, -1] * _SWEEPS + [1]:
        for layer in layers[::way]:
            wanted = {item: fmean([height[o] for o in neighbours[item, way]] or [height[item]]) for item in layer}
            layer.sort(key=wanted.__getitem__)
            height |= _spread(layer, wanted)
    top = min(height.values(), default=0) - 0.5
    cells = {item: (column[item], round(height[item] - top, 3)) for item in column}
    return {name: cells[name] for name in order}, [[cells[item] for item in route] for route in routes]


def _spread(layer: list[Hashable], wanted: dict[Hashable, float]) -> dict[Hashable, float]:
    """As near as they can be to where they are wanted, without touching: adjacent violators are pooled."""
    offsets, pools = [0.0], list[list[float]]()
    for pair in pairwise(layer):
        offsets.append(offsets[-1] + fmean(1 if isinstance(item, str) else _LANE for item in pair))
    for item, offset in zip(layer, offsets, strict=True):
        pools.append([wanted[item] - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    starts = [start for pool in pools for start in [fmean(pool)] * len(pool)]
    return {item: start + offset for item, start, offset in zip(layer, starts, offsets, strict=True)}
