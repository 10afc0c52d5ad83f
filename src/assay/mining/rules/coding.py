"""A frame as the ranks that the kernels search, and their tests as conditions on the frame."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from assay.algorithms.rule_kernels import MISSING, NOTHING, TOP, Array, Examples, loosest, renumbered, slots_of
from assay.core.conditions import Condition, merged, threshold_between
from assay.core.schema import Column

WHY_UNUSED = {"id": "an id", "text": "free text", "other": "neither numbers, labels nor dates"}
_BINS = 128
_MOST_SWEEPS = 4


@dataclass(frozen=True)
class Feature:
    name: str
    ordered: bool
    values: pl.Series
    """The distinct values, sorted."""
    ranks: Array
    """Each row's place among them, or -1."""

    def among(self, rows: Array) -> Feature:
        """The feature of a frame that has only these rows."""
        held, ranks = renumbered(self.ranks, rows, len(self.values))
        values = self.values[held] if len(held) < len(self.values) else self.values
        return Feature(self.name, self.ordered, values, ranks)

    def cut(self, below: int, above: int) -> tuple[Any, int]:
        """The shortest threshold between two ranks, and the highest rank that does not exceed it."""
        threshold = threshold_between(self.values[below], self.values[above])
        return threshold, bisect_right(self.values, threshold, below + 1, above) - 1

    def bin_starts(self) -> Array:
        """The lowest rank in each bin. Bins hold about as many rows each, or else one value."""
        if not self.ordered or len(self.values) <= _BINS:
            return np.arange(len(self.values))
        ends = np.bincount(self.ranks + 1)[1:].cumsum()
        cuts = ends.searchsorted(np.arange(_BINS) * (ends[-1] / _BINS), "right")
        # A value that fills bins by itself must not take the next values along.
        return np.unique(np.concatenate([cuts, cuts[1:][cuts[1:] == cuts[:-1]] + 1]).clip(max=len(ends) - 1))


def features_of(
    frame: pl.DataFrame, columns: Sequence[Column], each: Callable[..., Iterable[Feature]]
) -> list[Feature]:
    """`each` is `map`, or one that uses all cores."""
    texts = _ranked_texts(pl.DataFrame([frame[c.name] for c in columns if frame[c.name].dtype == pl.String]))

    def feature(column: Column) -> Feature:
        ordered = column.kind in ("numeric", "date") or (column.kind == "ordinal" and column.is_number)
        cells = frame[column.name]
        cells = cells.cast(pl.Float64) if ordered and cells.dtype.is_decimal() else cells
        return Feature(column.name, ordered, *(texts.get(column.name) or ranked(cells)))

    return list(each(feature, columns))


def ranked(cells: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct values in order, and each cell's place among them, which is -1 for a gap."""
    if cells.dtype == pl.String:
        return _ranked_texts(cells.to_frame())[cells.name]
    present = cells.drop_nulls() if cells.has_nulls() else cells
    keys = present.rank("dense") if cells.dtype in (pl.Decimal, pl.Int128) else present
    numbers = keys if keys.dtype.is_numeric() else keys.to_physical()
    distinct, places = _unique(numbers.to_numpy())
    ranks = np.full(len(cells), MISSING, np.int32)
    ranks[cells.is_not_null().to_numpy() if cells.has_nulls() else slice(None)] = places
    holders = np.empty(len(distinct), np.uint32)
    holders[places] = np.arange(len(places))
    return present[holders], ranks


def _unique(numbers: Array) -> tuple[Array, Array]:
    """Small whole numbers, such as classes, need no sorting."""
    if numbers.dtype.kind == "i" and len(numbers) and numbers.min() >= 0 and numbers.max() < len(numbers):
        return renumbered(numbers.astype(np.int32), np.arange(len(numbers)), int(numbers.max()) + 1)
    return np.unique(numbers, return_inverse=True)


def _ranked_texts(frame: pl.DataFrame) -> dict[str, tuple[pl.Series, Array]]:
    """`ranked` for columns of text. They share their queries, which on a short table cost more than the work."""
    if not frame.width:
        return {}
    values = {lists.name: lists[0] for lists in frame.select(pl.all().unique().drop_nulls().sort().implode())}
    coded = frame.cast({name: pl.Enum(own) for name, own in values.items()})
    places = coded.select(pl.all().to_physical().cast(pl.Int32).fill_null(MISSING))
    return {ranks.name: (values[ranks.name], ranks.to_numpy()) for ranks in places}


class Coded:
    """The features of a training frame."""

    def __init__(self, features: Sequence[Feature], height: int) -> None:
        self.features = features
        self.ordered = np.array([feature.ordered for feature in features], bool)
        self.ranks = np.array([feature.ranks for feature in features], np.int32).reshape(len(features), height)
        lowest = [np.concatenate([[MISSING], f.bin_starts(), [len(f.values)]]) for f in features]
        self._starts, self._lowest = np.cumsum([0, *map(len, lowest)]), np.concatenate([*lowest, [0]])
        self._slots = slots_of(self.ranks, self._starts, self._lowest)

    def ranks_of(self, rows: Array) -> Array:
        """Features × some of the rows."""
        return self.ranks if self._are_all(rows) else self.ranks.take(rows, 1)

    def examples(self, rows: Array, positive: Array, weights: Array) -> Examples:
        """Some of the rows, as a problem of two classes."""
        ranks, slots = self.ranks_of(rows), self._slots if self._are_all(rows) else self._slots.take(rows, 0)
        return Examples(ranks, slots, self._starts, self._lowest, self.ordered, positive.view(np.uint8), weights)

    def _are_all(self, rows: Array) -> bool:
        return len(rows) == len(self._slots) and bool((np.diff(rows) == 1).all())

    def conditions(self, tests: Array, ranks: Array, reaching: Array) -> tuple[Condition, ...]:
        """The fewest and shortest conditions that cover the same `reaching` rows as the tests do."""
        for _ in range(_MOST_SWEEPS):
            before, (tests, conditions) = tests, self._sweep(tests, ranks, reaching)
            # A threshold that moved in may have shut out the very row that kept an earlier one long.
            if len(tests) == len(before) and (np.diff(tests[1:, 1:3]) >= np.diff(before[1:, 1:3])).all():
                break
        return merged(conditions)

    def _sweep(self, tests: Array, ranks: Array, reaching: Array) -> tuple[Array, list[Condition]]:
        """Drop or shorten each test in turn, given the others as they then stand."""
        tests, conditions = tests.copy(), list[Condition]()
        while (place := len(conditions)) < len(tests):
            number, low, high, skip = tests[place].tolist()
            feature = self.features[number]
            below, above, needed = loosest(ranks, reaching, tests, place)
            if not needed and len(tests) > 1:
                tests = np.delete(tests, place, axis=0)
            elif high == MISSING:
                conditions.append(Condition(feature.name, "missing"))
            elif skip != NOTHING:
                conditions.append(Condition(feature.name, "!=", feature.values[skip]))
            elif not feature.ordered and low == high:
                conditions.append(Condition(feature.name, "=", feature.values[low]))
            elif below == MISSING or above == TOP:
                conditions.append(Condition(feature.name, "present"))
                tests[place, 1:3] = 0, TOP
            else:
                threshold, cut = feature.cut(below, above)
                conditions.append(Condition(feature.name, "<=" if high < TOP else ">", threshold))
                tests[place, 1:3] = (0, cut) if high < TOP else (cut + 1, TOP)
        return tests, conditions
