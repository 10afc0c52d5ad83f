"""Nearest neighbours among rows with gaps, for imputation (Troyanskaya and others, 2001)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.compiled import kernel

Array = NDArray[Any]
_BLOCK = 512
_MISMATCH = np.float32(2)
"""The squared distance between different labels: on average, that between two standardized numbers."""


@kernel
def nearest_donors(rows: Array, wanted: Array, donors: Array, labels: Array, used: Array, k: int) -> Array:
    """For each true cell of `wanted`, in row order, the `k` nearest donors that have that column; -1 if too few.

    `rows` is rows × columns and `donors` columns × rows, in float32 with NaN for gaps. The distance is the mean squared
    difference over the `used` columns that both have. Of equally near donors, the earlier wins.
    """
    firsts = np.zeros(len(rows) + 1, np.int64)
    columns = np.empty(wanted.size, np.int64)
    for row in range(len(rows)):
        firsts[row + 1] = firsts[row]
        for column in range(wanted.shape[1]):
            if wanted[row, column]:
                columns[firsts[row + 1]] = column
                firsts[row + 1] += 1
    nearest = np.full((firsts[-1], k), -1, np.int32)
    distances = np.full((firsts[-1], k), np.inf, np.float32)
    sums, shared = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for start in range(0, donors.shape[1], _BLOCK):  # Every row meets a block of donors while it is in the cache.
        size = min(_BLOCK, donors.shape[1] - start)
        for row in range(len(rows)):
            sums[:] = 0
            shared[:] = 0
            for column in range(rows.shape[1]):
                if used[column] and not np.isnan(rows[row, column]):
                    _add_squares(rows[row, column], donors[column, start : start + size], labels[column], sums, shared)
            for donor in range(size):
                sums[donor] /= shared[donor]
            for gap in range(firsts[row], firsts[row + 1]):
                _admit(sums[:size], donors[columns[gap], start : start + size], start, distances[gap], nearest[gap])
    return nearest


@kernel
def _add_squares(value: np.float32, others: Array, label: bool, sums: Array, shared: Array) -> None:
    zero, one = np.float32(0), np.float32(1)
    # Codes differ by whole numbers, so stretching and capping the square gives 0 or `_MISMATCH`.
    stretch, cap = (_MISMATCH, _MISMATCH) if label else (one, np.float32(np.inf))
    for donor in range(len(others)):
        difference = others[donor] - value
        square = difference * difference * stretch
        known = square == square
        sums[donor] += (square if square < cap else cap) if known else zero
        shared[donor] += one if known else zero


@kernel
def _admit(found: Array, offered: Array, start: int, distances: Array, nearest: Array) -> None:
    """Insert the donors that have a value and beat the farthest so far, keeping the list sorted."""
    farthest, nearer = distances[-1], np.int32(0)
    for donor in range(len(found)):
        nearer = np.int32(nearer + (found[donor] < farthest))
    if not nearer:
        return
    for donor in range(len(found)):
        if found[donor] < farthest and not np.isnan(offered[donor]):
            place = len(distances) - 1
            while place > 0 and distances[place - 1] > found[donor]:
                distances[place], nearest[place] = distances[place - 1], nearest[place - 1]
                place -= 1
            distances[place], nearest[place] = found[donor], start + donor
            farthest = distances[-1]
