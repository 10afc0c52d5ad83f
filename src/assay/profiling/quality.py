"""Scores for the six dimensions of data quality, before and after cleaning, each traced to its findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from assay.core.findings import Dimension, Finding
from assay.core.table import Table
from assay.core.wording import count

NOT_MEASURABLE = "not measurable from this table"

_FAULTS: dict[Dimension, str] = {
    "accuracy": "look wrong",
    "completeness": "are missing",
    "consistency": "disagree with other cells in form or value",
    "timeliness": "look out of date",
    "believability": "are hard to believe",
    "interpretability": "cannot be used as they are written",
}


@dataclass(frozen=True)
class Score:
    """The share of cells with no known fault of one dimension. Both shares are None if it cannot be measured."""

    dimension: Dimension
    before: float | None
    after: float | None
    evidence: str
    """The counts that the shares come from, or why there are none."""
    findings: tuple[Finding, ...] = ()


def quality_scores(findings: Sequence[Finding], before: Table, after: Table) -> list[Score]:
    """The six scores of the table as it was read, and as it is after the applied steps."""
    return [
        _score(dimension, tuple(f for f in findings if f.dimension == dimension), before, after)
        for dimension in get_args(Dimension)
    ]


def _score(dimension: Dimension, findings: tuple[Finding, ...], before: Table, after: Table) -> Score:
    if not _size(before) or not _size(after):
        return Score(dimension, None, None, f"{NOT_MEASURABLE}: it has no cells")
    if dimension == "timeliness" and not findings:
        return Score(dimension, None, None, f"{NOT_MEASURABLE}: it does not say how recent its values have to be")
    counted = findings
    if dimension == "completeness":
        # Empty cells are counted in the tables themselves, so findings add only the gaps that are in disguise.
        counted = tuple(f for f in findings if f.step == "mark_missing")
    found = _faulty(counted, before, gaps=dimension == "completeness")
    left = _faulty([f for f in counted if f.status != "applied"], after, gaps=dimension == "completeness")
    evidence = f"{found:,} of {count(_size(before), 'cell')} {_FAULTS[dimension]}; {left:,} after the applied steps"
    return Score(dimension, 1 - found / _size(before), 1 - left / _size(after), evidence, findings)


def _size(table: Table) -> int:
    return table.height * len(table.schema)


def _faulty(findings: Sequence[Finding], table: Table, *, gaps: bool) -> int:
    """Findings may be about the same cells, so those of the same columns count for at most all of their cells."""
    cells: dict[tuple[str, ...], int] = {}
    for finding in findings:
        most = table.height * (len(finding.columns) or len(table.schema))
        cells[finding.columns] = min(cells.get(finding.columns, 0) + finding.cells, most)
    empty = sum(table.missing(table.schema.names).values()) if gaps else 0
    return min(sum(cells.values()) + empty, _size(table))
