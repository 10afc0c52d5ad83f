"""Writes out the itemsets of the families that a search found, straight into their places in the result."""

from itertools import pairwise

import numpy as np

from assay.algorithms.compiled import kernel
from assay.algorithms.eclat import Families
from assay.algorithms.lists import Codes, Lists, Offsets, offsets_of
from assay.algorithms.threads import in_parallel

_ITEMS_PER_PART = 1_000_000


def unfolded(families: Families, longest: int) -> tuple[Lists, Offsets]:
    """The itemsets, each sorted, and their counts: the most frequent first, then the shortest."""
    counts, cores, free = families.heads.T.astype(np.int64)
    # A block is the itemsets that take a given number of one family's free items.
    blocks = np.minimum(free, longest - cores) + 1
    family = np.repeat(np.arange(len(counts)), blocks)
    taken = np.arange(len(family)) - offsets_of(blocks)[family]
    lengths = cores[family] + taken
    keys = (counts.max(initial=0) - counts[family]) * (lengths.max(initial=0) + 1) + lengths
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    family, taken, lengths = family[order], taken[order], lengths[order]
    sizes = _choices(free[family], taken)
    places, starts = offsets_of(sizes * lengths), offsets_of(cores + free)
    items = np.empty(places[-1], np.int32)

    def write(span: tuple[int, int]) -> None:
        _write(families.items, starts, family, taken, places, *span, int((cores + free).max()), items)

    edges = np.searchsorted(places, np.arange(0, places[-1], _ITEMS_PER_PART)).tolist()
    list(in_parallel(write, pairwise([*edges, len(family)])))
    return Lists.of(np.repeat(lengths, sizes), items), np.repeat(counts[family], sizes)


@kernel
def _choices(free: Offsets, taken: Offsets) -> Offsets:
    ways = np.empty(len(free), np.int64)
    for block in range(len(free)):
        ways[block] = 1
        for step in range(taken[block]):
            ways[block] = ways[block] * (free[block] - step) // (step + 1)
    return ways


@kernel
def _write(
    marked: Codes, starts: Offsets, family: Offsets, taken: Offsets, places: Offsets,
    first: int, last: int, widest: int, items: Codes,
) -> None:  # fmt: skip
    core, free, chosen = np.empty(widest + 1, np.int32), np.empty(widest, np.int32), np.empty(widest, np.int32)
    for block in range(first, last):
        cores = frees = 0
        for at in range(starts[family[block]], starts[family[block] + 1]):
            if marked[at] & 1:
                free[frees], chosen[frees] = marked[at] >> 1, frees
                frees += 1
            else:
                core[cores] = marked[at] >> 1
                cores += 1
        core[cores] = 2**31 - 1
        end, size = places[block], taken[block]
        while True:
            merged = 0
            for at in range(size):
                while core[merged] < free[chosen[at]]:
                    items[end + at + merged] = core[merged]
                    merged += 1
                items[end + at + merged] = free[chosen[at]]
            for at in range(merged, cores):
                items[end + size + at] = core[at]
            end += size + cores
            if end == places[block + 1]:
                break
            moved = size - 1  # The next choice, in dictionary order.
            while chosen[moved] == frees - size + moved:
                moved -= 1
            chosen[moved] += 1
            for at in range(moved + 1, size):
                chosen[at] = chosen[at - 1] + 1
