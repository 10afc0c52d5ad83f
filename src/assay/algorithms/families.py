"""Writes out the itemsets of the families that a search found, straight into their places in the result.

It is a counting sort. A shelf holds the itemsets of one count and length, and each part of the families has its own
stretch of each shelf.
"""

import numpy as np

from assay.algorithms.compiled import kernel
from assay.algorithms.eclat import Families
from assay.algorithms.lists import Codes, Lists, Offsets, offsets_of
from assay.algorithms.threads import in_parallel

_MOST_PARTS = 8
_RESULTS_PER_PART = 50_000


def unfolded(families: Families, longest: int) -> tuple[Lists, Offsets]:
    """The itemsets, each sorted, and their counts: the most frequent first, then the shortest."""
    heads, parts = families.heads, min(_MOST_PARTS, families.results // _RESULTS_PER_PART + 1)
    reach, edges, starts = _survey(heads, longest, families.results, parts)
    first_shelves = offsets_of(reach[::-1])[-2::-1].copy()
    counts = np.repeat(np.arange(len(reach))[::-1], reach[::-1])
    lengths = np.arange(len(counts)) - first_shelves[counts] + 1
    sizes = _tally(heads, edges, first_shelves, longest, len(counts))
    places = offsets_of((sizes * lengths[:, None]).ravel())
    items, widest = np.empty(places[-1], np.int32), int(np.max(heads[:, 1] + heads[:, 2], initial=0))

    def write(part: int) -> None:
        own, marked = heads[edges[part] : edges[part + 1]], families.items[starts[part] :]
        _write(own, marked, first_shelves, places[part:-1:parts].copy(), longest, widest, items)

    list(in_parallel(write, range(parts)))
    held = sizes.sum(axis=1)
    return Lists.of(np.repeat(lengths, held), items), np.repeat(counts, held)


@kernel
def _survey(heads: Codes, longest: int, results: int, parts: int) -> tuple[Offsets, Offsets, Offsets]:
    """The greatest length for each count; and the first family and item of parts with like numbers of itemsets."""
    commonest = 0
    for family in range(len(heads)):
        commonest = max(commonest, heads[family, 0])
    reach, edges, starts = np.zeros(commonest + 1, np.int64), np.zeros(parts + 1, np.int64), np.zeros(parts, np.int64)
    before = start = part = 0
    for family in range(len(heads)):
        count, core, free = heads[family, 0], heads[family, 1], heads[family, 2]
        if before * parts >= results * (part + 1):
            part += 1
            edges[part], starts[part] = family, start
        reach[count], start, ways = max(reach[count], min(core + free, longest)), start + core + free, 1
        for taken in range(min(free, longest - core) + 1):
            before, ways = before + ways, ways * (free - taken) // (taken + 1)
    for later in range(part + 1, parts + 1):
        edges[later] = len(heads)
    return reach, edges, starts


@kernel
def _tally(heads: Codes, edges: Offsets, first_shelves: Offsets, longest: int, shelves: int) -> Offsets:
    """How many itemsets each shelf gets from each part."""
    sizes = np.zeros((shelves, len(edges) - 1), np.int64)
    for part in range(len(edges) - 1):
        for family in range(edges[part], edges[part + 1]):
            count, core, free, ways = heads[family, 0], heads[family, 1], heads[family, 2], 1
            for taken in range(min(free, longest - core) + 1):
                sizes[first_shelves[count] + core + taken - 1, part] += ways
                ways = ways * (free - taken) // (taken + 1)
    return sizes


@kernel
def _write(
    heads: Codes, marked: Codes, first_shelves: Offsets, places: Offsets, longest: int, widest: int, items: Codes
) -> None:
    core, free, chosen = np.empty(widest + 1, np.int32), np.empty(widest + 1, np.int32), np.empty(widest, np.int32)
    start = 0
    for family in range(len(heads)):
        cores = frees = 0
        for at in range(start, start + heads[family, 1] + heads[family, 2]):
            core[cores] = free[frees] = marked[at] >> 1
            cores, frees = cores + 1 - (marked[at] & 1), frees + (marked[at] & 1)
        core[cores], start = 2**31 - 1, start + cores + frees
        for size in range(min(frees, longest - cores) + 1):
            shelf = first_shelves[heads[family, 0]] + cores + size - 1
            end, moved = places[shelf], 0
            for at in range(size):
                chosen[at] = at
            while moved >= 0:
                merged = 0
                for at in range(size):
                    while core[merged] < free[chosen[at]]:
                        items[end + at + merged] = core[merged]
                        merged += 1
                    items[end + at + merged] = free[chosen[at]]
                for at in range(merged, cores):
                    items[end + size + at] = core[at]
                end, moved = end + size + cores, size - 1  # The next choice, in dictionary order.
                while moved >= 0 and chosen[moved] == frees - size + moved:
                    moved -= 1
                for at in range(moved if moved >= 0 else size, size):
                    chosen[at] = chosen[at] + 1 if at == moved else chosen[at - 1] + 1
            places[shelf] = end
