"""The summary and the report of a merge. They lead with what became of the rows, and what needs a decision."""

from collections.abc import Sequence

import polars as pl

from assay.core.wording import count, listing, show
from assay.integration.account import Account
from assay.integration.plan import ColumnPlan, Plan, SourcePlan
from assay.report.blocks import Block, Code, Figures, Grid, Page, Section, Text

_FEW = 10
_HOW = "To accept a suggestion, remove its `enabled: false` in plan.yaml and rerun with --plan."


def merge_blocks(account: Account, plan: Plan, reading: Sequence[Block]) -> list[Block]:
    """One screen."""
    return [
        *reading,
        Section("Rows", _row_lines(account, plan)),
        Section("Columns", _column_lines(account, plan, 3 * _FEW)),
        Section("Suggested, not made", _suggestion_lines(account.suggestions, _FEW)),
        Section("Conflicts", _conflict_lines(account.conflicts)),
    ]


def merge_summary(account: Account, plan: Plan) -> list[Block]:
    """The headline figures, then what became of each source's rows."""
    figures = {
        "rows": account.frame.height,
        "columns": account.frame.width,
        "conflicts": account.conflicts.height,
        "unmatched rows": account.unmatched.height,
        "suggestions": account.suggestions.height,
    }
    return [Figures({label: f"{number:,}" for label, number in figures.items()}), *_row_lines(account, plan)]


def merge_page(account: Account, plan: Plan, reading: Sequence[Block], notes: Sequence[str]) -> Page:
    figures, *rows = merge_summary(account, plan)
    decisions = [*(Text(note, "warning") for note in notes), *_suggestion_lines(account.suggestions, 50)]
    conflicts = [*_conflict_lines(account.conflicts), Grid(account.conflicts, "All are in conflicts.csv")]
    blocks: list[Block] = [
        figures,
        Section("Needs a decision", decisions or [Text("Nothing. No match is in doubt.", "good")]),
        Section("Rows", rows),
        Section(
            "Columns",
            [
                *_column_lines(account, plan, 200),
                Section("Every column", [Grid(account.columns, most=500)], folded=True),
            ],
        ),
        Section("Conflicts", conflicts if account.conflicts.height else []),
        Section(
            "Unmatched rows", [Grid(account.unmatched, "All are in unmatched.csv")] * bool(account.unmatched.height)
        ),
        Section("Reading", reading),
        Section("Output", [Grid(account.frame, most=20), Grid(account.provenance, "The source of each value", 20)]),
        Section("plan.yaml", [Code(plan.to_yaml())], folded=True),
    ]
    return Page(" + ".join(source.name for source in plan.sources), "Merged by assay", blocks)


def _row_lines(account: Account, plan: Plan) -> list[Block]:
    first, *later = account.sources.iter_rows(named=True)
    lines: list[Block] = [Text(f"{count(first['rows'], 'row')} to begin with.", lead=f"{first['source']}:")]
    for source, counts in zip(plan.sources[1:], later, strict=True):
        lines.append(Text(_fate(source, counts), "warning" if counts["left_out"] else "plain", f"{source.name}:"))
    if account.unmatched.height:
        lines.append(Text(f"{count(account.unmatched.height, 'row')} met no row of another source.", "muted"))
    return lines


def _fate(source: SourcePlan, counts: dict[str, int]) -> str:
    if not (source.key or source.similar or counts["matched"]):
        return f"{count(counts['rows'], 'row')} added below the others, since no column identifies them."
    similar = f"similarity of {listing(source.similar, 6)}"
    how = f"on {listing(source.key, 6)}" if source.key else f"by {similar}"
    how += f" ({counts['by_similarity']:,} of them by {similar})" if source.key and counts["by_similarity"] else ""
    text = f"{counts['matched']:,} of {count(counts['rows'], 'row')} matched {how}"
    if counts["added"]:
        text += f"; {counts['added']:,} added as {count(counts['new_rows'], 'new row')}"
    text += f"; {counts['left_out']:,} left out." if counts["left_out"] else "."
    grains = {
        "finer": " It has several rows for a key, which are summarized so that rows do not multiply.",
        "coarser": " Each of its rows is looked up for all the rows that have its key.",
    }
    return text + grains.get(source.grain, "")


def _column_lines(account: Account, plan: Plan, most: int) -> list[Block]:
    went = {(source, column): into for source, column, into, _ in account.columns.iter_rows()}
    lines: list[Block] = []
    for source in plan.sources:
        for entry in (entry for entry in source.columns if entry.enabled):
            into, changes = went.get((source.name, entry.column), entry.into), changes_of(entry)
            if changes or into != entry.column or "converted" in entry.reason:
                text = " ".join(filter(None, [f"{entry.column} → {into}{changes}.", entry.reason]))
                lines.append(Text(text, lead=f"{source.name}:"))
    lines += [
        Text(f"{age.age} is checked and filled from {age.born}, as of {age.as_of}. {age.reason}") for age in plan.ages
    ]
    dropped = [drop for drop in plan.drop if drop.enabled and drop.column not in account.frame.columns]
    lines += [
        Text(f"{d.column}{f', a copy of {d.same_as}' * bool(d.same_as)}. {d.reason}", lead="Dropped") for d in dropped
    ]
    return lines[:most] + [Text(f"… and {len(lines) - most:,} more in the plan.", "muted")] * (len(lines) > most)


def changes_of(entry: ColumnPlan) -> str:
    changes = [f"× {show(entry.factor)}"] * (entry.factor is not None) + [f"+ {show(entry.offset)}"] * bool(
        entry.offset
    )
    changes += [listing((f"{code} as {name}" for code, name in entry.codes.items()), 4, quote=False)] * bool(
        entry.codes
    )
    changes += [f"read as {entry.date_order}"] * bool(entry.date_order) + ["respelt"] * (entry.prefix is not None)
    return f" ({', '.join(changes)})" if changes else ""


def _suggestion_lines(suggestions: pl.DataFrame, most: int) -> list[Block]:
    lines: list[Block] = []
    for source, kind, this, that, reason in suggestions.head(most).iter_rows():
        what = {"column": f"column {show(this)} into {show(that)}", "pair": f"{show(this, 80)} with {show(that, 80)}"}
        lines.append(Text(f"{what.get(kind, show(this))}. {reason}", "warning", f"{source}:" if source else "Drop"))
    if suggestions.height > most:
        lines.append(Text(f"… and {suggestions.height - most:,} more in suggestions.csv.", "muted"))
    return [*lines, Text(_HOW, "muted")] if lines else []


def _conflict_lines(conflicts: pl.DataFrame) -> list[Block]:
    lines: list[Block] = []
    for (column, policy), rows in conflicts.group_by("column", "policy", maintain_order=True):
        first = rows.row(0, named=True)
        example = f"{show(first['kept'])} ({first['kept_from']}) over {show(first['value'])} ({first['source']})"
        text = f"{count(rows['row'].n_unique(), 'row')}, settled by {policy}; row {first['row']:,} has {example}."
        lines.append(Text(text, lead=f"{column}:"))
    return lines
