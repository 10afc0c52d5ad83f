"""The report of `prepare` and of `apply`. It leads with what needs a decision."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from assay.core.findings import Finding
from assay.core.wording import count, show
from assay.profiling.quality import quality_scores
from assay.profiling.table import correlations
from assay.recipe.applied import Applied
from assay.recipe.fitted import Fitted
from assay.report import account
from assay.report.before_after import change_blocks, comparison_blocks
from assay.report.blocks import Block, Code, Figures, Grid, Page, Section, Text
from assay.report.columns import correlation_blocks, gap_blocks
from assay.report.quality import score_blocks


def run_page(fitted: Fitted, applied: Applied, findings: Sequence[Finding], *, replayed: bool) -> Page:
    source, table, recipe = applied.source, applied.table, fitted.recipe
    steps = [step for step in fitted.steps if not (replayed and step.step.training_only)]
    figures = {
        "rows, in → out": f"{source.height + applied.malformed_count:,} → {table.height:,}",
        "columns, in → out": f"{len(source.schema):,} → {len(table.schema):,}",
        "steps applied": f"{len(steps):,}",
        "cells changed": f"{applied.change_counts['cells'].sum():,}",
        "rows set aside or listed": f"{applied.reject_count:,}",
    }
    reading = account.reading_blocks(applied.reading, source.height, len(source.schema))
    if applied.skipped.height:
        reading.append(Grid(applied.skipped, "Lines that are not part of the table"))
    filled = pl.DataFrame([column for column in applied.first_rejects if column.count()])
    rejects = [Grid(filled, "The first of them (all are in rejects.csv)")] * bool(applied.reject_count)
    blocks: list[Block] = [
        Figures(figures),
        Section("Needs a decision", _decisions(fitted, applied, replayed)),
        Section("About", _about(recipe.about)),
        Section("Noted", account.noted_lines(findings)),
        Section(
            "Quality", score_blocks(quality_scores(findings, source, applied.cleaned), "cleaned") if findings else []
        ),
        Section("Reading", reading),
        Section("Steps", [*account.step_cards(steps), Section("recipe.yaml", [Code(recipe.to_yaml())], folded=True)]),
        Section("Before and after", comparison_blocks(source, applied.cleaned, table, steps, applied.change_counts)),
        Section("Gaps", gap_blocks(applied.cleaned)),
        Section("Correlations", correlation_blocks(correlations(applied.cleaned))),
        Section("Changed cells", change_blocks(applied.change_counts, applied.change_examples)),
        Section("Rejected rows", rejects),
        Section("Output", [account.preview(applied.head)]),
    ]
    purpose = [f"goal: {recipe.goal}"] * bool(recipe.goal) + [f"target: {show(recipe.target)}"] * bool(recipe.target)
    how = f"Replayed with the recipe fitted on {fitted.reading.source}" if replayed else "Prepared by assay"
    return Page(applied.reading.source, " · ".join([how, *purpose]), blocks)


def _decisions(fitted: Fitted, applied: Applied, replayed: bool) -> list[Block]:
    suggestions = [] if replayed else account.suggestion_lines(fitted.recipe.steps)
    blocks = [*account.notice_lines(applied.notices, most=60), *suggestions]
    if faulty := applied.faulty_rows:
        where = "See Rejected rows below, and rejects.csv."
        blocks.insert(0, Text(where, "warning", f"{count(faulty, 'row')} could not be read or failed a check."))
    if suggestions:
        how = "To accept a suggested step, remove its `enabled: false` in recipe.yaml and rerun with --recipe."
        blocks.append(Text(how, "muted"))
    return blocks or [Text("Nothing. No value was unreadable, and no step is in doubt.", "good")]


def _about(about: Mapping[str, Any]) -> list[Block]:
    def block(name: str, value: Any) -> Block:
        title = name.replace("_", " ").capitalize()
        if isinstance(value, Mapping):
            return Grid(pl.DataFrame({"name": map(str, value), "meaning": map(str, value.values())}), title, len(value))
        return Text("; ".join(map(str, value)) if isinstance(value, list) else str(value), lead=f"{title}:")

    return [block(str(name), value) for name, value in about.items()]
