"""Frequent itemsets: all of them, the closed ones or the maximal ones."""

from typing import Literal

import numpy as np
import polars as pl

from assay.algorithms import eclat
from assay.algorithms.families import unfolded
from assay.algorithms.lists import Lists
from assay.core.errors import UsageError
from assay.core.progress import task
from assay.mining.baskets import Baskets
from assay.mining.budget import Budget, Floor, check_range

ItemsetKind = Literal["all", "closed", "maximal"]
_KINDS = {"all": eclat.ALL, "closed": eclat.CLOSED, "maximal": eclat.MAXIMAL}


def families(lists: Lists, least: int, kind: str, longest: int, most: int, budget: Budget) -> eclat.Families | None:
    """The search's compact result, or None if it has over `most` itemsets or does not fit the budget."""
    limits = np.array([most, budget.bytes, budget.visits], np.float64)
    with task("Finding itemsets", eclat.PARTS) as advance:
        return eclat.search(lists, eclat.Wanted(least, _KINDS[kind], longest), limits, advance)


def longest_of(baskets: Baskets, max_length: int | None) -> int:
    return min(max_length or len(baskets.names), len(baskets.names))


def find_itemsets(
    baskets: Baskets, floor: Floor, kind: ItemsetKind, max_length: int | None, budget: Budget
) -> pl.DataFrame:
    """`items`, `count` and `support`: the most frequent first, then the shortest."""
    if kind not in _KINDS:
        raise UsageError(f'--kind is all, closed or maximal, not "{kind}".')
    check_range("max-length", max_length, 1)
    longest, size = longest_of(baskets, max_length), baskets.lists.size

    def results(least: int, within: Budget) -> int | None:
        found = families(baskets.lists, least, kind, longest, within.results, within)
        return found and found.results

    found = families(baskets.lists, floor.of(size), kind, longest, budget.results, budget)
    if found is None:
        others = "a lower --max-length" + (" or --kind closed" if kind == "all" else "")
        raise budget.refusal(floor, size, "itemset", results, others)
    itemsets, counts = unfolded(found, longest)
    return pl.DataFrame({"items": baskets.named(itemsets, "items"), "count": counts, "support": counts / size})
