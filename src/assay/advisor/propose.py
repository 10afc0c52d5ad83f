"""The advisor: each part looks at the table as the parts before it left it."""

from collections.abc import Collection, Mapping
from typing import Literal

import polars as pl

from assay.advisor.draft import Draft
from assay.advisor.sentinels import advise_sentinels
from assay.advisor.text import advise_later_spellings, advise_text
from assay.advisor.values import advise_parses, recognise
from assay.core.progress import task
from assay.core.table import Table

Depth = Literal["parse", "labels", "clean", "model"]
"""How far to go. `parse` reads notation and missing markers, and `labels` also merges variants of case and spacing.

The other two are the goals.
"""


def propose(
    table: Table,
    target: str | None,
    depth: Depth,
    keep: Collection[str] = (),
    *,
    suggest: bool = True,
    remark: bool = True,
    replayed: bool = True,
    labels: Mapping[str, pl.Series] | None = None,
) -> Draft:
    """Propose a recipe, fitting it on the way.

    Without `suggest`, it skips the searches that never apply a step; without `remark`, also the warnings on the target
    and on useless columns; without `replayed`, the steps for later files. `labels` are the distinct values of the
    text columns, if those are at hand.
    """
    draft, mending = Draft(table, target, keep, labels), depth in ("clean", "model")
    with task("Looking at the values"):
        advise_text(draft, variants=depth != "parse")
        # Numbers and dates are recognised before any repair, so that they are never respelt as labels.
        parses = recognise(draft)
        if mending:
            from assay.advisor.repairs import advise_repairs

            advise_repairs(draft, parses, suggest=suggest)
        advise_parses(draft, parses)
        advise_sentinels(draft)
        if mending and replayed:
            advise_later_spellings(draft)
    if mending:
        with task("Looking at columns and rows"):
            _advise_table(draft, for_model=depth == "model", suggest=suggest, remark=remark)
    return draft


def _advise_table(draft: Draft, *, for_model: bool, suggest: bool, remark: bool) -> None:
    from assay.advisor import checks, model, structure, target

    structure.advise_ids(draft)
    if suggest:
        checks.advise_checks(draft)
        structure.advise_rows(draft)
    if remark or for_model:
        target.advise_target(draft, remove_copies=for_model)
        structure.advise_useless(draft, remove=for_model)
    if for_model:
        structure.advise_codes(draft)
        model.advise_model(draft)
