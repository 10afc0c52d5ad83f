"""Splits frequent itemsets into rules (Agrawal and Srikant, 1994). A part of an itemset is a mask of its places.

Counts of parts are looked up by the XOR of a random key for each item. That is exact: every part of a frequent itemset
is in the index, and an index in which two itemsets share a key is built again with other keys.
"""

from typing import NamedTuple

import numpy as np

from assay.algorithms.bitsets import Bits, intersect, lowest, ones, scatter
from assay.algorithms.compiled import kernel
from assay.algorithms.lists import Codes, Lists, Offsets, roomy


class Index(NamedTuple):
    keys: Offsets
    slots: Offsets
    """A hash table with a key and a count in each line."""


class Sought(NamedTuple):
    confidence: float
    most_consequents: int
    only: int
    """The item that is the consequent, or -1 for any."""
    no_redundant: bool


def indexed(itemsets: Lists, counts: Offsets) -> Index:
    chance = np.random.default_rng(0)
    while True:
        keys = chance.integers(1, 2**62, int(itemsets.items.max(initial=0)) + 1)
        slots = np.zeros((1 << (3 * itemsets.size // 2).bit_length(), 2), np.int64)
        if _fill(itemsets.offsets, itemsets.items, counts, keys, slots):
            return Index(keys, slots)


@kernel
def _slot(slots: Offsets, key: int) -> int:
    slot = key & (len(slots) - 1)
    while slots[slot, 1] and slots[slot, 0] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _fill(offsets: Offsets, items: Codes, counts: Offsets, keys: Offsets, slots: Offsets) -> bool:
    for itemset in range(len(counts)):
        key = 0
        for at in range(offsets[itemset], offsets[itemset + 1]):
            key ^= keys[items[at]]
        slot = _slot(slots, key)
        if slots[slot, 1]:
            return False
        slots[slot, 0], slots[slot, 1] = key, counts[itemset]
    return True


@kernel
def splits(
    offsets: Offsets,
    items: Codes,
    counts: Offsets,
    keys: Offsets,
    slots: Offsets,
    sought: Sought,
    first: int,
    last: int,
) -> Offsets:
    """The rules of some itemsets, as five numbers each: the itemset, the consequent's mask, and the counts of the rule,
    its antecedent and its consequent."""
    rules, end = np.empty(0, np.int64), 0
    own, masks, parts = np.empty(64, np.int64), np.empty(64 * 64, np.int64), np.empty(64 * 64, np.int64)
    for itemset in range(first, last):
        size, whole, allowed = offsets[itemset + 1] - offsets[itemset], 0, 0
        for place in range(size):
            item = items[offsets[itemset] + place]
            own[place] = keys[item]
            whole ^= keys[item]
            allowed |= (sought.only < 0 or item == sought.only) << place
        waiting, masks[0], parts[0] = 1, 0, 0
        while waiting and size > 1:
            waiting -= 1
            parent, parent_key = masks[waiting], parts[waiting]
            for place in range(size):
                if parent >> place or not allowed >> place & 1:
                    continue
                mask, key = parent | 1 << place, parent_key ^ own[place]
                before = slots[_slot(slots, whole ^ key), 1]
                # The quotient is correctly rounded, as the limit was, so a rule on the limit equals it.
                if counts[itemset] / before < sought.confidence:  # A larger consequent would only do worse.
                    continue
                if ones(np.uint64(mask)) < min(sought.most_consequents, size - 1):
                    masks[waiting], parts[waiting] = mask, key
                    waiting += 1
                if sought.no_redundant and _redundant(own, size, mask, whole, key, counts[itemset], before, slots):
                    continue
                if end + 5 > len(rules):
                    rules = roomy(rules, end + 5)
                for number in (itemset, mask, counts[itemset], before, slots[_slot(slots, key), 1]):
                    rules[end] = number
                    end += 1
    return rules[:end]


@kernel
def _redundant(
    own: Offsets, size: int, mask: int, whole: int, key: int, count: int, before: int, slots: Offsets
) -> bool:
    """Whether a part of the antecedent gives the consequent with at least the same confidence."""
    antecedent = (1 << size) - 1 - mask
    for single in (True, False):  # Dropping one item nearly always shows it.
        dropped = antecedent & -antecedent
        while 0 < dropped < antecedent:
            joint, rest = whole, dropped
            while rest:
                joint ^= own[lowest(np.uint64(rest))]
                rest &= rest - 1
            if slots[_slot(slots, joint), 1] * before >= count * slots[_slot(slots, joint ^ key), 1]:
                return True
            later = antecedent & -2 * dropped
            dropped = later & -later if single else (dropped - antecedent) & antecedent
    return False


def sides(itemsets: Lists, which: Offsets, masks: Offsets) -> Lists:
    """The items at the masks' places, in the given itemsets."""
    lengths = np.bitwise_count(masks & (1 << itemsets.lengths[which]) - 1)
    found = Lists.of(lengths, np.empty(int(lengths.sum()), np.int32))
    _pick(itemsets.offsets, itemsets.items, which, masks, found.items)
    return found


@kernel
def _pick(offsets: Offsets, items: Codes, which: Offsets, masks: Offsets, picked: Codes) -> None:
    end = 0
    for rule in range(len(which)):
        for place in range(offsets[which[rule] + 1] - offsets[which[rule]]):
            if masks[rule] >> place & 1:
                picked[end] = items[offsets[which[rule]] + place]
                end += 1


def recounted(itemsets: Lists, baskets: Lists, distinct: int) -> Offsets:
    """How many baskets hold each itemset."""
    used = np.bincount(itemsets.items, minlength=distinct) > 0
    lines = np.where(used, np.cumsum(used) - 1, -1).astype(np.int32)
    covers = np.zeros((int(used.sum()), (baskets.size + 63) // 64), np.uint64)
    scatter(baskets.offsets, baskets.items, lines, covers)
    return _count(itemsets.offsets, lines[itemsets.items], covers)


@kernel
def _count(offsets: Offsets, lines: Codes, covers: Bits) -> Offsets:
    counts, stack = np.empty(len(offsets) - 1, np.int64), np.empty((3, covers.shape[1]), np.uint64)
    for word in range(covers.shape[1]):
        stack[2, word] = ~np.uint64(0)
    for itemset in range(len(counts)):
        source = 2
        for at in range(offsets[itemset], offsets[itemset + 1]):
            counts[itemset], source = intersect(stack, source, covers, lines[at], at & 1), at & 1
    return counts
