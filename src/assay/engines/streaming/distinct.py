"""The number of different values in a column, in bounded memory.

Each value becomes a key of 64 bits: a number or a date is its own, and anything else is hashed. Each part's keys are
sorted onto the disk, and then one range of keys at a time is gathered from all parts.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from assay.engines.streaming.scratch import Scratch

if TYPE_CHECKING:
    from assay.core.stored import Array

_SPREAD = 0x9E3779B97F4A7C15
"""Multiplying by it spreads keys evenly, and, since it is odd, keeps different ones different."""


def count_distinct(parts: Iterable[pl.Series], ranges: int, folder: Path | None) -> int:
    """Gaps do not count. Memory holds the different values of one part, or of one of `ranges` equal shares."""
    import numpy as np

    scratch, runs = Scratch(folder), []
    edges = np.arange(ranges, dtype=np.uint64) * np.uint64((2**64 - 1) // ranges)
    for values in parts:
        keys = _once(_keys(values.drop_nulls()) * np.uint64(_SPREAD))
        runs.append(scratch.append(keys.tobytes()) + 8 * np.append(keys.searchsorted(edges), len(keys)))

    def within(share: int) -> Array:
        slices = (scratch.read(run[share], run[share + 1] - run[share]) for run in runs)
        return np.frombuffer(bytearray().join(slices), np.uint64)

    return sum(len(_once(within(share))) for share in range(ranges))


def _keys(values: pl.Series) -> Array:
    physical = values.to_physical()
    if physical.dtype.is_float():
        floats: Array = physical.cast(pl.Float64).to_numpy() + 0.0  # This makes -0.0 into 0.0.
        return floats.view("uint64")
    if physical.dtype in (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt64, pl.Boolean):
        return physical.to_numpy().astype("uint64")
    return physical.hash().to_numpy()


def _once(keys: Array) -> Array:
    """Sorted and without repeats. It sorts in place, and is many times quicker than `numpy.unique`, which hashes."""
    import numpy as np

    keys.sort()
    return np.asarray(keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]])
