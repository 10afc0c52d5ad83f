"""Association rules, with their measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import comb
from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from assay.algorithms import rule_splits
from assay.algorithms.eclat import BYTES_PER_ITEM
from assay.algorithms.families import unfolded
from assay.algorithms.lists import Lists, Offsets, offsets_of
from assay.algorithms.quality import rule_measures
from assay.algorithms.threads import in_parallel
from assay.core.errors import UsageError
from assay.core.progress import task
from assay.mining.baskets import Baskets
from assay.mining.budget import Budget, Floor, check_range
from assay.mining.itemsets import families, longest_of

RuleMeasure = Literal["lift", "confidence", "support", "leverage", "conviction"]
_BYTES_PER_RULE = 160
_SPLITS_PER_PART = 500_000
_SPLITS_PER_ITEMSET = 100


@dataclass(frozen=True)
class RuleLimits:
    min_confidence: float
    min_lift: float = 0
    consequents: Sequence[int] = ()
    """The items that may be a rule's one consequent; any, if there is none."""
    max_consequent: int = 1
    max_length: int | None = None
    no_redundant: bool = False
    top: int | None = None
    by: RuleMeasure = "lift"

    def __post_init__(self) -> None:
        check_range("min-confidence", self.min_confidence, 0, 1)
        check_range("min-lift", self.min_lift, 0)
        check_range("max-consequent", self.max_consequent, 1)
        check_range("max-length", self.max_length, 2)
        check_range("top", self.top, 1)
        if self.by not in get_args(RuleMeasure):
            raise UsageError(f'--by is one of {", ".join(get_args(RuleMeasure))}, not "{self.by}".')
        if self.consequents and self.max_consequent > 1:
            raise UsageError("--consequent fixes a rule's one consequent item, so leave out --max-consequent.")


class _Rules(NamedTuple):
    itemsets: Lists
    lines: Offsets
    """A line for each rule: its itemset, the consequent's mask, and the counts of the rule and of its two sides."""


def find_rules(baskets: Baskets, floor: Floor, limits: RuleLimits, budget: Budget) -> pl.DataFrame:
    """The rules, best first."""

    def results(least: int, within: Budget) -> int | None:
        found = _rules(baskets, least, limits, within)
        return found and len(found.lines)

    size = baskets.lists.size
    if (found := _rules(baskets, floor.of(size), limits, budget)) is None:
        raise budget.refusal(floor, size, "rule", results, "a lower --max-length")
    which, masks, *counts = np.ascontiguousarray(_best(found.lines, size, limits).T)
    antecedents, consequents = (rule_splits.sides(found.itemsets, which, side) for side in (~masks, masks))
    sides = [baskets.named(antecedents, "antecedent"), baskets.named(consequents, "consequent")]
    return pl.DataFrame(sides).with_columns(count=counts[0], **rule_measures(counts[0], counts[1], counts[2], size))


def _rules(baskets: Baskets, least: int, limits: RuleLimits, budget: Budget) -> _Rules | None:
    """The rules that pass the limits, or just the top ones; None if they do not fit the budget."""
    searched: list[Lists] = []
    parts, held, spent = [np.empty((0, 5), np.int64)], 0, 0
    for only in limits.consequents or [-1]:
        if (found := _itemsets(baskets, least, only, longest_of(baskets, limits.max_length), budget)) is None:
            return None
        itemsets, counts = found
        lengths = itemsets.lengths
        sizes = range(1, (1 if only >= 0 else min(limits.max_consequent, 63)) + 1)
        ways = np.array([sum(comb(length, size) for size in sizes) for length in range(lengths.max(initial=0) + 1)])
        if (splits := offsets_of(ways[lengths]))[-1] > _SPLITS_PER_ITEMSET * budget.working:
            return None
        for lines in _split(itemsets, counts, splits, only, baskets.lists.size, limits):
            held += len(lines)
            spent += _BYTES_PER_RULE * len(lines) + BYTES_PER_ITEM * int(lengths[lines[:, 0]].sum())
            lines[:, 0] += sum(earlier.size for earlier in searched)
            parts.append(lines)
            if limits.top and held > limits.top:
                parts = [_best(np.concatenate(parts), baskets.lists.size, limits)]
                held, spent = limits.top, spent * limits.top // held
            if held > budget.results or spent > budget.bytes:
                return None
        searched.append(itemsets)
    return _Rules(Lists.joined(searched), np.concatenate(parts))


def _itemsets(baskets: Baskets, least: int, only: int, longest: int, budget: Budget) -> tuple[Lists, Offsets] | None:
    """The itemsets that rules are made of. For a fixed consequent, only its own baskets need to be searched."""
    lists = baskets.lists if only < 0 else baskets.lists.where(baskets.lists.holding([only]))
    if (found := families(lists, least, "all", longest, budget.working, budget)) is None:
        return None
    itemsets, counts = unfolded(found, longest)
    if only >= 0:
        antecedents = ~itemsets.holding([only]) & (itemsets.lengths < longest)
        counts[antecedents] = rule_splits.recounted(itemsets.where(antecedents), baskets.lists, len(baskets.names))
    return itemsets, counts


def _split(
    itemsets: Lists, counts: Offsets, splits: Offsets, only: int, baskets: int, limits: RuleLimits
) -> Iterator[Offsets]:
    """The rules, a part at a time, so that a top K never holds them all."""
    index = rule_splits.indexed(itemsets, counts)
    most = min(limits.max_consequent, 63)
    sought = rule_splits.Sought(float(limits.min_confidence), most, only, bool(limits.no_redundant))

    def part(span: tuple[int, int]) -> Offsets:
        lines = rule_splits.splits(itemsets.offsets, itemsets.items, counts, *index, sought, *span).reshape(-1, 5)
        if limits.min_lift:
            lines = lines[rule_measures(lines[:, 2], lines[:, 3], lines[:, 4], baskets)["lift"] >= limits.min_lift]
        return _best(lines, baskets, limits) if limits.top else lines

    edges = np.searchsorted(splits, np.arange(0, splits[-1], _SPLITS_PER_PART)).tolist()
    with task("Finding rules", len(edges)) as advance:
        for lines in in_parallel(part, pairwise([*edges, itemsets.size])):
            advance()
            yield lines


def _best(lines: Offsets, baskets: int, limits: RuleLimits) -> Offsets:
    """The top rules in order. Ties go to confidence, then to the order of itemsets: frequent, then short."""
    which, masks, count, antecedent, consequent = lines.T
    measure = rule_measures(count, antecedent, consequent, baskets)[limits.by]
    if limits.top and len(lines) > limits.top:
        contenders = measure >= np.partition(measure, -limits.top)[-limits.top]
        if not contenders.all():
            return _best(lines[contenders], baskets, limits)
    keys = pl.DataFrame([measure, count / antecedent, count, -which, -masks], orient="col")
    order = keys.select(pl.arg_sort_by(keys.columns, descending=True)).to_series().to_numpy()
    return np.take(lines, order[: limits.top], axis=0)
