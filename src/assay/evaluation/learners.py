"""Trains a named model on a prepared split, and predicts its test rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.algorithms.metrics import Floats
from assay.algorithms.models import MODELS, estimator
from assay.algorithms.splits import Indexes
from assay.algorithms.threads import cores
from assay.core.errors import AssayError, UsageError, did_you_mean
from assay.core.names import ROW, plain
from assay.core.schema import Schema
from assay.evaluation.preparing import Prepared
from assay.evaluation.problem import Problem
from assay.evaluation.scoring import Predicted
from assay.recipe.recipe import Goal

RULE_MODELS = ("oner", "ripper", "irep", "covering")
ALL_MODELS = (MODELS[0], *RULE_MODELS, *MODELS[1:])
_LARGEST = 1e30
"""scikit-learn's trees work in float32."""


def check_model(model: object) -> None:
    if model not in ALL_MODELS:
        hint = did_you_mean(str(model), ALL_MODELS) or f" There are {', '.join(ALL_MODELS)}."
        raise UsageError(f'there is no model "{model}".{hint}')


def check_fit(problem: Problem, model: str) -> None:
    """Refuse, before any work, a model that cannot predict this target."""
    if model in RULE_MODELS and problem.target.labels is None:
        raise AssayError(
            f'{model} predicts classes, and the target "{plain(problem.target.column.name)}" holds amounts. '
            "Choose another model, discretize the target in a recipe, or use --task classes."
        )


def goal_of(model: str) -> Goal:
    """How far a table must be prepared: rules take labels and gaps as they are."""
    return "clean" if model in RULE_MODELS or model == "majority" else "model"


def predict(problem: Problem, model: str, prepared: Prepared, rows: Indexes) -> Predicted:
    """Train on the training side, and predict the test side, whose places in the table are `rows`."""
    labels = problem.target.labels
    if model == "majority" or not prepared.features or not np.ptp(prepared.truth):
        values, chances = _constant(prepared.truth, len(rows), labels is not None)
    elif model in RULE_MODELS:
        values, chances = _by_rules(problem, model, prepared)
    else:
        values, chances = _by_estimator(problem, model, prepared)
    if labels is None:
        for unscale in prepared.unscale:
            values = unscale(values)
        return Predicted(rows, values)
    assert chances is not None
    trained, of_all = np.flatnonzero(np.bincount(prepared.truth)), np.zeros((len(rows), len(labels)))
    of_all[:, trained] = chances
    return Predicted(rows, trained[values], of_all)


Answers = tuple[NDArray[Any], Floats | None]
"""Numbers; or places among the classes that training had, with their probabilities."""


def _constant(truth: NDArray[Any], rows: int, classes: bool) -> Answers:
    if not classes:
        return np.full(rows, truth.mean()), None
    sizes = np.unique(truth, return_counts=True)[1]
    return np.full(rows, sizes.argmax()), np.tile(sizes / sizes.sum(), (rows, 1))


def _by_rules(problem: Problem, model: Any, prepared: Prepared) -> Answers:
    from assay.mining.rules import RuleOptions, learn

    # The truth takes the place of the row numbers, whose name no feature can have.
    target = problem.target.column.but(name=ROW, dtype=pl.Int64(), kind="nominal", levels=None)
    frame = prepared.train.with_columns(pl.Series(ROW, prepared.truth))
    schema = Schema([*prepared.features, target])
    rules = learn(frame, schema, RuleOptions(method=model), problem.table.seed, prepared.ranked)
    chosen, chances = rules.scores(prepared.test)
    return chosen, chances


def _by_estimator(problem: Problem, model: str, prepared: Prepared) -> Answers:
    train, test = _matrices(prepared)
    classes = problem.target.labels is not None
    # knn takes the columns as they are: scaling is one of the things that a recipe is judged on.
    learner = estimator(model, classes=classes, rows=len(train), seed=problem.table.seed, standardize=False)
    with _thread_pools().limit(limits=1, user_api="openmp"):
        if model == "forest":  # Its trees are the same however many grow at once; a sum of their votes is not.
            learner.set_params(n_jobs=cores()).fit(train, prepared.truth).set_params(n_jobs=1)
        else:
            learner.fit(train, prepared.truth)
        if not classes:
            return np.asarray(learner.predict(test), np.float64), None
        chances = learner.predict_proba(test)
    return chances.argmax(axis=1), chances


def _matrices(prepared: Prepared) -> tuple[Floats, Floats]:
    """Both sides as numbers. A gap that no step dealt with, as when only test rows have any, gets the training mean."""
    names = [column.name for column in prepared.features]
    if text := [c for c in prepared.features if not c.is_number and c.dtype != pl.Boolean]:
        raise AssayError(f'column "{plain(text[0].name)}" is {text[0].kind}, not numbers. Encode or remove it.')
    train, test = (side[names].cast(pl.Float64).to_numpy(writable=True) for side in (prepared.train, prepared.test))
    known = np.isfinite(train)
    means = train.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    for side in (train, test):
        np.copyto(side, means, where=~np.isfinite(side))
        np.clip(side, -_LARGEST, _LARGEST, out=side)
    return train, test


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  The pools are found among the libraries that are loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread_each(model: str) -> Iterator[None]:
    """Splits run in parallel, so the libraries' own threads would only crowd them, and make sums vary."""
    if goal_of(model) == "clean":
        yield
    else:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
