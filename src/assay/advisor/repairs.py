"""Proposes repairs of wrong values, before text is parsed. It applies the near certain, and suggests a few others."""

import polars as pl

from assay.advisor.dependencies import advise_dependencies, suggest_dependencies
from assay.advisor.draft import Draft
from assay.advisor.evidence import MOST_SEARCHED, Evidence
from assay.advisor.spellings import advise_spellings
from assay.advisor.values import Parses
from assay.core.findings import Finding
from assay.profiling.slides import find_slides
from assay.steps.repair.slides import MoveSlid


def advise_repairs(draft: Draft, parses: Parses, *, suggest: bool = True) -> None:
    """Put back slid values, then mend misspellings by each column's counts, then by the columns that determine it."""
    labels = [c.name for c in draft.table.schema.features if c.dtype == pl.String and c.name not in parses.columns]
    if max(len(labels), sum(c.is_number for c in draft.table.schema.features)) > MOST_SEARCHED:
        message = f"Wrong values were looked for in the first {MOST_SEARCHED} columns of text, and of numbers."
        draft.note(Finding("search_limit", (), message))
    for slide in find_slides(draft.table, draft.sample, labels[:MOST_SEARCHED]):
        step = MoveSlid(columns=[slide.column], to=slide.to, side=slide.side, keep=[])
        (draft.apply if slide.certain else draft.suggest)(step, slide.finding)
    evidence = Evidence(draft, parses, suggest)
    advise_spellings(draft, evidence, certain=True)
    advise_dependencies(draft, evidence)
    if suggest:
        advise_spellings(draft, evidence, certain=False)
        suggest_dependencies(draft, evidence)
