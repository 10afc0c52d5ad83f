"""The search for frequent itemsets: Eclat (Zaki, 2000) on bitsets, with perfect extensions (Borgelt, 2012).

Each item is searched in a small matrix of just its own baskets. Dense baskets are kept as one matrix of bits, from
which that is cut. Sparse ones are kept as occurrence lists, as in LCM (Uno et al., 2004).

A search gives families, not itemsets: a core, and free items that each basket of the core holds too. The core with any
choice of them is an itemset of the same count, so millions of itemsets are counted before one is written.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.bitsets import Bits, add, common, intersect, scatter, within
from assay.algorithms.compiled import kernel
from assay.algorithms.lists import Codes, Lists, Offsets, prefetch, roomy
from assay.algorithms.threads import in_parallel

ALL, CLOSED, MAXIMAL = range(3)
RESULTS, BYTES, VISITS = range(3)
BYTES_PER_ITEM, BYTES_PER_RESULT = 20, 40
"""What a result costs as codes and then as a row of text in a frame."""
PARTS = 64
_DENSE = 1 / 8
Floats = NDArray[np.float64]


class Wanted(NamedTuple):
    least: int
    kind: int
    longest: int


class Families(NamedTuple):
    heads: Codes
    """A line for each family: its count, and how many core and free items it has."""
    items: Codes
    """The sorted items of each family in turn, as twice their code, plus one if they are free."""
    results: int


def search(baskets: Lists, wanted: Wanted, limits: Floats, advance: Callable[[], None]) -> Families | None:
    """All families, in an order that no thread affects; None if they pass a limit on RESULTS, BYTES or VISITS."""
    counts = np.bincount(baskets.items)
    frequent = np.flatnonzero(counts >= wanted.least)
    codes = frequent[np.argsort(counts[frequent], kind="stable")].astype(np.int32)
    ranks = np.full(len(counts), -1, np.int32)
    ranks[codes] = np.arange(len(codes))
    deepest = int(baskets.lengths.max(initial=0))
    wanted = wanted._replace(longest=min(wanted.longest, deepest))
    spent = np.zeros((PARTS, 16))  # Wide lines, so that threads do not write to the same cache line.

    if dense := counts[codes].sum() >= _DENSE * len(codes) * baskets.size:
        covers = np.zeros((len(codes), (baskets.size + 63) // 64), np.uint64)
        scatter(baskets.offsets, baskets.items, ranks, covers)
    else:
        starts = np.concatenate([[0], np.cumsum(counts[codes])])
        lines, places = _occurrences(baskets.offsets, baskets.items, ranks, starts)

    def part(number: int) -> tuple[Codes, Codes]:
        heads, items, used = np.empty(0, np.int32), np.empty(0, np.int32), np.zeros(2, np.int64)
        roots = range(len(codes) * number // PARTS, len(codes) * (number + 1) // PARTS)
        job = (wanted, deepest, limits, spent, number, used)
        if dense:
            for root in roots:
                first = root if wanted.kind == ALL else 0
                own = within(covers[first:], root - first) if 2 * counts[codes[root]] < baskets.size else covers[first:]
                heads, items = _descend(own, codes[first:], root - first, heads, items, *job)
        elif roots:
            heads, items = _project(lines, places, starts, codes, roots.start, roots.stop, heads, items, *job)
        return heads[: used[0]], items[: used[1]]

    parts = []
    for found in in_parallel(part, range(PARTS)):
        parts.append(found)
        advance()
    if _over(spent, limits):
        return None
    heads, items = map(np.concatenate, zip(*parts, strict=True))
    return Families(heads.reshape(-1, 3), items, int(spent[:, RESULTS].sum()))


@kernel
def _over(spent: Floats, limits: Floats) -> bool:
    for what in range(len(limits)):
        total = 0.0
        for part in range(len(spent)):
            total += spent[part, what]
        if total > limits[what]:
            return True
    return False


@kernel
def _occurrences(offsets: Offsets, items: Codes, ranks: Codes, starts: Offsets) -> tuple[Codes, Offsets]:
    """The baskets as rising ranks with -1 between them, and for each rank the places where it stands in those."""
    lines, places = np.empty(starts[-1] + len(offsets), np.int32), np.empty(starts[-1], np.int64)
    filled, ends = starts.copy(), np.empty(len(offsets), np.int64)
    end = 0
    for basket in range(len(offsets) - 1):
        lines[end] = -1
        end += 1
        ends[basket] = end
        for at in range(offsets[basket], offsets[basket + 1]):
            rank = ranks[items[at]]
            if rank >= 0:
                places[filled[rank]] = basket
                filled[rank] += 1
                end += 1
    lines[end] = -1
    for rank in range(len(starts) - 1):
        for at in range(starts[rank], starts[rank + 1]):
            prefetch(lines, ends[places[min(at + 8, len(places) - 1)]])
            basket = places[at]
            places[at] = ends[basket]
            lines[ends[basket]] = rank
            ends[basket] += 1
    return lines, places


@kernel
def _project(
    lines: Codes, places: Offsets, starts: Offsets, codes: Codes, first: int, last: int, heads: Codes, items: Codes,
    wanted: Wanted, deepest: int, limits: Floats, spent: Floats, part: int, used: Offsets,
) -> tuple[Codes, Codes]:  # fmt: skip
    """Search below some items, each in a matrix of its own baskets."""
    seen, local = np.zeros(len(codes), np.int32), np.zeros(len(codes), np.int32)
    frequent, own_codes = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    met, rows = np.empty(len(lines), np.uint32), np.empty(len(lines), np.uint32)
    for root in range(first, last):
        if _over(spent, limits):
            break
        end = found = size = own = 0
        for row in range(starts[root + 1] - starts[root]):
            prefetch(lines, places[min(starts[root] + row + 8, len(places) - 1)])
            at = _start(lines, places[starts[root] + row], wanted.kind)
            while lines[np.uint64(at)] >= 0:
                item = np.uint32(lines[np.uint64(at)])
                met[np.uint64(end)], rows[np.uint64(end)] = item, row
                seen[item] += 1
                if seen[item] == wanted.least:
                    frequent[found] = item
                    found += 1
                at, end = at + 1, end + 1
        for side in range(-1, 2):  # Rarer items, then the root, then commoner ones.
            own = size if side == 0 else own
            for at in range(found):
                if (frequent[at] > root) - (frequent[at] < root) == side:
                    own_codes[size] = codes[frequent[at]]
                    size = local[frequent[at]] = size + 1
        words = (starts[root + 1] - starts[root] + 63) // 64
        if 8 * size * words > limits[BYTES]:
            spent[part, BYTES] = np.inf
            break
        covers, kept = np.zeros((size, words), np.uint64), np.uint64(0)
        for at in range(end):  # Few items are frequent here. They move to the front without a branch.
            seen[met[at]], line = 0, local[met[at]]
            met[kept], rows[kept] = line, rows[at]
            kept += np.uint64(line > 0)
        for at in range(kept):
            add(covers, met[at] - 1, rows[at])
        for at in range(found):
            local[frequent[at]] = 0
        heads, items = _descend(covers, own_codes, own, heads, items, wanted, deepest, limits, spent, part, used)
    return heads, items


@kernel
def _start(lines: Codes, place: int, kind: int) -> int:
    """Where to start reading a basket. Rarer items matter only as proof that an itemset is not closed or maximal."""
    while kind != ALL and lines[place - 1] >= 0:
        place -= 1
    return place


@kernel
def _descend(
    covers: Bits, codes: Codes, root: int, heads: Codes, items: Codes,
    wanted: Wanted, deepest: int, limits: Floats, spent: Floats, part: int, used: Offsets,
) -> tuple[Codes, Codes]:  # fmt: skip
    """Search, depth first, the itemsets made of line `root` of the matrix and of later lines.

    Each level has the lines that are frequent with its itemset. Those before its turn have been searched already, so
    they only serve as proof; those after it are its tail, rarest first.
    """
    least, kind, longest = wanted
    levels = min(len(covers), deepest) + 3
    stack = np.empty((levels, covers.shape[1]), np.uint64)
    lines, order = np.empty((levels, len(covers)), np.int32), np.empty(len(covers), np.int64)
    turn, width, held = np.zeros(levels, np.int64), np.zeros(levels, np.int64), np.zeros(levels, np.int64)
    path = np.empty(levels, np.int32)
    for word in range(covers.shape[1]):
        stack[0, word] = covers[root, word]
    for line in range(len(covers)):
        lines[0, line] = line
    level, visits, turn[0], width[0] = 0, 0, root, len(covers)
    while level > 0 or turn[0] == root:
        at, below = turn[level], level + 1
        if at == width[level]:
            level -= 1
            continue
        if visits % 256 == 0 and _over(spent, limits):
            break
        visits += 1
        spent[part, VISITS] += 1
        turn[level] += 1
        count = intersect(stack, level, covers, lines[level, at], below)
        path[held[level]] = 2 * codes[lines[level, at]]
        size, proofs, closed = held[level] + 1, 0, True
        for other in range(0 if kind == ALL else at):
            shared = common(stack, below, covers, lines[level, other])
            if shared == count:
                closed = False
                break
            lines[below, proofs] = lines[level, other]
            proofs += shared >= least
        if not closed:  # Nor is anything below it.
            continue
        end = proofs
        for other in range(at + 1, 0 if kind == ALL and below == longest else width[level]):
            line = lines[level, other]
            shared = common(stack, below, covers, line)
            if shared == count:
                path[size] = 2 * codes[line] + (kind == ALL)
                size += 1
            elif shared >= least:
                place, key = end, (shared << 32) + codes[line]
                while place > proofs and order[place - 1] > key:
                    order[place], lines[below, place] = order[place - 1], lines[below, place - 1]
                    place -= 1
                order[place], lines[below, place] = key, line
                end += 1
        core = below if kind == ALL else size
        if end > proofs and core < longest:
            level, turn[below], width[below], held[below] = below, proofs, end, size
        if kind == MAXIMAL:  # Only an itemset with its whole tail can be maximal, and then nothing below it is.
            source = below
            for other in range(proofs, end):
                spare = below + 1 + other % 2
                count, source = intersect(stack, source, covers, lines[below, other], spare), spare
                if count < least:
                    break
                path[size] = 2 * codes[lines[below, other]]
                core = size = size + 1
            if count < least:
                continue
            level = below - 1
            for other in range(proofs):
                closed = closed and common(stack, source, covers, lines[below, other]) < least
        if closed and core <= longest:
            _charge(core, size - core, longest, spent, part)
            if used[0] + 3 > len(heads) or used[1] + size > len(items):
                heads, items = roomy(heads, used[0] + 3), roomy(items, used[1] + size)
            _keep(path, size, core, count, heads, items, used)
    return heads, items


@kernel
def _charge(core: int, free: int, longest: int, spent: Floats, part: int) -> None:
    choices = 1.0
    for taken in range(min(free, longest - core) + 1):
        spent[part, RESULTS] += choices
        spent[part, BYTES] += choices * (BYTES_PER_RESULT + BYTES_PER_ITEM * (core + taken))
        choices = choices * (free - taken) / (taken + 1)


@kernel
def _keep(path: Codes, size: int, core: int, count: int, heads: Codes, items: Codes, used: Offsets) -> None:
    head, start = used[0], used[1]
    heads[head], heads[head + 1], heads[head + 2] = count, core, size - core
    for at in range(size):
        place = start + at
        while place > start and items[place - 1] > path[at]:
            items[place] = items[place - 1]
            place -= 1
        items[place] = path[at]
    used[0], used[1] = head + 3, start + size
