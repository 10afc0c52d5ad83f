"""`itemsets` and `associations`: what occurs together, and what follows from what."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

import polars as pl

from assay.api.basket_input import BasketKeywords, Source, read_source
from assay.api.outputs import Output, check_table_output, deliver
from assay.api.result import write_report
from assay.core.names import with_row_numbers
from assay.io import Data
from assay.io.sources import check_output
from assay.mining.associations import RuleLimits, RuleMeasure, find_rules
from assay.mining.budget import MOST_GIGABYTES, MOST_RESULTS, Budget, Floor, floors
from assay.mining.itemsets import ItemsetKind, find_itemsets
from assay.report.associations import itemsets_page, rules_page

_ENOUGH = 20


def itemsets(
    data: Data,
    output: Output = None,
    *,
    min_support: float | Literal["auto"] | None = None,
    min_count: int | None = None,
    kind: ItemsetKind = "all",
    max_length: int | None = None,
    max_results: int = MOST_RESULTS,
    max_memory: float = MOST_GIGABYTES,
    report: Output = None,
    **read: Unpack[BasketKeywords],
) -> pl.DataFrame:
    """The sets of items that enough baskets hold: `items`, `count` and `support`, the most frequent first.

    A `min_support` of "auto" is lowered in steps until there are twenty sets of several items.

    >>> itemsets([["tea", "jam"], ["tea"]], min_count=1).rows()
    [(['tea'], 2, 1.0), (['jam'], 1, 0.5), (['jam', 'tea'], 1, 0.5)]
    """
    tried, budget = floors(min_support, min_count), Budget(max_results, max_memory)
    check_table_output(output, data, read)
    if report is not None:
        check_output(Path(report), [data])
    source = read_source(data, **read)
    for floor in _for(source, tried):
        found = find_itemsets(source.baskets, floor, kind, max_length, budget)
        if len(tried) == 1 or (found["items"].list.len() >= min(2, max_length or 2)).sum() >= _ENOUGH:
            break
    if report is not None:
        write_report(itemsets_page(found, source.baskets.source, kind), report)
    return deliver(found, output, data, source.loaded)


def associations(
    data: Data,
    output: Output = None,
    *,
    min_support: float | Literal["auto"] | None = None,
    min_count: int | None = None,
    min_confidence: float = 0.5,
    min_lift: float = 0,
    consequent: Any = None,
    max_consequent: int = 1,
    max_length: int | None = None,
    no_redundant: bool = False,
    top: int | None = None,
    by: RuleMeasure = "lift",
    max_results: int = MOST_RESULTS,
    max_memory: float = MOST_GIGABYTES,
    report: Output = None,
    **read: Unpack[BasketKeywords],
) -> pl.DataFrame:
    """Rules that say "baskets with the antecedent tend to hold the consequent", with their measures, best first.

    `consequent` is an item, a column of the table, or a list of them: each rule then ends in one of those items.
    A `min_support` of "auto" is lowered in steps until there are twenty rules.

    >>> rules = associations([["tea", "jam"], ["tea"], ["egg"]], min_support=0.3, min_confidence=0.6)
    >>> rules.select("antecedent", "consequent", "count", "confidence", "lift").rows()
    [(['jam'], ['tea'], 1, 1.0, 1.5)]
    """
    tried, budget = floors(min_support, min_count), Budget(max_results, max_memory)
    check_table_output(output, data, read)
    if report is not None:
        check_output(Path(report), [data])
    source = read_source(data, **read)
    named = consequent if isinstance(consequent, list | tuple | set) else [consequent] * (consequent is not None)
    consequents = sorted({code for item in named for code in source.baskets.find(item)})
    limits = RuleLimits(min_confidence, min_lift, consequents, max_consequent, max_length, no_redundant, top, by)
    for floor in _for(source, tried):
        if (found := find_rules(source.baskets, floor, limits, budget)).height >= min(_ENOUGH, top or _ENOUGH):
            break
    if report is not None:
        write_report(rules_page(found, source.baskets.source), report)
    return deliver(found, output, data, source.loaded)


def _for(source: Source, tried: list[Floor]) -> list[Floor]:
    """Of several floors, none is so low that a single basket makes a pattern."""
    counts = dict.fromkeys(max(2, floor.of(source.baskets.lists.size)) for floor in tried)
    return tried if len(tried) == 1 else [Floor(None, least) for least in counts]


def rows_with(data: Data, items: Sequence[Any], **read: Unpack[BasketKeywords]) -> pl.DataFrame:
    """The numbered rows of the baskets that hold all these items: an itemset, or a rule's two sides together.

    >>> rows_with([["tea", "jam"], ["egg"], ["tea"]], ["tea"]).rows()
    [(1, ['tea', 'jam']), (3, ['tea'])]
    """
    source = read_source(data, **read)
    baskets = source.baskets
    chosen = baskets.lists.holding(sorted({code for item in items for code in baskets.find(item)}))
    if source.basket_of_row is None:
        numbers = pl.Series("basket", chosen.nonzero()[0] + 1)
        return pl.DataFrame([numbers, baskets.named(baskets.lists.where(chosen), "items")])
    return with_row_numbers(source.loaded.numbered.filter(chosen[source.basket_of_row] & (source.basket_of_row >= 0)))
