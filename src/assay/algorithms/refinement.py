"""The hot loop of subgroup discovery: a depth-first search of conjunctions, pruned by optimistic estimates (Wrobel,
1997), on bitsets (Lemmerich et al., 2010).

Rows above the mean and the other rows have a matrix each. The first alone gives the estimate, so most candidates are
dropped before the second is read.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.bitsets import Bits, common, intersect, lowest
from assay.algorithms.compiled import kernel
from assay.algorithms.lists import Offsets
from assay.algorithms.quality import estimate, score

Floats = NDArray[np.float64]
SCORE, SIZE, LENGTH, CONDITIONS = range(4)
"""A result is a line of numbers that compares as it ranks: score, size, then its length and its sorted conditions, all
negated. Its excess comes last."""
_WORK_PER_CANDIDATE, _WORK_PER_VALUE = 100, 10
"""Work is counted in words read."""


class Space(NamedTuple):
    above: Bits
    """For each condition, its rows among those above the mean."""
    below: Bits
    highs: Floats
    """The excess of each row above the mean, falling."""
    lows: Floats
    columns: Offsets
    """The column of each condition. A conjunction takes one condition from a column."""
    least: int
    measure: int


class Taken(NamedTuple):
    """Subgroups that a result may overlap only so far."""

    above: Bits
    below: Bits
    sizes: Offsets
    overlap: float


class Job(NamedTuple):
    levels: int
    """How many conditions to add."""
    keep: int
    floor: float
    """No lower score is of interest."""
    part: int = 0
    parts: int = 1
    work: float = np.inf


@kernel
def refine(space: Space, taken: Taken, prefix: Offsets, candidates: Offsets, job: Job, spent: Floats) -> Floats:
    """The best conjunctions of the prefix and some candidates, in no order. It stops once `job.work` is `spent`."""
    above, below, highs, lows, columns, least, measure = space
    rows, depth, level = len(highs) + len(lows), len(prefix) + job.levels, len(prefix)
    two_values = highs[0] == highs[-1] and lows[0] == lows[-1]
    up, down = np.empty((depth + 1, above.shape[1]), np.uint64), np.empty((depth + 1, below.shape[1]), np.uint64)
    lines, bounds = np.empty((depth + 1, len(candidates)), np.int64), np.empty((depth + 1, len(candidates)))
    turn, width = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.int64)
    path, sizes = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.int64)
    heap, kept, floor = np.zeros((job.keep + 1, CONDITIONS + depth + 1)), 0, job.floor
    _fill(up)
    _fill(down)
    sizes[0], width[level] = rows, len(candidates)
    for at in range(level):
        path[at] = prefix[at]
        sizes[at + 1] = intersect(up, at, above, path[at], at + 1) + intersect(down, at, below, path[at], at + 1)
    for at in range(len(candidates)):
        lines[level, at] = candidates[at]
    scans = 0
    while level >= len(prefix) and (scans % 64 or _total(spent) <= job.work):
        viable = work = 0
        for at in range(turn[level], width[level]):
            line = path[level] = lines[level, at]
            if level and columns[line] == columns[path[level - 1]]:
                continue
            good = common(up, level, above, line)
            work += _WORK_PER_CANDIDATE + above.shape[1] + (0 if two_values else _WORK_PER_VALUE * good)
            if not good:
                continue
            gain, peak = (good * highs[0], highs[0]) if two_values else _weigh(up, level, above, line, highs)
            if estimate(gain, peak, good + len(lows), least, rows, measure) < floor:
                continue
            bad = common(down, level, below, line)
            work += below.shape[1] + (0 if two_values else _WORK_PER_VALUE * bad)
            size, bound = good + bad, estimate(gain, peak, good + bad, least, rows, measure)
            # A condition that removes no row gives a copy of a shorter subgroup, which an overlap filter never takes.
            if size < least or bound < floor or (size == sizes[level] and taken.overlap < 1):
                continue
            lines[level + 1, viable], bounds[level + 1, viable] = line, bound
            viable += 1
            excess = gain + (bad * lows[0] if two_values else _weigh(down, level, below, line, lows)[0])
            own = score(excess, float(size), rows, measure)
            if own < floor or excess <= 1e-12 * gain or size == rows:
                continue
            if len(taken.sizes):
                work += (above.shape[1] + below.shape[1] + _WORK_PER_CANDIDATE) * len(taken.sizes)
                intersect(up, level, above, line, level + 1)
                intersect(down, level, below, line, level + 1)
                if _overlaps(up, down, level + 1, size, taken):
                    continue
            kept = _offer(heap, kept, own, size, excess, path, level + 1)
            floor = heap[0, SCORE] if kept == job.keep else floor
        spent[job.part, 0] += work
        scans += 1
        turn[level + 1], width[level + 1] = 0 if level else job.part, viable if level + 1 < depth else 0
        while level >= len(prefix):  # Find the next conjunction whose refinements may still matter.
            at, deeper = turn[level + 1], level + 1
            if at + 1 >= width[deeper]:
                level -= 1
                turn[deeper - 1] += job.parts - 1 if level == 0 else 0
            elif bounds[deeper, at] < floor:
                turn[deeper] += 1 if level else job.parts
            else:
                turn[deeper] += 1
                line = path[level] = lines[deeper, at]
                sizes[deeper] = intersect(up, level, above, line, deeper) + intersect(down, level, below, line, deeper)
                level = deeper
                break
    return heap[:kept]


@kernel
def _fill(stack: Bits) -> None:
    for word in range(stack.shape[1]):
        stack[0, word] = ~np.uint64(0)


@kernel
def _total(spent: Floats) -> float:
    total = 0.0
    for part in range(len(spent)):
        total += spent[part, 0]
    return total


@kernel
def _weigh(stack: Bits, level: int, bits: Bits, line: int, values: Floats) -> tuple[float, float]:
    """The sum and the greatest of the values of the rows that two sets share."""
    total, peak = 0.0, -np.inf
    for word in range(stack.shape[1]):
        both = stack[level, word] & bits[line, word]
        if both:
            peak, some = max(peak, values[np.uint64(64 * word + lowest(both))]), 0.0
            while both:
                some += values[np.uint64(64 * word + lowest(both))]
                both &= both - np.uint64(1)
            total += some
    return total, peak


@kernel
def _overlaps(up: Bits, down: Bits, level: int, size: int, taken: Taken) -> bool:
    for other in range(len(taken.sizes)):
        shared = common(up, level, taken.above, other) + common(down, level, taken.below, other)
        if shared / (size + taken.sizes[other] - shared) > taken.overlap:
            return True
    return False


@kernel
def _offer(heap: Floats, kept: int, own: float, size: int, excess: float, path: Offsets, length: int) -> int:
    """Add a result to a heap that has its worst on top, and give the heap's new length. Its last line is scratch."""
    new = len(heap) - 1
    heap[new, SCORE], heap[new, SIZE], heap[new, LENGTH], heap[new, -1] = own, size, -length, excess
    for at in range(heap.shape[1] - CONDITIONS - 1):
        place = CONDITIONS + at
        while at < length and place > CONDITIONS and heap[new, place - 1] < -path[at]:
            heap[new, place] = heap[new, place - 1]
            place -= 1
        heap[new, place] = -path[at] if at < length else 0
    hole = kept
    if kept < new:
        while hole and _worse(heap, new, (hole - 1) // 2):
            hole = _move(heap, (hole - 1) // 2, hole)
    elif _worse(heap, 0, new):
        hole = 0
        while 2 * hole + 1 < kept:
            left = 2 * hole + 1
            child = left + 1 if left + 1 < kept and _worse(heap, left + 1, left) else left
            if not _worse(heap, child, new):
                break
            hole = _move(heap, child, hole)
    _move(heap, new, hole)
    return min(kept + 1, new)


@kernel
def _worse(heap: Floats, one: int, other: int) -> bool:
    at = 0
    while at < heap.shape[1] - 1 and heap[one, at] == heap[other, at]:
        at += 1
    return bool(heap[one, at] < heap[other, at])


@kernel
def _move(heap: Floats, source: int, target: int) -> int:
    for at in range(heap.shape[1]):
        heap[target, at] = heap[source, at]
    return source
