"""The account of a run in words and tables: how the file was read, the steps, and what happened to cells and rows."""

from collections.abc import Sequence

import polars as pl

from assay.core.findings import Finding
from assay.core.log import Notice
from assay.core.step import Step
from assay.core.wording import count, listing
from assay.io import Reading
from assay.recipe.runner import FittedStep
from assay.report.blocks import Block, Grid, Section, Text
from assay.report.charts import drawn

_REJECTS_NAMED = 10


def reading_blocks(reading: Reading, rows: int, columns: int, most: int | None = None) -> list[Block]:
    """How a source was read, with the first `most` of its notes."""
    empty = [count(reading.empty_rows, "empty row") + " skipped"] if reading.empty_rows else []
    how = "; ".join([f"{count(rows, 'row')} × {count(columns, 'column')}", *reading.layout, *empty])
    notes = reading.notes[:most]
    more = [f"… and {len(reading.notes) - len(notes)} more in the report."] if notes != reading.notes else []
    return [Text(how, lead=f"Read {reading.source}:"), *(Text(note, "muted") for note in [*notes, *more])]


def step_title(step: Step, columns: Sequence[str] | None = None, most: int = 8) -> str:
    named = columns if columns is not None else step.columns if isinstance(step.columns, list) else []
    return f"{step.step} ({listing(named, most, quote=False)})" if named else step.step


def step_lines(steps: Sequence[FittedStep], cells: dict[str, int]) -> list[Block]:
    """One line for each step that ran. `cells` counts changed cells by step name."""

    def line(fitted: FittedStep) -> Text:
        once = sum(other.step.step == fitted.step.step for other in steps) == 1
        changed = cells.get(fitted.step.step, 0) if once else 0
        fallback = f"{count(changed, 'cell')} changed." if changed else fitted.formula
        words = " ".join([fitted.step.reason or fallback, *fitted.notes])
        return Text(words, lead=f"{step_title(fitted.step, fitted.columns)}:")

    return [line(fitted) for fitted in steps]


def suggestion_lines(steps: Sequence[Step]) -> list[Block]:
    return [
        Text(step.reason or "Not enabled.", "warning", f"{step_title(step)}:") for step in steps if not step.enabled
    ]


def noted_lines(findings: Sequence[Finding]) -> list[Block]:
    return [Text(finding.message) for finding in findings if finding.status == "noted"]


def notice_lines(notices: Sequence[Notice], most: int | None = None) -> list[Block]:
    """Unparsed values come first, then unseen levels, drift and gaps. Past `most`, columns are only named."""
    order = ("blanked", "unseen", "drift", "extra", "gaps")
    ranked = sorted(notices, key=lambda notice: order.index(notice.kind) if notice.kind in order else 1)
    lines: list[Block] = [Text(f"{notice}.", "warning", f"{notice.column}:") for notice in ranked[:most]]
    rest = ranked[len(lines) :]
    for kind in dict.fromkeys(notice.kind for notice in rest):
        lines.append(
            Text(listing((n.column for n in rest if n.kind == kind), 30, quote=False), "warning", f"Also {kind}:")
        )
    return lines


def reject_lines(rejects: pl.DataFrame, total: int) -> list[Block]:
    first = rejects.head(_REJECTS_NAMED).select("line", "step", "reason", "kept").iter_rows()
    lines: list[Block] = [
        Text(f"{reason} ({step}{'; the row is kept' if kept else ''})", "warning", f"line {line}:")
        for line, step, reason, kept in first
    ]
    return lines + ([Text(f"… and {total - len(lines):,} more.", "muted")] if total > len(lines) else [])


def preview(head: pl.DataFrame) -> Grid:
    return Grid(head, "The first rows")


def step_cards(steps: Sequence[FittedStep]) -> list[Block]:
    """Each step with its reason, its formula and what it learned."""

    def card(number: int, fitted: FittedStep) -> Section:
        learned, plots = fitted.learned, fitted.step.plots(fitted.state)[:12]
        details: list[Block] = [Grid(learned, most=100)] if learned.height else []
        details += [Section("", [drawn(plot) for plot in plots], tiled=len(plots) > 1)] if plots else []
        blocks: list[Block] = [Text(fitted.step.reason)] if fitted.step.reason else []
        blocks += [Text(fitted.formula, "muted", "Formula:")] if fitted.formula else []
        blocks += [Text(note, "muted") for note in fitted.notes]
        title = f"{number}. {step_title(fitted.step, fitted.columns)}"
        return Section(title, [*blocks, Section("What it learned", details, folded=True)])

    return [card(number, fitted) for number, fitted in enumerate(steps, 1)]


def finding_lines(findings: Sequence[Finding]) -> list[Block]:
    """Findings before anything is done: doubtful ones first, then those that `prepare` would deal with."""
    leads = {"suggested": "Consider {}:", "applied": "prepare applies {}:", "noted": ""}
    return [
        Text(finding.message, "warning" if status == "suggested" else "plain", lead.format(finding.step))
        for status, lead in leads.items()
        for finding in findings
        if finding.status == status
    ]
