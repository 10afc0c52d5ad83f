"""Proposes `mark_missing` for sentinel numbers and dates."""

from collections import defaultdict
from datetime import date

from assay.advisor.draft import Draft
from assay.advisor.values import propose
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.wording import count, listing, percent, show
from assay.profiling.sentinels import Sentinel, find_sentinels
from assay.steps.parse.markers import MarkMissing


def advise_sentinels(draft: Draft) -> None:
    """Mark the sentinels that have strong evidence, and suggest the rest. In the target they are only suggested."""
    schema = draft.table.schema
    names = [c.name for c in schema if c.role in ("feature", "target") and c.kind in ("numeric", "date")]
    groups: dict[tuple[bool, tuple[float | date, ...]], list[Finding]] = defaultdict(list)
    for sentinel in find_sentinels(draft.table, names):
        sure = sentinel.strong and schema[sentinel.column].role != "target"
        values = tuple(
            int(v) if isinstance(v, float) and v.is_integer() and abs(v) < 1e15 else v for v in sentinel.values
        )
        groups[sure, values].append(_finding(sentinel, draft.table.height, sure))
    for (sure, values), findings in groups.items():
        step = MarkMissing(columns=[finding.columns[0] for finding in findings], values=list(values))
        propose(draft, step, findings, sure=sure)


def _finding(sentinel: Sentinel, rows: int, sure: bool) -> Finding:
    cells = f"{count(sentinel.cells, 'cell')} ({percent(sentinel.cells / rows)})"
    others = "there is no other value"
    if sentinel.low is not None:
        others = f"the other values run from {show(sentinel.low)} to {show(sentinel.high)}"
    shared = f", and {sentinel.shared} columns share it" if sentinel.shared > 1 else ""
    verb = "stands" if sure else "may stand"
    message = (
        f'In "{plain(sentinel.column)}", {listing(sentinel.values)} {verb} for a gap in {cells}: {others}{shared}.'
    )
    return Finding("sentinel", (sentinel.column,), message, sentinel.cells, "completeness" if sure else "believability")
