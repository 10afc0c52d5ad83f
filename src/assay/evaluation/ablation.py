"""What each step of a recipe gains or costs: the evaluation again, on the same splits, without that step."""

from collections.abc import Callable
from typing import Any

import polars as pl

from assay.algorithms.splits import Split
from assay.core.errors import AssayError
from assay.core.step import Step
from assay.core.wording import listing
from assay.evaluation.comparing import advantage, verdict
from assay.evaluation.preparing import Prepared, prepare_split
from assay.evaluation.trial import Trial
from assay.recipe.recipe import Goal

_VERDICTS = {"win": "helps", "tie": "no clear effect", "loss": "hurts", None: "needs more splits"}
_NUMBERS = ("without", "gain", "low", "high", "p")
_TYPES = pl.Schema({"step": pl.String(), **dict.fromkeys(_NUMBERS, pl.Float64()), "verdict": pl.String()})
Keeps = Callable[[int, Step], bool]


def ablate(trial: Trial) -> pl.DataFrame:
    """A row for each step: the main score without it, and the mean gain that it brings, with a corrected t-test.

    The advisor's steps differ between splits, so they are taken out by name, from each split's own proposal.
    """
    removals: dict[str, Keeps]
    if trial.problem.steps is None:
        removals = {name: _not_named(name) for name in trial.step_counts}
    else:
        removals = {_title(place, step): _not_at(place) for place, step in enumerate(trial.problem.steps)}
    return pl.DataFrame([{"step": title, **_without(trial, keeps)} for title, keeps in removals.items()], _TYPES)


def _without(full: Trial, keeps: Keeps) -> dict[str, Any]:
    problem, score = full.problem, full.problem.scorer.main

    def prepare(number: int, split: Split, goal: Goal) -> Prepared:
        steps = [step for place, step in enumerate(full.runs[number].steps) if keeps(place, step)]
        return prepare_split(problem, split, goal, steps)

    try:
        reduced = Trial.of(problem, full.model, prepare)
    except AssayError as error:
        return {"verdict": f"needed: without it, {error}"}
    gain = advantage(full.by_split[score], reduced.by_split[score], score, problem.splitting.test_to_train)
    pairs = zip(reduced.runs, full.runs, strict=True)
    stand_ins = dict.fromkeys(name for run, other in pairs for name in run.finishing if name not in other.finishing)
    instead = f" (the advisor stood in with {listing(stand_ins, 5, quote=False)})" if stand_ins else ""
    numbers = (reduced.scores.values[score], gain.mean, gain.low, gain.high, gain.p)
    return dict(zip(_NUMBERS, numbers, strict=True)) | {"verdict": _VERDICTS[verdict(gain)] + instead}


def _title(place: int, step: Step) -> str:
    columns = f" ({listing(step.columns, quote=False)})" if isinstance(step.columns, list) else ""
    return f"{place + 1}. {step.step}{columns}"


def _not_named(name: str) -> Keeps:
    return lambda _, step: step.step != name


def _not_at(removed: int) -> Keeps:
    return lambda place, _: place != removed
