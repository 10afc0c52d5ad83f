"""What rules cover, worked out on columns of ranks.

A rule is an array of tests, one a line: `feature, low, high, skip`. A row passes a test if its rank in that feature
lies from `low` to `high` and is not `skip`. Missing has the rank -1, so this one form holds every kind of condition.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.compiled import inner, kernel, kernel_with, quick_kernel

Array = NDArray[Any]
MISSING, NOTHING, TOP = -1, -2, 2**31 - 1
"""The rank of a missing value, a rank that no row has, and one above all."""
NO_TESTS = np.empty((0, 4), np.int32)
_BLOCK = 2_048


class Examples(NamedTuple):
    """Rows of two classes. Each feature has a run of histogram slots: missing, its bins, and an empty one to end it."""

    ranks: Array
    """Features × rows."""
    slots: Array
    """Rows × features."""
    starts: Array
    """Each feature's first slot, and then the number of slots."""
    lowest: Array
    """The lowest rank in each slot."""
    ordered: Array
    """Whether each feature is compared by size. If not, each of its bins is one value."""
    positive: Array
    weights: Array


@kernel
def slots_of(ranks: Array, starts: Array, lowest: Array) -> Array:
    """The `slots` of `Examples`."""
    features, height = ranks.shape
    firsts = np.zeros(features + 1, np.int64)
    for feature in range(features):
        firsts[feature + 1] = firsts[feature] + lowest[starts[feature + 1] - 1] + 1
    by_rank, slots = np.empty(firsts[features], np.uint32), np.empty((height, features), np.uint32)
    for feature in range(features):
        for slot in range(starts[feature], starts[feature + 1] - 1):
            for rank in range(lowest[slot], lowest[slot + 1]):
                by_rank[firsts[feature] + rank + 1] = slot
    for start in range(0, height, _BLOCK):
        for feature in range(features):
            for row in range(start, min(start + _BLOCK, height)):
                slots[row, feature] = by_rank[firsts[feature] + ranks[feature, row] + 1]
    return slots


@quick_kernel
def renumbered(ranks: Array, rows: Array, distinct: int) -> tuple[Array, Array]:
    """The ranks that some rows have, and each row's place among them."""
    places, own = np.zeros(distinct + 1, np.int32), np.empty(len(rows), np.int32)
    for at in range(len(rows)):
        own[at] = ranks[np.uint64(rows[at])]
        places[np.uint32(own[at] + 1)] = 1
    held, size = np.empty(distinct, np.uint32), 0
    for rank in range(distinct):
        held[size], size = rank, size + places[rank + 1]
        places[rank + 1] = size - 1
    places[0] = MISSING
    for at in range(len(rows) if size < distinct else 0):
        own[at] = places[np.uint32(own[at] + 1)]
    return held[:size], own


@kernel_with(inline="always")
def set_test(test: Array, feature: int, low: int, high: int, skip: int) -> None:
    test[0], test[1], test[2], test[3] = feature, low, high, skip


@inner
def split(covers: Array, positive: Array, seed: int) -> tuple[Array, Array]:
    """The rows that no rule covers, dealt at random, class by class: two thirds to grow on, a third to prune on."""
    size = hits = 0
    for row in range(len(covers)):
        size += covers[row] == 0
        hits += (covers[row] == 0) & (positive[row] != 0)
    growing, pruning = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    grown, pruned, state = 0, 0, np.uint64(seed)
    left_0, left_1 = size - hits, hits
    wanted_0, wanted_1 = (left_0 + 1) // 3, (left_1 + 1) // 3
    for row in range(len(covers)):  # Knuth's selection sampling, without branches since they cannot be foreseen.
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        draw = np.int64(state >> np.uint64(33))
        in_0, in_1 = (covers[row] == 0) & (positive[row] == 0), (covers[row] == 0) & (positive[row] != 0)
        held_0, held_1 = in_0 & (draw * left_0 >> 31 < wanted_0), in_1 & (draw * left_1 >> 31 < wanted_1)
        left_0, left_1, wanted_0, wanted_1 = left_0 - in_0, left_1 - in_1, wanted_0 - held_0, wanted_1 - held_1
        growing[grown] = pruning[pruned] = row
        pruned += held_0 | held_1
        grown += (in_0 ^ held_0) | (in_1 ^ held_1)
    return growing[:grown], pruning[:pruned]


@kernel
def covered(ranks: Array, rule: Array) -> Array:
    """The rows that pass every test. Whole columns are compared, since the processor does many cells at once."""
    rows, size = np.empty(ranks.shape[1] + 8, np.uint32), 0
    passing = np.empty(_BLOCK, np.uint8)
    words = passing.view(np.uint64)
    for start in range(0, ranks.shape[1], _BLOCK):
        height = min(_BLOCK, ranks.shape[1] - start)
        for row in range(_BLOCK):
            passing[row] = row < height
        for test in range(len(rule)):
            column, low, high, skip = ranks[rule[test, 0]][start:], rule[test, 1], rule[test, 2], rule[test, 3]
            for row in range(height):
                passing[row] &= (column[row] >= low) & (column[row] <= high) & (column[row] != skip)
        for word in range(len(words)):
            if words[word]:
                for row in range(8 * word, 8 * word + 8):
                    rows[size] = start + row
                    size += passing[row]
    return rows[:size].copy()


@inner
def narrowed(ranks: Array, rows: Array, test: Array) -> Array:
    """Those of `rows` that pass one test."""
    column, low, high, skip = ranks[test[0]], test[1], test[2], test[3]
    kept, size = np.empty(len(rows), np.uint32), 0
    for row in rows:
        kept[size] = row
        size += (column[row] >= low) & (column[row] <= high) & (column[row] != skip)
    return kept[:size]


@inner
def tally(positive: Array, weights: Array, rows: Array, covers: Array) -> tuple[float, float]:
    """The positive and the negative weight among those of `rows` that no rule covers."""
    p = n = 0.0
    for row in rows:
        weight = weights[row] * (covers[row] == 0)
        p, n = p + weight * positive[row], n + weight * (1 - positive[row])
    return p, n


@inner
def count_in(covers: Array, rows: Array, change: int) -> None:
    for row in rows:
        covers[row] += change


@inner
def prefix_tallies(examples: Examples, rows: Array, rule: Array, covers: Array) -> Array:
    """The positive and negative weight of the uncovered `rows` that pass the first 1, 2, ... tests."""
    tallies = np.empty((len(rule), 2))
    for test in range(len(rule)):
        rows = narrowed(examples.ranks, rows, rule[test])
        tallies[test, 0], tallies[test, 1] = tally(examples.positive, examples.weights, rows, covers)
    return tallies


@inner
def _others(ranks: Array, rule: Array, test: int) -> Array:
    """The rows that pass every test but one."""
    others = rule.copy()
    set_test(others[test], rule[test, 0], MISSING, TOP, NOTHING)
    return covered(ranks, others)


@inner
def tuned(examples: Examples, rule: Array, covers: Array) -> Array:
    """The rule with each cut in turn moved to where it makes the fewest errors on the uncovered rows."""
    rule = rule.copy()
    for test in range(len(rule)):
        feature, low, high = rule[test, 0], rule[test, 1], rule[test, 2]
        if not examples.ordered[feature] or (low > 0) == (high < TOP) or high == MISSING:
            continue
        # What the rule gains by each rank, counted from the side that it keeps; the last cell is for missing.
        size = examples.lowest[examples.starts[feature + 1] - 1]
        gains, lower = np.zeros(size + 1), high < TOP
        for row in _others(examples.ranks, rule, test):
            sign = (covers[row] == 0) * (2.0 * examples.positive[row] - 1)
            gains[examples.ranks[feature, row]] += sign * examples.weights[row]
        best = high if lower else size - 1 - low
        totals, total = np.empty(size), 0.0
        for place in range(size):
            total += gains[place if lower else size - 1 - place]
            totals[place] = total
        for place in range(size - 1):
            best = place if totals[place] > totals[best] + 1e-9 else best
        set_test(rule[test], feature, 0 if lower else size - 1 - best, best if lower else TOP, NOTHING)
    return rule


@quick_kernel
def loosest(ranks: Array, reaching: Array, rule: Array, test: int) -> tuple[int, int, bool]:
    """How far a cut can move, judged on the `reaching` rows that pass the rule's other tests.

    Gives the nearest rank on each side (-1 or `TOP` if there is none), and whether any of the rows fails this test.
    """
    feature, low, high, skip = rule[test, 0], rule[test, 1], rule[test, 2], rule[test, 3]
    cut, below, above, needed = high if high < TOP else low - 1, -1, TOP, False
    for row in _others(ranks, rule, test):
        if reaching[row]:
            rank = ranks[feature, row]
            below, above = max(below, rank if rank <= cut else -1), min(above, rank if rank > cut else TOP)
            needed |= (rank < low) | (rank > high) | (rank == skip)
    return below, above, needed
