"""Seeded splits of row numbers into training and test rows.

All chance comes from the raw output of PCG64, which NumPy keeps the same on every machine and in every version.
`classes` and `groups` are one whole-number code a row. Classes are spread evenly, and a group is never divided.
"""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    """Test rows, in order, out of `rows`. Training takes all the others unless `chosen` lists its rows."""

    rows: int
    test: Indexes
    chosen: Indexes | None = None

    @property
    def train(self) -> Indexes:
        return np.flatnonzero(np.bincount(self.test, minlength=self.rows) == 0) if self.chosen is None else self.chosen


def k_fold(
    rows: int, folds: int, seed: int = 0, classes: Indexes | None = None, groups: Indexes | None = None, repeat: int = 0
) -> list[Split]:
    """Splits that test every row once. There are fewer than `folds` only if there are fewer rows or groups.

    >>> [len(split.test) for split in k_fold(10, 3)]
    [4, 3, 3]
    """
    unit, order = _shuffled_units(rows, seed, repeat, classes, groups)
    folds = min(folds, len(order))
    fold = np.empty(len(order), np.intp)
    if groups is None:
        fold[order] = np.arange(rows) % folds
    else:
        sizes = np.bincount(unit)
        # Each group goes to the lightest fold. Large ones go first, so that the small ones can even things out.
        order = order[np.argsort(-(sizes[order] * folds * 4 // rows), kind="stable")]
        loads = [(0, number) for number in range(folds)]
        for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
            load, fold[group] = loads[0]
            heapq.heapreplace(loads, (load + size, loads[0][1]))
    return _tested_in_turn(fold[unit])


def leave_one_out(rows: int, groups: Indexes | None = None) -> list[Split]:
    """One split for each row, or for each group."""
    return _tested_in_turn(_units(rows, groups))


def holdout(
    rows: int,
    share: float = 1 / 3,
    seed: int = 0,
    classes: Indexes | None = None,
    groups: Indexes | None = None,
    repeat: int = 0,
) -> Split:
    """A split that tests `share` of the rows or groups, but at least one and never all."""
    unit, order = _shuffled_units(rows, seed, repeat, classes, groups)
    total = len(order)
    taken = (np.arange(total + 1) * _test_size(total, share) + total // 2) // total
    tested = np.zeros(total, np.bool_)
    tested[order] = np.diff(taken) > 0
    return Split(rows, np.flatnonzero(tested[unit]))


def bootstrap(rows: int, seed: int = 0, groups: Indexes | None = None, repeat: int = 0) -> Split:
    """Trains on rows or groups drawn with replacement, and tests those never drawn. It needs at least two."""
    unit = _units(rows, groups)
    total, source = int(unit.max()) + 1, np.random.PCG64([seed, repeat])
    times = np.ones(total, np.intp)
    while times.all() and total > 1:
        times = np.bincount((source.random_raw(total) % np.uint64(total)).astype(np.intp), minlength=total)
    return Split(rows, np.flatnonzero(times[unit] == 0), np.repeat(np.arange(rows), times[unit]))


def forward_folds(times: Indexes, folds: int) -> list[Split]:
    """Cuts the rows into `folds` + 1 periods, and tests each but the first after training on all earlier ones.

    `times` are ranks. Rows of the same time stay together, which may leave fewer periods.
    """
    moments, sizes = np.unique(times, return_counts=True)
    if len(moments) > folds + 1:
        wanted = np.arange(1, folds + 1) * len(times) / (folds + 1)
        starts = np.unique([_nearest_start(sizes, before) for before in wanted])
    else:
        starts = np.arange(1, len(moments))
    period = np.searchsorted(moments[starts], times, side="right")
    return [_at_period(period, number + 1) for number in range(len(starts))]


def forward_holdout(times: Indexes, share: float = 1 / 3) -> Split:
    """Tests about the latest `share` of the rows. It needs at least two different times."""
    moments, sizes = np.unique(times, return_counts=True)
    start = _nearest_start(sizes, len(times) - _test_size(len(times), share))
    return _at_period((times >= moments[start]).astype(np.intp), 1)


def _nearest_start(sizes: Indexes, before: float) -> int:
    """The moment, other than the first, that has most nearly `before` rows before it."""
    return int(np.abs(np.cumsum(sizes[:-1]) - before).argmin()) + 1


def _at_period(period: Indexes, number: int) -> Split:
    return Split(len(period), np.flatnonzero(period == number), np.flatnonzero(period < number))


def _test_size(total: int, share: float) -> int:
    return min(max(round(total * share), 1), total - 1)


def _units(rows: int, groups: Indexes | None) -> Indexes:
    return np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]


def _shuffled_units(
    rows: int, seed: int, repeat: int, classes: Indexes | None, groups: Indexes | None
) -> tuple[Indexes, Indexes]:
    """Each row's unit (itself or its group), and the units class by class, in random order within a class."""
    unit = _units(rows, groups)
    total = int(unit.max()) + 1
    order = np.argsort(np.random.PCG64([seed, repeat]).random_raw(total), kind="stable")
    if classes is None:
        return unit, order
    # A group counts as the rarest class in it, since that is the class that a fold could end up without.
    sizes = np.bincount(classes)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))
    rarest = np.full(total, len(sizes))
    np.minimum.at(rarest, unit, rarity[classes])
    return unit, order[np.argsort(rarest[order], kind="stable")]


def _tested_in_turn(fold: Indexes) -> list[Split]:
    tests = np.split(np.argsort(fold, kind="stable"), np.cumsum(np.bincount(fold))[:-1])
    return [Split(len(fold), test) for test in tests]
