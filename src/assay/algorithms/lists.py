"""Many short lists of codes, such as baskets and itemsets, held as two arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from assay.algorithms.compiled import kernel

Codes = NDArray[np.int32]
Offsets = NDArray[np.int64]


class Lists(NamedTuple):
    """List `i` is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: Offsets
    items: Codes

    @classmethod
    def of(cls, lengths: NDArray[Any], items: NDArray[Any]) -> Lists:
        return cls(offsets_of(lengths), np.require(items, np.int32, ["C", "W"]))

    @classmethod
    def joined(cls, parts: Sequence[Lists]) -> Lists:
        return cls.of(np.concatenate([part.lengths for part in parts]), np.concatenate([part.items for part in parts]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def holding(self, codes: Sequence[int]) -> NDArray[np.bool_]:
        """Whether each list holds all of these distinct codes."""
        found: NDArray[np.bool_] = np.diff(offsets_of(np.isin(self.items, codes))[self.offsets]) == len(codes)
        return found

    def where(self, chosen: NDArray[np.bool_]) -> Lists:
        return Lists.of(self.lengths[chosen], self.items[np.repeat(chosen, self.lengths)])

    def recoded(self, codes: NDArray[Any]) -> Lists:
        """The lists with `codes[item]` for each item, and without repeats and codes of -1."""
        offsets, items = _recode(self.offsets, self.items, codes.astype(np.int32), int(codes.max(initial=0)) + 1)
        return Lists(offsets, items[: offsets[-1]])


def offsets_of(lengths: NDArray[Any]) -> Offsets:
    """Where each list starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """In a kernel: start to fetch an element that will be needed soon."""

    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = target.make_array(array)(target, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.int64), emit


@kernel
def roomy(buffer: NDArray[Any], needed: int) -> NDArray[Any]:
    """The buffer, or a longer copy if it is too short."""
    if needed <= len(buffer):
        return buffer
    longer = np.empty(2 * needed, buffer.dtype)
    for at in range(len(buffer)):
        longer[at] = buffer[at]
    return longer


@kernel
def _recode(offsets: Offsets, items: Codes, codes: Codes, distinct: int) -> tuple[Offsets, Codes]:
    ends, kept = np.zeros(len(offsets), np.int64), np.empty(len(items), np.int32)
    last_in, end = np.zeros(distinct, np.int64), 0
    for number in range(1, len(offsets)):
        for at in range(offsets[number - 1], offsets[number]):
            code = codes[items[at]]
            if code >= 0 and last_in[code] != number:
                last_in[code], kept[end] = number, code
                end += 1
        ends[number] = end
    return ends, kept
