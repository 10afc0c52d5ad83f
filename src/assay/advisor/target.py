"""Advice about the target: rows without one, class balance, and columns that give it away."""

import polars as pl

from assay import steps
from assay.advisor.draft import Draft
from assay.core.findings import Finding
from assay.core.schema import Column
from assay.core.wording import count, percent, show
from assay.profiling.table import predictiveness

_LEAK_ROWS = (30, 3_000)
_TELLS_CLASSES, _TELLS_NUMBERS = 0.96, 0.985
_RARE_CLASS = 0.1


def advise_target(draft: Draft, *, remove_copies: bool) -> None:
    """Only a plain copy of the target is ever removed. A column that merely predicts it well may be legitimate."""
    table, target = draft.table, draft.table.schema.target
    if target is None:
        return
    if gaps := table.missing([target.name])[target.name]:
        message = (
            f"{count(gaps, 'row has', 'rows have')} no {show(target.name)}. They are kept; a model cannot use them."
        )
        finding = Finding("no_target", (target.name,), message, gaps, "completeness")
        draft.suggest(steps.DropMissing(columns=[target.name]), finding)
    if target.is_label:
        _advise_balance(draft, target)
    _advise_leaks(draft, target, remove_copies)


def _advise_balance(draft: Draft, target: Column) -> None:
    classes = draft.table.counts([target.name], 1_000)[target.name]
    if classes.height == 1:
        message = f"The target has a single class, {show(classes['value'][0])}: there is nothing to learn."
        draft.note(Finding("one_class", (target.name,), message))
    elif classes.height and classes["count"][-1] < _RARE_CLASS * classes["count"][0]:
        (common, most), (rare, fewest) = classes.row(0), classes.row(-1)
        message = (
            f"The classes are unbalanced: {show(common)} has {count(most, 'row')} and {show(rare)} has {fewest:,}. "
            "Judge models by each class's rates, not by accuracy."
        )
        draft.note(Finding("imbalance", (target.name,), message))


def _advise_leaks(draft: Draft, target: Column, remove_copies: bool) -> None:
    rows = draft.sample[pl.int_range(0, draft.sample.height, draft.sample.height // _LEAK_ROWS[1] + 1, eager=True)]
    if rows[target.name].count() < _LEAK_ROWS[0]:
        return
    features = [c.name for c in draft.table.schema.features if c.kind != "other" and c.dtype != pl.Null]
    least = _TELLS_CLASSES if target.is_label else _TELLS_NUMBERS
    for name, strength in predictiveness(rows, features, target).items():
        if strength < least or name in draft.keep:
            continue
        copy = len(draft.table.schema.features) > 1 and _is_copy(draft, name, target)
        how = "is the target under another name" if copy else f"alone tells the target ({percent(strength)} of it)"
        message = f"{show(name)} {how}. If it is not known before {show(target.name)} is, it leaks the answer."
        propose = draft.apply if copy and remove_copies else draft.suggest
        propose(steps.Remove(columns=[name]), Finding("leak", (name,), message))


def _is_copy(draft: Draft, name: str, target: Column) -> bool:
    table = draft.table.where(pl.col(target.name).is_not_null())
    if target.is_label:
        if table.distinct([name])[name] > 100:
            return False
        pairs = table.groups([name, target.name])
        return bool(pairs[name].is_unique().all() and pairs[target.name].is_unique().all())
    if not table.schema[name].is_number or not target.is_number:
        return False
    return not table.matching({name: pl.col(name).ne_missing(pl.col(target.name))})[name]
