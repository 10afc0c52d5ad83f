"""Scores for predictions that were made elsewhere, and lie in a column beside the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.algorithms.metrics import Floats
from assay.algorithms.splits import Indexes, Split
from assay.core.errors import AssayError, UsageError
from assay.core.names import plain
from assay.core.wording import count, listing
from assay.engines.local import LocalTable
from assay.evaluation.labels import Costs, classes_of, coded, matching
from assay.evaluation.scoring import Predicted, Scorer, Scores
from assay.evaluation.target import Target, Task, parsed_column


@dataclass(frozen=True)
class Scored:
    target: Target
    scorer: Scorer
    scores: Scores
    baseline: Scores
    least_cost: Scores | None
    rows: int
    unpredicted: int
    warnings: list[str]


def score_columns(
    table: LocalTable,
    columns: tuple[str, str, str | None],
    task: Task | None,
    positive: object,
    costs: Costs | None,
) -> Scored:
    """Score a table by its columns of truth, predictions and, if there is one, the positive class's score."""
    truth, predicted, score = (name and table.schema.find(name) for name in columns)
    assert truth is not None and predicted is not None
    task = task or ("classes" if positive is not None or costs or score else _task(table, truth, predicted))
    target = Target.of(table, truth, task)
    said = parsed_column(target.table, predicted, target.task).frame[predicted]
    warnings = [f'Left out {count(target.left_out, "row")} without a value of "{plain(truth)}".'] * bool(
        target.left_out
    )
    values: NDArray[Any]
    if target.labels is None:
        values, labels = _numbers(said), None
        rows = np.flatnonzero(np.isfinite(values))
        gaps, fate = len(values) - len(rows), "left out"
    else:
        values, labels = _classes(said, target.labels, warnings)
        rows, gaps, fate = np.arange(len(values)), said.null_count(), "counted as wrong"
    if gaps == len(values):
        raise AssayError(f'no row has both "{plain(truth)}" and "{plain(predicted)}", so there is nothing to score.')
    if gaps:
        warnings.append(f'{count(gaps, "row")} without a value of "{plain(predicted)}": {fate}.')
    scorer = Scorer.of(target.truth, labels, positive, costs)
    chances = _chances(parsed_column(target.table, score).frame[score], scorer, warnings) if score else None
    parts = [Predicted(rows, values[rows], chances)]
    baseline, cheapest = scorer.baseline([Split(len(values), rows, rows)], scorer.scores), scorer.cheapest(parts)
    least_cost = scorer.scores(cheapest) if cheapest else None
    return Scored(target, scorer, scorer.scores(parts), baseline, least_cost, len(rows), gaps, warnings)


def _task(table: LocalTable, truth: str, predicted: str) -> Task | None:
    """Where both columns are stored as numbers, both have a say: ratings of 1 to 5 may be predicted as 3.4."""
    actual, said = table.frame[truth].drop_nulls(), table.frame[predicted].drop_nulls()
    if not (actual.dtype.is_numeric() and said.dtype.is_numeric()):
        return "classes" if actual.dtype.is_integer() and said.dtype == pl.Boolean else None
    known, given = (set(values.cast(pl.Float64).unique().head(100)) for values in (actual, said))
    whole = all(value.is_integer() for value in known | given)
    if whole and len(known | given) <= 10 and (given <= known or max(map(abs, known | given), default=0) <= 10):
        return "classes"
    return None if whole or given <= known else "numbers"


def _numbers(values: pl.Series) -> Floats:
    if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
        examples = listing(values.drop_nulls().unique(maintain_order=True))
        raise AssayError(f'column "{plain(values.name)}" should hold numbers, and it holds {examples}.')
    return values.cast(pl.Float64).to_numpy()


def _classes(said: pl.Series, true: list[Any], warnings: list[str]) -> tuple[Indexes, list[Any]]:
    """Predictions as places among the true classes, followed by any others, and last by None if there are gaps."""
    found, said = classes_of(said)
    labels, places = list(true), []
    for label in found:
        if (place := matching(label, true)) is None:
            labels.append(label)
        places.append(len(labels) - 1 if place is None else place)
    name, strange = plain(said.name), labels[len(true) :]
    if len(strange) == len(found) > 0 and len(true) > 1:
        raise AssayError(
            f'no value of "{name}" ({listing(found)}) is among the true classes ({listing(true)}). '
            "Name the column of predicted classes; one of probabilities goes with --score."
        )
    if strange:
        warnings.append(f'"{name}" holds classes that are never true: {listing(strange, 5)}.')
    return np.array([*places, len(labels)])[coded(said, found)], labels + [None] * said.has_nulls()


def _chances(values: pl.Series, scorer: Scorer, warnings: list[str]) -> Floats:
    """Probabilities of every class, as far as the positive class's score gives them."""
    if scorer.labels is None or scorer.positive is None:
        raise UsageError("--score is the score of one class. Name that class with --positive.")
    scores, chances = _numbers(values), np.full((len(values), len(scorer.labels)), np.nan)
    if values.has_nulls():
        warnings.append(f"{count(values.null_count(), 'row')} without a score: left out of the ROC curve.")
    real = [place for place, label in enumerate(scorer.labels) if label is not None]
    if len(real) == 2:
        chances[:, len(real) :] = 0
        chances[:, real] = 1 - scores[:, None]
    chances[:, scorer.positive] = scores
    return chances
