"""Grows one rule, a test at a time, from histograms of the rows that it still covers."""

import math

import numpy as np

from assay.algorithms.compiled import inner
from assay.algorithms.rule_kernels import MISSING, NOTHING, TOP, Array, Examples, narrowed, set_test

_NO_GAIN = -0.5
"""Below 0, since a test that gains nothing by itself may open the way to one that does, as in parity."""
Goal = tuple[float, float, float]
"""The precision to beat, the least positive weight to keep, and the most negative weight."""
_SAMPLE = 20_000
"""About as many rows of a class are enough to choose a test by."""
_NEGATION = 0.6
"""What the gain of `!=` counts for. At full value it crowds out equalities, which predict better and read better."""


@inner
def grow(examples: Examples, rows: Array, start: Array, most: int, least: float) -> Array:
    """Add the test with the most FOIL gain to `start` until it covers no negative row, or has `most` tests.

    A test must leave a positive weight of `least`, and shut out some negative weight.
    """
    rule, size = np.empty((most, 4), np.int32), 0
    histogram = np.empty((examples.starts[-1], 2))
    while size < most:
        if size < len(start):
            for part in range(4):
                rule[size, part] = start[size, part]
        else:
            sample, scales = _thinned(rows, examples.positive)
            if not _best_test(examples, sample, scales, histogram, least, rule[size]):
                break
        rows = narrowed(examples.ranks, rows, rule[size])
        size += 1
    return rule[:size].copy()


@inner
def _thinned(rows: Array, positive: Array) -> tuple[Array, Array]:
    """A sample of each class that is large, and how many rows a sampled one of each class stands for."""
    scales, hits = np.ones(2), 0
    if len(rows) <= _SAMPLE:
        return rows, scales
    for row in rows:
        hits += positive[row]
    scales[0], scales[1] = max(1.0, (len(rows) - hits) / _SAMPLE), max(1.0, hits / _SAMPLE)
    limits = np.uint64(2.0**32 / scales[0]), np.uint64(2.0**32 / scales[1])
    sample, size = np.empty(len(rows), np.uint32), 0
    for row in rows:  # Multiples of the golden ratio spread evenly over any periodic pattern of rows.
        sample[size] = row
        size += row * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) < (limits[1] if positive[row] else limits[0])
    return sample[:size], scales


@inner
def _gain(p: float, n: float, goal: Goal, best: float) -> float:
    """FOIL's gain (Quinlan, 1990) of keeping the weights `p` and `n`, or -1 if it surely does not beat `best`."""
    prior, least, most_negative = goal
    lift = (p + 1) / ((p + n + 1) * prior)
    # The logarithm is the costly part, and log x <= (x - 1) / sqrt x for x >= 1.
    if p < least or n > most_negative or lift < 1 - 1e-12 or p * (lift - 1) < best * math.sqrt(lift):
        return -1.0
    return p * math.log(lift)


@inner
def _best_test(examples: Examples, rows: Array, scales: Array, histogram: Array, least: float, test: Array) -> bool:
    """Write the best test into `test`, and say whether there is one. Bins find the place, and single values the cut."""
    slots, starts, positive, weights = examples.slots, examples.starts, examples.positive, examples.weights
    cells = histogram.reshape(-1)
    cells[:] = 0.0
    for row in rows:
        side, weight = np.uint64(positive[row]), weights[row] * scales[positive[row]]
        for feature in range(slots.shape[1]):
            cells[np.uint64(2) * slots[row, feature] + side] += weight
    all_p, all_n = _sums(histogram[: starts[1]])
    if all_p == 0 or all_n == 0:
        return False
    goal = ((all_p + 1) / (all_p + all_n + 1), max(least, all_p * 1e-12), all_n * (1 - 1e-12))
    best, chosen, first, last = _NO_GAIN, -1, 0, 0
    for feature in range(len(starts) - 1):
        bins = histogram[starts[feature] + 1 : starts[feature + 1] - 1]
        gap_n, gap_p = histogram[starts[feature], 0], histogram[starts[feature], 1]
        p, n = _sums(bins)
        if examples.ordered[feature]:
            gain, below, above, _ = _best_cut(bins, 0.0, 0.0, p, n, goal, best)
            if gain > best:
                best, chosen, first, last = gain, feature, below, above
        else:
            for level in range(len(bins)):
                gain = _gain(bins[level, 1], bins[level, 0], goal, best)
                if gain > best:
                    best, chosen = gain, -1
                    set_test(test, feature, level, level, NOTHING)
                if len(bins) > 2 and bins[level, 0] > 0:
                    gain = _gain(p - bins[level, 1], n - bins[level, 0], goal, best)
                    if gain >= 0 and gain * _NEGATION > best:
                        best, chosen = gain * _NEGATION, -1
                        set_test(test, feature, 0, TOP, level)
        gain = _gain(gap_p, gap_n, goal, best)
        if gain > best:
            best, chosen = gain, -1
            set_test(test, feature, MISSING, MISSING, NOTHING)
        gain = _gain(p, n, goal, best)
        if gain > best:
            best, chosen = gain, -1
            set_test(test, feature, 0, TOP, NOTHING)
    if chosen >= 0:
        return _exact_cut(examples, rows, scales, histogram, chosen, first, last, goal, test)
    if best > _NO_GAIN:
        return True
    for feature in range(len(starts) - 1):  # Rows that share all their bins may still differ.
        slot = slots[rows[0], feature] - starts[feature] - 1
        divisible = examples.ordered[feature] and slot >= 0
        if divisible and _exact_cut(examples, rows, scales, histogram, feature, slot, slot, goal, test):
            return True
    return False


@inner
def _sums(bins: Array) -> tuple[float, float]:
    p = n = 0.0
    for place in range(len(bins)):
        p, n = p + bins[place, 1], n + bins[place, 0]
    return p, n


@inner
def _best_cut(
    bins: Array, p: float, n: float, all_p: float, all_n: float, goal: Goal, best: float
) -> tuple[float, int, int, bool]:
    """The best cut among bins that have the weights `p` and `n` below them.

    Gives its gain, the occupied bins on both sides of it, and whether the lower side is kept.
    """
    below, above, lower, previous = 0, 0, False, -1
    for place in range(len(bins)):
        if bins[place, 0] + bins[place, 1] > 0:
            if previous >= 0:
                gain = _gain(p, n, goal, best)
                if gain > best:
                    best, below, above, lower = gain, previous, place, True
                gain = _gain(all_p - p, all_n - n, goal, best)
                if gain > best:
                    best, below, above, lower = gain, previous, place, False
            p, n, previous = p + bins[place, 1], n + bins[place, 0], place
    return best, below, above, lower


@inner
def _exact_cut(
    examples: Examples,
    rows: Array,
    scales: Array,
    histogram: Array,
    feature: int,
    first: int,
    last: int,
    goal: Goal,
    test: Array,
) -> bool:
    """Write the best cut between single values in the bins from `first` to `last`, and say whether there is one."""
    start, column = examples.starts[feature] + 1, examples.ranks[feature]
    low, high = examples.lowest[start + first], examples.lowest[start + last + 1]
    values = histogram[start + first : start + last + 1]
    if high - low > len(values):
        values = np.zeros((high - low, 2))
        for row in rows:
            if (column[row] >= low) & (column[row] < high):
                side = examples.positive[row]
                values[column[row] - low, side] += examples.weights[row] * scales[side]
    p, n = _sums(histogram[start : start + first])
    all_p, all_n = _sums(histogram[start : examples.starts[feature + 1]])
    gain, below, above, lower = _best_cut(values, p, n, all_p, all_n, goal, _NO_GAIN)
    cut = low + (below + above - lower) // 2
    set_test(test, feature, 0 if lower else cut + 1, cut if lower else TOP, NOTHING)
    return gain > _NO_GAIN
