"""OneR: the rules on one feature that err least (Holte, "Very simple classification rules perform well", 1993)."""

import numpy as np

from assay.algorithms.compiled import kernel
from assay.algorithms.rule_kernels import MISSING, NOTHING, TOP, Array

_SMALL = 6
"""Holte's least number of rows of an interval's own class, without which each value would get its own rule."""
_MOST_INTERVALS = 1_000


def oner(ranks: Array, ordered: Array, labels: Array, weights: Array, usual: int) -> list[tuple[Array, int]]:
    """The tests and the class of each rule that does not predict the `usual` class. Weights should average 1."""
    smalls = np.where(ordered, max(_SMALL, len(labels) / _MOST_INTERVALS), 0.0)
    found = [
        _intervals(c, c.argsort(kind="stable"), labels, weights, small, usual)
        for c, small in zip(ranks, smalls, strict=True)
    ]
    feature = int(np.argmax([right for right, _, _ in found]))
    _, ends, classes = found[feature]
    rules, low = [], 0
    for place, (high, label) in enumerate(zip(ends.tolist(), classes.tolist(), strict=True)):
        last = place == len(ends) - 1
        if high == MISSING or not ordered[feature]:
            spans = [(high, high)]
        elif last or label != classes[place + 1]:
            spans, low = [(low, TOP), (0, TOP if last else high)], high + 1
        else:
            continue
        if label != usual:
            rules.append((np.array([(feature, *span, NOTHING) for span in spans], np.int32), label))
    return rules


@kernel
def _intervals(
    column: Array, order: Array, labels: Array, weights: Array, small: float, usual: int
) -> tuple[float, Array, Array]:
    """The weight that a feature gets right, and the highest rank and the class of each of its intervals."""
    ends, classes = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    sums = np.zeros(max(labels.max(), usual) + 1)
    right, size, leader = 0.0, 0, usual
    for place in range(len(order)):
        rank, label = column[order[place]], labels[order[place]]
        sums[label] += weights[order[place]]
        if sums[label] > sums[leader] or (sums[label] == sums[leader] and label == usual):
            leader = label
        after = place + 1
        if after < len(order) and rank >= 0 and small > 0 and column[order[after]] > rank:
            # An interval goes on while it is small, or while the next value has only rows of its class.
            following, pure = column[order[after]], True
            while after < len(order) and column[order[after]] == following:
                pure, after = pure and labels[order[after]] == leader, after + 1
            if sums[leader] < small or pure:
                continue
        elif after < len(order) and column[order[after]] == rank:
            continue
        ends[size], classes[size] = rank, leader
        right, size, leader = right + sums[leader], size + 1, usual
        sums[:] = 0.0
    return right, ends[:size], classes[:size]
