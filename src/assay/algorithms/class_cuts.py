"""Supervised cuts. Each search takes the rows' classes in order of value, and `starts`: the first row of each distinct
value, and last the number of rows. It returns the distinct values, by place, that begin a new bin."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.bins import run_starts
from assay.algorithms.compiled import kernel

Array = NDArray[Any]


def in_value_order(values: Array, classes: Array) -> tuple[Array, Array, Array]:
    """The distinct values, the classes in order of value, and `starts`. Gaps and negative classes are left out."""
    usable = np.isfinite(values) & (classes >= 0)
    if not usable.all():
        values, classes = values[usable], classes[usable]
    order = np.argsort(values)
    values = values[order]
    starts = run_starts(values)
    return values[starts[:-1]], classes[order].astype(np.int32), starts


@kernel
def _count(classes: Array, first: int, end: int, counts: Array) -> None:
    counts[:] = 0
    for row in range(first, end):
        counts[classes[row]] += 1


@kernel
def _bits(counts: Array, x_log_x: Array) -> tuple[float, int]:
    """The entropy of a set of rows, and the number of classes in it."""
    total, within, present = 0, 0.0, 0
    for count in counts:
        total, within, present = total + count, within + x_log_x[count], present + (count > 0)
    return (x_log_x[total] - within) / total, present


def mdl_places(classes: Array, starts: Array, *, between_values: bool = False) -> Array:
    """Fayyad and Irani (1993): split where entropy falls most, while the gain pays for describing the cut.

    A cut is one of the gaps between rows, as in the paper, or with `between_values` between distinct values.
    """
    if len(starts) < 3:
        return np.empty(0, np.intp)
    sizes = np.arange(len(classes) + 1.0)
    return np.flatnonzero(_mdl(classes, starts, sizes * np.log2(np.maximum(sizes, 1)), between_values))


@kernel
def _mdl(classes: Array, starts: Array, x_log_x: Array, between_values: bool) -> Array:
    cut = np.zeros(len(starts), np.bool_)
    left, right = np.zeros(classes.max() + 1, np.int64), np.zeros(classes.max() + 1, np.int64)
    pending = [(0, len(starts) - 1)]
    while pending:
        low, high = pending.pop()
        first, end = starts[low], starts[high]
        rows = end - first
        _count(classes, first, end, right)
        before, kinds = _bits(right, x_log_x)
        if kinds < 2 or high - low < 2:
            continue
        left[:] = 0
        within, best, least = x_log_x[rows] - before * rows, 0, np.inf
        for place in range(low + 1, high):
            for row in range(starts[place - 1], starts[place]):
                a, b = left[classes[row]], right[classes[row]]
                within += x_log_x[a + 1] - x_log_x[a] + x_log_x[b - 1] - x_log_x[b]
                left[classes[row]], right[classes[row]] = a + 1, b - 1
            after = x_log_x[starts[place] - first] + x_log_x[end - starts[place]] - within
            if after < least - 1e-11 * rows:  # The first of equally good cuts, whatever the rounding.
                best, least = place, after
        _count(classes, first, starts[best], left)
        _count(classes, starts[best], end, right)
        (left_bits, left_kinds), (right_bits, right_kinds) = _bits(left, x_log_x), _bits(right, x_log_x)
        subsets = kinds * math.log2(3) + math.log2(1 - 2 * 3.0**-kinds)
        delta = subsets - (kinds * before - left_kinds * left_bits - right_kinds * right_bits)
        gain = before * rows - least
        if gain > 1e-11 * rows and gain > math.log2((high - low if between_values else rows) - 1) + delta:
            cut[best] = True
            pending.append((low, best))
            pending.append((best, high))
    return cut


@kernel
def class_change_places(classes: Array, starts: Array, least: int, merge: bool) -> Array:
    """Holte (1993): a bin grows until one class has `least` rows, and then while that class leads the next value."""
    values = len(starts) - 1
    cut = np.zeros(values + 1, np.bool_)
    if values < 2:
        return np.flatnonzero(cut)
    held, coming = np.zeros(classes.max() + 1, np.int64), np.zeros(classes.max() + 1, np.int64)
    opened, leader, last_leader = 0, 0, -1
    for place in range(values + 1):
        ends = place == values
        if not ends and held[leader] >= least:
            most = 0
            for row in range(starts[place], starts[place + 1]):
                coming[classes[row]] += 1
                most = max(most, coming[classes[row]])
            ends = coming[leader] < most
            for row in range(starts[place], starts[place + 1]):
                coming[classes[row]] = 0
        if ends:
            cut[opened] = opened > 0 and not (merge and leader == last_leader)
            for row in range(starts[opened], starts[place]):
                held[classes[row]] = 0
            opened, last_leader = place, leader
        for row in range(starts[place], starts[min(place + 1, values)]):
            kind = classes[row]
            held[kind] += 1
            if held[kind] > held[leader] or (held[kind] == held[leader] and kind < leader):
                leader = kind
    return np.flatnonzero(cut)


@kernel
def _chi_square(counts: Array, left: int, right: int) -> float:
    left_rows, right_rows, total = 0.0, 0.0, 0.0
    for kind in range(counts.shape[1]):
        left_rows, right_rows = left_rows + counts[left, kind], right_rows + counts[right, kind]
    for kind in range(counts.shape[1]):
        a, b = counts[left, kind], counts[right, kind]
        if a + b:
            total += (a * right_rows - b * left_rows) ** 2 / (a + b)
    return float(np.float32(total / (left_rows * right_rows)))  # Rounded, so that equal scores tie.


@kernel
def _score(tree: Array, scores: Array, place: int, score: float) -> None:
    """Set a score in a tournament tree, whose root holds the place of the lowest; the leftmost, of equals."""
    scores[place] = score
    node = (place + len(scores)) >> 1
    while node:
        left, right = tree[2 * node], tree[2 * node + 1]
        winner = left if scores[left] <= scores[right] else right
        if winner == tree[node] and winner != place:
            return
        tree[node] = winner
        node >>= 1


@kernel
def chimerge_places(classes: Array, starts: Array, threshold: float, most: int) -> Array:
    """Kerber (1992): merge the most alike neighbours, until all differ by `threshold` and there are at most `most`."""
    values = len(starts) - 1
    if values < 2:
        return np.empty(0, np.int64)
    counts = np.zeros((values, classes.max() + 1), np.int32)
    firsts, bins = np.empty(values, np.int64), 0
    for place in range(values):
        for row in range(starts[place], starts[place + 1]):
            counts[bins, classes[row]] += 1
        if bins and _chi_square(counts, bins - 1, bins) == 0:  # These would be merged first in any case.
            for kind in range(counts.shape[1]):
                counts[bins - 1, kind] += counts[bins, kind]
                counts[bins, kind] = 0
        else:
            firsts[bins], bins = place, bins + 1
    size = 2
    while size < bins:
        size *= 2
    # The score at a place is for merging that bin into the one before it.
    scores, tree = np.full(size, np.inf, np.float32), np.arange(-size, size).astype(np.int32)
    for place in range(1, bins):
        scores[place] = _chi_square(counts, place - 1, place)
    for node in range(size - 1, 0, -1):
        left, right = tree[2 * node], tree[2 * node + 1]
        tree[node] = left if scores[left] <= scores[right] else right
    earlier, later, remaining = np.arange(-1, bins).astype(np.int32), np.arange(1, bins + 1).astype(np.int32), bins
    while remaining > 1 and (scores[tree[1]] < threshold or remaining > most):
        gone = int(tree[1])
        grown, following = int(earlier[gone]), int(later[gone])
        for kind in range(counts.shape[1]):
            counts[grown, kind] += counts[gone, kind]
        later[grown], earlier[following], remaining = following, grown, remaining - 1
        _score(tree, scores, gone, np.inf)
        if grown:
            _score(tree, scores, grown, _chi_square(counts, int(earlier[grown]), grown))
        if following < bins:
            _score(tree, scores, following, _chi_square(counts, grown, following))
    return firsts[np.flatnonzero(scores[:bins] < np.inf)]
