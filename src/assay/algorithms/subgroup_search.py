"""The top K subgroups: by exact search or beam search, and with a limit on how far they overlap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assay.algorithms.bitsets import Bits
from assay.algorithms.refinement import CONDITIONS, LENGTH, SCORE, SIZE, Job, Space, Taken, refine
from assay.algorithms.threads import in_parallel

_PARTS = 16
_POOL_PER_RESULT = 20
_WORDS_FOR_THREADS = 200_000


class Subgroup(NamedTuple):
    """Subgroups sort best first. Ties go to the larger, then the shorter, then the one of earlier conditions."""

    rank: tuple[float, ...]
    conditions: tuple[int, ...]
    score: float
    size: int
    excess: float


@dataclass
class Search:
    """Exact while `work` lasts, and a beam search after that. Neither depends on the number of threads."""

    space: Space
    depth: int
    width: int
    work: float
    exact: bool = True
    """Whether all that was found so far is exact."""

    def top(self, wanted: int, overlap: float, advance: Callable[[int], None]) -> list[Subgroup]:
        """The best subgroup, then the best that overlaps no earlier one by more than `overlap`, and so on."""
        chosen: list[Subgroup] = []
        while len(chosen) < wanted:
            keep = (wanted - len(chosen)) * (1 if overlap == 1 else _POOL_PER_RESULT)
            pool = self.best(keep, 0.0, chosen, overlap)
            fresh = pool if overlap == 1 else self._apart(pool, overlap, wanted - len(chosen))
            chosen += fresh
            advance(len(fresh))
            if len(pool) < keep:
                break
        return sorted(chosen)

    def best(self, keep: int, floor: float, chosen: Sequence[Subgroup] = (), overlap: float = 1.0) -> list[Subgroup]:
        """The best of those that score at least `floor`, and that do not overlap the chosen ones too far."""
        above, below = (_covers(bits, chosen) for bits in (self.space.above, self.space.below))
        taken = Taken(above, below, np.array([one.size for one in chosen], np.int64), float(overlap))
        found = [one for one in self._beam(taken, chosen, keep) if one.score >= floor][:keep]
        if not self.exact or self.depth == 1:
            return found
        # The beam's results are a floor for the exact search from its first step.
        job = Job(self.depth, keep, found[-1].score if len(found) == keep else floor, 0, _PARTS, float(self.work))
        rarest_first = np.argsort(np.bitwise_count(self.space.above).sum(axis=1), kind="stable")
        spent = np.zeros((_PARTS, 16))  # Wide lines, so that threads do not write to the same cache line.

        def part(number: int) -> np.ndarray:
            return refine(self.space, taken, np.empty(0, np.int64), rarest_first, job._replace(part=number), spent)

        lines = list(in_parallel(part, range(_PARTS)))
        self.work -= spent.sum()
        self.exact = bool(self.work >= 0)
        return _ranked(lines, keep) if self.exact else found

    def _beam(self, taken: Taken, chosen: Sequence[Subgroup], keep: int) -> list[Subgroup]:
        """Refine the best few of each length by one condition (Clark and Niblett, 1989)."""
        columns, job = self.space.columns, Job(1, max(keep, 4 * self.width), 0.0)

        def refinements(conditions: tuple[int, ...]) -> np.ndarray:
            prefix = np.array(conditions, np.int64)
            others = np.flatnonzero((columns[:, None] != columns[prefix]).all(axis=1))
            return refine(self.space, taken, prefix, others, job, np.zeros((1, 1)))

        mapped = in_parallel if self.space.above.size + self.space.below.size > _WORDS_FOR_THREADS else map
        beam: list[tuple[int, ...]] = [()]
        found: list[Subgroup] = []
        for length in range(1, self.depth + 1):
            found += (level := _ranked(list(mapped(refinements, beam)), job.keep))
            unlike = {(one.size, one.excess): one.conditions for one in reversed(level)}
            best = [one.conditions for one in level if unlike[one.size, one.excess] == one.conditions][: self.width]
            # What overlaps a chosen subgroup too far may still have a part that does not.
            if not (beam := [*{*best, *(one.conditions[:length] for one in chosen if len(one.conditions) >= length)}]):
                break
        return sorted(found)

    def _apart(self, pool: Sequence[Subgroup], overlap: float, wanted: int) -> list[Subgroup]:
        covers = np.hstack([_covers(bits, pool) for bits in (self.space.above, self.space.below)])
        sizes, free, picked = np.array([one.size for one in pool]), np.ones(len(pool), bool), list[Subgroup]()
        while free.any() and len(picked) < wanted:
            picked.append(pool[best := int(free.argmax())])
            shared = np.bitwise_count(covers & covers[best]).sum(axis=1, dtype=np.int64)
            free &= shared / (sizes + sizes[best] - shared) <= overlap
        return picked


def _covers(bits: Bits, subgroups: Sequence[Subgroup]) -> Bits:
    covers = np.empty((len(subgroups), bits.shape[1]), np.uint64)
    for cover, one in zip(covers, subgroups, strict=True):
        np.bitwise_and.reduce(bits[list(one.conditions)], out=cover)
    return covers


def _ranked(parts: Sequence[np.ndarray], keep: int) -> list[Subgroup]:
    """The best of the lines that `refine` gave, once each."""
    lines = np.concatenate(parts)
    lines = lines[np.lexsort(-lines.T[::-1])]
    lines = lines[np.diff(lines, axis=0, prepend=np.inf).any(axis=1)][:keep]
    found = []
    for rank in (-lines).tolist():
        conditions = tuple(map(int, rank[CONDITIONS : CONDITIONS + int(rank[LENGTH])]))
        found.append(Subgroup(tuple(rank), conditions, -rank[SCORE], int(-rank[SIZE]), -rank[-1]))
    return found
