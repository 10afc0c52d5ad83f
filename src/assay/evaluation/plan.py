"""How a table is split: the user's options, checked, and the splits that they give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import polars as pl

from assay.algorithms import splits
from assay.algorithms.splits import Indexes, Split
from assay.core.errors import AssayError, UsageError, did_you_mean, warn
from assay.core.names import plain
from assay.core.wording import count, listing, percent
from assay.engines.local import LocalTable
from assay.evaluation.target import parsed_column

Method = Literal["cv", "holdout", "subsample", "bootstrap", "loo"]
MOST_REPEATS = 1_000
_REPEATS = {"subsample": 10, "bootstrap": 50}
USED_BY = {"folds": ("cv",), "test_share": ("holdout", "subsample"), "repeats": ("cv", "holdout", *_REPEATS)}


@dataclass(frozen=True)
class Splitting:
    """The splits of one table."""

    plan: Plan
    splits: list[Split]
    groups: Indexes | None
    aside: list[str]
    """The group or time column, which is no feature."""
    description: str

    @property
    def test_to_train(self) -> float:
        tested = sum(len(split.test) for split in self.splits)
        return tested / sum(s.rows - len(s.test) if s.chosen is None else len(np.unique(s.chosen)) for s in self.splits)


@dataclass(frozen=True)
class Plan:
    """Options for splitting. None stands for the method's default."""

    method: Method = "cv"
    folds: int | None = None
    repeats: int | None = None
    test_share: float | None = None
    no_stratify: bool = False
    group: str | None = None
    time: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in (methods := get_args(Method)):
            hint = did_you_mean(str(self.method), methods) or f" There are {', '.join(methods)}."
            raise UsageError(f'there is no method "{self.method}".{hint}')
        if self.folds is not None and self.folds < 2:
            raise UsageError(f"there must be at least 2 folds, not {self.folds}.")
        if self.repeats is not None and not 1 <= self.repeats <= MOST_REPEATS:
            raise UsageError(f"repeats must be from 1 to {MOST_REPEATS:,}, not {self.repeats}.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise UsageError(f"the test share must lie between 0 and 1, such as 0.2, not {self.test_share}.")
        if self.seed < 0:
            raise UsageError(f"the seed cannot be negative, and it is {self.seed}.")
        if self.time and (self.group or self.method not in ("cv", "holdout") or (self.repeats or 1) > 1):
            raise UsageError("a split by time has no chance in it. It takes cv or holdout, and no group or repeats.")

    def split(self, table: LocalTable, classes: Indexes | None = None) -> Splitting:
        """Split a table, spreading `classes` evenly."""
        for option, methods in USED_BY.items():
            if getattr(self, option) is not None and self.method not in methods:
                warn(f"--{option.replace('_', '-')} has no effect on the method {self.method}.")
        if table.height < 2:
            raise AssayError(f"{table.schema.source} has {count(table.height, 'row')}, which cannot be split.")
        aside = [table.schema.find(name) for name in (self.group, self.time) if name is not None]
        if (target := table.schema.target) and target.name in aside:
            raise UsageError(f'the target "{plain(target.name)}" cannot also be the group or time column.')
        if self.time is not None:
            found = self._by_time(table, aside[0])
            return Splitting(self, found, None, aside, f'{self._named(found)}, forward in "{plain(aside[0])}"')
        groups = _group_codes(table.frame[aside[0]]) if aside else None
        plain_chance = self.no_stratify or self.method in ("loo", "bootstrap")
        strata = None if classes is None or plain_chance else by_appearance(classes)
        found = self._by_chance(table.height, strata, groups)
        manner = [", stratified"] * (strata is not None) + [f', grouped by "{plain(name)}"' for name in aside]
        return Splitting(self, found, groups, aside, self._named(found) + "".join(manner))

    @property
    def _times(self) -> int:
        return 1 if self.method == "loo" else self.repeats or _REPEATS.get(self.method, 1)

    def _by_chance(self, rows: int, classes: Indexes | None, groups: Indexes | None) -> list[Split]:
        seed, repeats = self.seed, range(self._times)
        match self.method:
            case "loo":
                return splits.leave_one_out(rows, groups)
            case "bootstrap":
                return [splits.bootstrap(rows, seed, groups, repeat) for repeat in repeats]
            case "cv":
                return [s for r in repeats for s in splits.k_fold(rows, self.folds or 10, seed, classes, groups, r)]
        return [splits.holdout(rows, self.test_share or 1 / 3, seed, classes, groups, repeat) for repeat in repeats]

    def _by_time(self, table: LocalTable, name: str) -> list[Split]:
        values = parsed_column(table, name).frame[name]
        periods = values.dtype == pl.String and values.str.contains(r"^\d{4}-?(Q\d|W\d\d)$").all()
        if (
            not (values.dtype.is_temporal() or values.dtype.is_numeric() or periods)
            or values.drop_nulls().n_unique() < 2
        ):
            raise AssayError(
                f'the time column "{plain(name)}" must hold at least two different dates or numbers, and it holds '
                f"{listing(values.drop_nulls().unique(maintain_order=True)) or 'nothing'}. "
                "If they are dates that read both ways, give --date-order."
            )
        if values.null_count():
            warn(f'{count(values.null_count(), "row")} without a time in "{plain(name)}" will be in no split.')
        placed = np.flatnonzero(values.is_not_null().to_numpy())
        ranks = values.drop_nulls().rank("dense").to_numpy().astype(np.intp)
        if self.method == "cv":
            found = splits.forward_folds(ranks, self.folds or 10)
        else:
            found = [splits.forward_holdout(ranks, self.test_share or 1 / 3)]
        return [Split(table.height, placed[split.test], placed[split.train]) for split in found]

    def _named(self, found: list[Split]) -> str:
        if self.method in ("loo", "bootstrap"):
            return f"{'leave-one-out' if self.method == 'loo' else '.632 bootstrap'}, {count(len(found), 'split')}"
        times = f"{self._times} × " if self._times > 1 else ""
        if self.method == "cv":
            return f"{times}{len(found) // self._times}-fold cross-validation"
        return f"{times}holdout of {percent(sum(len(split.test) for split in found) / len(found) / found[0].rows)}"


def _group_codes(values: pl.Series) -> Indexes:
    """A group is the same whatever its case or spacing. A row without one is a group of its own."""
    keys = values.str.strip_chars().str.to_lowercase() if values.dtype == pl.String else values
    codes = keys.rank("dense").cast(pl.Int64).fill_null(0).to_numpy(writable=True)
    gaps = np.flatnonzero(codes == 0)
    codes[gaps] = codes.max() + 1 + np.arange(len(gaps))
    if len(gaps) == len(codes) or codes.max() < 2:
        raise AssayError(f'the group column "{plain(values.name)}" has fewer than two values, so it cannot be split.')
    return codes


def by_appearance(classes: Indexes) -> Indexes:
    """Numbered so that renaming or reordering the classes leaves the splits as they are."""
    _, first, place = np.unique(classes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[place]
