"""Looks far down a table before any of it is read, to settle which rows above its last ones are totals.

All ways of reading a file look at the same rows here, so they agree.
"""

from dataclasses import replace

import polars as pl

from assay.io.body import Body, Rows
from assay.io.footer import Above
from assay.io.layout import Layout
from assay.io.shapes import Sample
from assay.io.subtotals import find_subtotals, is_plain_total, label_in, stands_alone, sums_the_rest


def starts_like_total(layout: Layout) -> bool:
    return layout.first is not None and label_in(layout.first) is not None


def with_totals(layout: Layout, rows: Rows, *, complete: bool) -> Layout:
    """The layout with the totals that these first rows prove. `complete` says that there are no more."""

    def data(trial: Layout) -> pl.DataFrame:
        return Body(trial).take(rows, last=True, cut=not complete).frame

    if (first := layout.first) and starts_like_total(layout):
        trial = replace(layout, total=first, sample=Sample([row for row in layout.sample.records if row != first]))
        trial.subtotals = find_subtotals(data(trial))
        if stands_alone(first, rest := data(trial)):
            if sums_the_rest(first, Above(rest, complete)):
                note = f"Line {first.line} is the total of the rows below it, and was skipped."
                return replace(trial, notes=[*layout.notes, note])
            if is_plain_total(first) and len(first.filled) > 1 and rest.height > 1:
                note = f'Line {first.line} is labelled "{first.first}", but is not the sum of the rest, so it was kept.'
                layout = replace(layout, notes=[*layout.notes, note])
    return replace(layout, subtotals=find_subtotals(data(layout)))
