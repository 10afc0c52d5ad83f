"""Advice on whole columns and rows: ids, constants, gaps, repeats and outliers."""

import re

import polars as pl

from assay import steps
from assay.advisor.draft import Draft
from assay.core.findings import Finding
from assay.core.kinds import NEARLY_UNIQUE, named_like_id
from assay.core.names import ROW
from assay.core.schema import Column
from assay.core.wording import count, listing, percent, show
from assay.profiling.columns import count_outside, fences
from assay.profiling.table import repeated_rows

_FEWEST_ROWS = 20
_COUNTER_NAME = re.compile(r"(?i)column_1|#|(s|sl|sr)?[\W_]*(no|nr|num)\.?|row|line|record|seq|key|obs")
_FAR_OUT = 3


def advise_ids(draft: Draft) -> None:
    """Declare columns that tell rows apart and say nothing about them."""
    table, sample = draft.table, draft.sample
    repeating = {
        n for n, labels in draft.plain_labels.items() if 2 * len(labels) < len(sample) - sample[n].null_count()
    }
    suspects = [c.name for c in table.schema.features if c.name not in repeating and _may_be_id(c, sample)]
    distinct, gaps = table.distinct(suspects), table.missing(suspects)
    ids = [name for name in suspects if distinct[name] >= NEARLY_UNIQUE * (table.height - gaps[name])]
    findings = [
        Finding(
            "id",
            (name,),
            f"{show(name)} has {count(distinct[name], 'different value')} in {count(table.height, 'row')}, "
            f"such as {show(sample[name].drop_nulls()[0])}: it names rows rather than describing them.",
        )
        for name in ids
    ]
    if ids:
        draft.apply(steps.SetKind(columns=ids, kind="id"), *findings)
    if known := [c.name for c in table.schema if c.role == "id"]:
        draft.note(Finding("id", tuple(known), f"Taken as an id, by its name and values: {listing(known, 6)}."))


def _may_be_id(column: Column, sample: pl.DataFrame) -> bool:
    if column.dtype.is_integer():
        counts_rows = _COUNTER_NAME.fullmatch(column.name) and sample.height >= _FEWEST_ROWS
        return bool(counts_rows) and (sample[column.name] - sample[ROW]).n_unique() == 1
    values = sample[column.name]
    if column.dtype != pl.String or (present := len(values) - values.null_count()) < _FEWEST_ROWS:
        return False
    if values.n_unique() - values.has_nulls() < NEARLY_UNIQUE * present:
        return False
    return bool(values.str.contains(r"^\S*[\d@]\S*$").sum() >= 0.9 * present)


def advise_rows(draft: Draft) -> None:
    """Point out gaps, repeated rows and far outliers. Nothing here is applied: each may well be right."""
    table = draft.table
    gaps = {name: n for name, n in table.missing([c.name for c in table.schema.features]).items() if n}
    if gaps:
        worst = sorted(gaps, key=lambda name: -gaps[name])
        shares = [f"{show(name)} {percent(gaps[name] / table.height)}" for name in worst]
        message = f"{count(sum(gaps.values()), 'cell')} missing: {listing(shares, 5, quote=False)}."
        draft.note(Finding("gaps", tuple(worst), message, sum(gaps.values()), "completeness"))
    if repeats := repeated_rows(table):
        message = f"{count(repeats, 'row repeats', 'rows repeat')} an earlier row in every column."
        draft.suggest(steps.Dedupe(), Finding("repeated_rows", (), message, repeats * len(table.schema), "consistency"))
    _advise_outliers(draft)


def _advise_outliers(draft: Draft) -> None:
    table = draft.table
    if table.height < 10:
        return
    names = [c.name for c in table.schema.features if c.kind == "numeric" and c.is_number]
    limits = {name: fences(q[0], q[1], _FAR_OUT) for name, q in table.quantiles(names, (0.25, 0.75)).items() if q}
    far = {name: n for name, n in count_outside(table, limits).items() if n}
    if not far:
        return
    moments = table.moments(list(far))

    def farthest(name: str) -> tuple[float, float]:
        (low, high), m = limits[name], moments[name]
        return max(((low - m.min) / (high - low or 1), m.min), ((m.max - high) / (high - low or 1), m.max))

    worst = sorted(far, key=lambda name: -farthest(name)[0])
    examples = [f"{far[name]:,} in {show(name)} (out to {show(farthest(name)[1])})" for name in worst]
    message = (
        f"{count(sum(far.values()), 'value lies', 'values lie')} more than {_FAR_OUT} interquartile ranges outside "
        f"the quartiles: {listing(examples, 3, quote=False)}. Cap them only if they are errors."
    )
    finding = Finding("outliers", tuple(worst), message, sum(far.values()), "believability")
    draft.suggest(steps.OutliersIqr(columns=list(far), factor=_FAR_OUT, action="cap"), finding)


def advise_useless(draft: Draft, *, remove: bool) -> None:
    """Point out columns that no model can learn from, and with `remove` take them out."""
    table, sample = draft.table, draft.sample
    features = [column.name for column in table.schema.features]
    gaps = table.missing(features)
    empty = [name for name in features if gaps[name] == table.height]
    top = sample.head(50)
    whole = [name for name in features if not gaps[name] and table.height >= 5 and top[name].n_unique() == 1]
    constant = [name for name, distinct in table.distinct(whole).items() if distinct == 1]
    ids = [column.name for column in table.schema if column.role == "id"] if remove else []
    groups = {
        "empty": (empty, "No values at all"),
        "constant": (constant, "The same value in every row"),
        "id": (ids, "An id, left out of a model's table unless --keep names it"),
    }
    findings = []
    for kind, (names, what) in groups.items():
        if names := [name for name in names if name not in draft.keep]:
            findings.append(Finding(kind, tuple(names), f"{what}: {listing(names, 6)}."))
    if remove and findings:
        draft.apply(steps.Remove(columns=[name for finding in findings for name in finding.columns]), *findings)
    else:
        for finding in findings:
            draft.note(finding)


def advise_codes(draft: Draft) -> None:
    """Whole numbers that refer to something, such as `store_id`, are labels to a model, not quantities."""
    columns = draft.table.schema.features
    if names := [c.name for c in columns if c.kind == "numeric" and c.dtype.is_integer() and named_like_id(c.name)]:
        message = f"Named like an id, but repeating, so taken as labels rather than quantities: {listing(names, 6)}."
        draft.apply(steps.SetKind(columns=names, kind="nominal"), Finding("codes", tuple(names), message))
