"""Sets of rows as bits. A matrix of 64-bit words holds one set a line; kernels take the matrix and the line's number,
since a slice would cost more than a short set does."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from assay.algorithms.compiled import kernel

Bits = NDArray[np.uint64]


@intrinsic  # type: ignore[untyped-decorator]
def ones(context: Any, word: Any) -> Any:
    """In a kernel: how many bits of a word are set."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@intrinsic  # type: ignore[untyped-decorator]
def lowest(context: Any, word: Any) -> Any:
    """In a kernel: the place of a word's lowest set bit."""
    return types.int64(types.uint64), lambda target, builder, _, words: builder.cttz(
        words[0], target.get_constant(types.boolean, False)
    )


@kernel
def add(bits: Bits, line: int, row: int) -> None:
    bits[line, row >> 6] |= np.uint64(1) << np.uint64(row & 63)


@kernel
def scatter(offsets: NDArray[np.int64], codes: NDArray[np.int32], lines: NDArray[np.int32], bits: Bits) -> None:
    """Add each row to the sets of its codes, `codes[offsets[row]:offsets[row + 1]]`. A line of -1 is skipped."""
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            if lines[codes[at]] >= 0:
                add(bits, lines[codes[at]], row)


@kernel
def common(first: Bits, one: int, second: Bits, other: int) -> int:
    """How many rows two sets share."""
    shared = 0
    for word in range(first.shape[1]):
        shared += ones(first[one, word] & second[other, word])
    return shared


@kernel
def intersect(stack: Bits, source: int, bits: Bits, line: int, target: int) -> int:
    """Put the rows that `stack[source]` shares with `bits[line]` in `stack[target]`, and count them."""
    shared = 0
    for word in range(stack.shape[1]):
        both = stack[source, word] & bits[line, word]
        stack[target, word] = both
        shared += ones(both)
    return shared


@kernel
def within(bits: Bits, line: int) -> Bits:
    """All sets with only the rows of one of them, numbered anew. This is "compress" (Warren, Hacker's Delight)."""
    words, one = bits.shape[1], np.uint64(1)
    moves, places = np.empty((6, words), np.uint64), np.zeros(words + 1, np.uint64)
    for word in range(words):
        mask = bits[line, word]
        places[word + 1], gaps = places[word] + np.uint64(ones(mask)), ~mask << one
        for step in range(6):  # Which bits have to move down by 1, 2, 4, ... places.
            odd = gaps
            for power in range(6):
                odd ^= odd << np.uint64(1 << power)
            moves[step, word] = moving = odd & mask
            mask, gaps = (mask ^ moving) | (moving >> np.uint64(1 << step)), gaps & ~odd
    kept, packed = np.zeros((len(bits), np.int64(places[words]) // 64 + 2), np.uint64), np.empty(words, np.uint64)
    for other in range(len(bits)):
        for word in range(words):
            both = bits[other, word] & bits[line, word]
            for step in range(6):
                moving = both & moves[step, word]
                both = (both ^ moving) | (moving >> np.uint64(1 << step))
            packed[word] = both
        for word in range(words):
            first, shift = places[word] >> np.uint64(6), places[word] & np.uint64(63)
            kept[other, first] |= packed[word] << shift
            kept[other, first + one] = packed[word] >> one >> (np.uint64(63) - shift)
    return kept
