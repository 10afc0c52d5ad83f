"""Fits the recipe, or the advisor, on the training rows of one split, and replays it on the test rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.advisor.draft import Draft
from assay.advisor.propose import propose
from assay.algorithms.metrics import Floats
from assay.algorithms.splits import Split
from assay.core.errors import AssayError
from assay.core.names import ROW, plain
from assay.core.schema import Column, Schema
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing
from assay.engines.local import LocalTable
from assay.evaluation.labels import coded
from assay.evaluation.problem import Problem
from assay.evaluation.target import names_column
from assay.recipe.fitted import Fitted
from assay.recipe.recipe import Goal, Recipe

if TYPE_CHECKING:
    from assay.mining.rules.coding import Feature

Unscale = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Prepared:
    """Both sides of a split, ready for a model. Only the training side has a truth."""

    features: list[Column]
    train: pl.DataFrame
    truth: NDArray[Any]
    test: pl.DataFrame
    steps: list[Step]
    """What ran, short of any steps that were added to finish a recipe."""
    finishing: list[str]
    unscale: Sequence[Unscale]
    """Applied in turn, they take a prediction back to the target's own units."""
    leaks: dict[str, str] | None
    """What the advisor says of each column that gives the target away, but that it kept; None if it did not look."""
    ranked: dict[str, Feature] | None
    """The training side as rule learners take it, if the advisor has left it as it was."""


def prepare_split(problem: Problem, split: Split, goal: Goal, steps: Sequence[Step] | None) -> Prepared:
    """Prepare a split with these steps, or with None the advisor's."""
    train, test = _sides(problem, split)
    name = problem.target.column.name
    unscale: list[Unscale] = []
    # A leak must show in every split, so for rules the later ones are asked only if the first has one.
    look = steps is not None or goal == "model" or split is problem.splitting.splits[0]
    if steps is not None:
        draft, ranked = Draft(train, None), None
    elif goal == "model":
        draft, ranked = propose(train, None, goal, suggest=False), None
    else:
        draft, ranked = _proposed_for_rules(problem, split, train, look)
    for step in steps or ():
        before = draft.table
        draft.add(step)
        if step.family == "scale" and (target := before.schema.target) and names_column(step, target.name):
            unscale.insert(0, _inverse(before, draft.table, target.name))
    ran = [step for step in draft.steps if step.enabled]
    if steps is not None and goal == "model" and not _fit_for_model(draft.table):
        from assay.advisor.model import advise_model

        advise_model(draft)
    finishing = [step.step for step in draft.steps if step.enabled][len(ran) :]
    frame, schema = draft.table.collect()[0], draft.table.schema
    features = [column for column in schema.features if column.dtype != pl.Null and column.kind != "other"]
    frame, truth = _labelled(problem, frame, schema)
    tested = _replayed(draft, problem, test) if draft.fitted else test.frame
    names = [column.name for column in features]
    if absent := [feature for feature in names if feature not in tested.columns]:
        raise AssayError(f'{listing(absent)} needs the target "{plain(name)}", which new rows lack. Remove its step.')
    frame, tested = frame[[*names, ROW]], tested[[*names, ROW]]
    return Prepared(features, frame, truth, tested, ran, finishing, unscale, _leaks(draft) if look else None, ranked)


def leaks_in(problem: Problem, split: Split) -> dict[str, str]:
    """`Prepared.leaks` of a split for rules."""
    return _leaks(_proposed_for_rules(problem, split, _sides(problem, split)[0], True)[0])


def _leaks(draft: Draft) -> dict[str, str]:
    return {f.columns[0]: f.message for f in draft.findings if f.kind == "leak" and f.status != "applied"}


def _proposed_for_rules(
    problem: Problem, split: Split, train: LocalTable, look: bool
) -> tuple[Draft, dict[str, Feature] | None]:
    """The advisor's fit, without what cannot change a prediction. With `look`, it looks for leaks.

    The step that matches new spellings is left out if training has them all.
    """
    rows = split.train
    ranked = {name: feature.among(rows) for name, feature in problem.ranked.items()}
    labels = {name: feature.values for name, feature in ranked.items() if feature.values.dtype == pl.String}
    unseen = any(len(values) < len(problem.ranked[name].values) for name, values in labels.items())
    draft = propose(train, None, "clean", suggest=False, remark=look, replayed=unseen, labels=labels)
    return draft, None if draft.fitted else ranked


def _sides(problem: Problem, split: Split) -> tuple[LocalTable, LocalTable]:
    table, name = problem.table, problem.target.column.name
    train = table.frame[split.train.astype(np.uint32)]
    if problem.splitting.plan.method == "bootstrap":  # Steps tell rows apart by their numbers.
        train = train.with_columns(pl.int_range(1, train.height + 1, dtype=pl.Int64).alias(ROW))
    blind = table.schema.only(other for other in table.schema.names if other != name)
    test = table.frame[[*blind.names, ROW]][split.test.astype(np.uint32)]
    # Folds run at once, so each table gets its own list of notes.
    return replace(table, frame=train, notes=[]), replace(table, frame=test, schema=blind, notes=[])


def _fit_for_model(table: Table) -> bool:
    features = table.schema.features
    numbers = all(column.is_number or column.dtype == pl.Boolean for column in features)
    return numbers and not any(table.missing([column.name for column in features]).values())


def _labelled(problem: Problem, frame: pl.DataFrame, schema: Schema) -> tuple[pl.DataFrame, NDArray[Any]]:
    """The training rows that still have a target after the recipe, and its values."""
    labels, name = problem.target.labels, plain(problem.target.column.name)
    if schema.target is None:
        raise AssayError(f'the recipe removes the target "{name}". Keep it.')
    frame = frame.filter(pl.col(schema.target.name).is_not_null()) if frame[schema.target.name].has_nulls() else frame
    if frame.height == 0:
        raise AssayError("the recipe leaves no row to train on. Loosen the steps that drop rows.")
    values = frame[schema.target.name]
    if problem.steps is None:
        return frame, values.to_numpy()
    if labels is None and schema.target.is_number:
        return frame, values.cast(pl.Float64).to_numpy()
    if labels is not None and (truth := coded(values, labels)).min() >= 0:
        return frame, truth
    raise AssayError(
        f'the recipe changes the target "{name}" into values such as {listing(values.unique(maintain_order=True))}, '
        "which cannot be compared with the true ones. Take the target out of that step's columns."
    )


def _replayed(draft: Draft, problem: Problem, test: LocalTable) -> pl.DataFrame:
    fitted = Fitted.of(draft, Recipe(goal="model"), problem.reading, baseline=False)
    # No test row is dropped, so steps that only drop rows are not run: their rules may well name the target.
    fitted = replace(fitted, steps=[f for f in fitted.steps if not _only_drops_rows(f.step)])
    try:
        frame = fitted.replay(test, "score").table.collect()[0]
    except AssayError as error:
        if (name := plain(problem.target.column.name)) not in str(error):
            raise
        raise AssayError(f'{error} Test rows come without the target "{name}", so no feature may use it.') from None
    if not frame[ROW].equals(test.frame[ROW]):
        raise AssayError("the recipe merges or reorders rows, and here every row needs a result. Run it beforehand.")
    return frame


def _only_drops_rows(step: Step) -> bool:
    return step.step in ("filter", "dedupe", "drop_missing") or getattr(step, "action", None) in ("drop", "fail")


def _inverse(before: Table, after: Table, name: str) -> Unscale:
    """The way back from a rescaled target: straight lines through the training values, continued at both ends."""
    old, new = (table.collect()[0][name].cast(pl.Float64).to_numpy() for table in (before, after))
    known = np.isfinite(new) & np.isfinite(old)
    knots, first = np.unique(new[known], return_index=True)
    values = old[known][first]
    if len(knots) < 2:
        return lambda predicted: np.full(len(predicted), np.nanmean(old))

    def unscale(predicted: Floats) -> Floats:
        left = np.clip(np.searchsorted(knots, predicted) - 1, 0, len(knots) - 2)
        slopes = (values[left + 1] - values[left]) / (knots[left + 1] - knots[left])
        return np.asarray(values[left] + (predicted - knots[left]) * slopes)

    return unscale
