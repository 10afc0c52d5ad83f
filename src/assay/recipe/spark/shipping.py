"""Which steps can run on Spark, and how they get to its workers: in the form in which they are stored."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from assay.core.errors import AssayError
from assay.core.schema import Column, Schema
from assay.core.step import Step
from assay.engines.spark.jobs import as_json, from_json
from assay.engines.spark.stages import NEEDS_ALL_ROWS
from assay.recipe.runner import FittedStep, Runner
from assay.recipe.storage import state_type

_shipped: WeakKeyDictionary[Runner, tuple[type[Step], str, str]] = WeakKeyDictionary()


def runs_in_parts(step: Step) -> bool:
    """Whether a step can do without having all rows in one place, whichever columns it is given."""
    columns = step.columns if isinstance(step.columns, list) else ["any"]
    return step.scope == "row" or bool(step.grouped_by(columns)) or step.context(columns) is not None


def runs_on_spark(step: Step) -> bool:
    return runs_in_parts(step) or bool(step.grouped_measures())


def check_steps(steps: Iterable[Step]) -> None:
    """Refuse, before any work, a step that Spark cannot run."""
    for step in steps:
        if step.enabled and not runs_on_spark(step):
            raise AssayError(f"{step.step}: {NEEDS_ALL_ROWS}")


def shipped(runner: Runner) -> tuple[type[Step], str, str]:
    """The arguments of `restored`: the step's class, its state as JSON, and all else as JSON."""
    if runner not in _shipped:
        fitted, kind = runner.fitted, type(runner.fitted.step)
        about = {
            "parameters": {key: value for key, value in fitted.step.spec().items() if key != "step"},
            "input": as_json(list(runner.input), list[Column]),
            "source": runner.input.source,
            "fitted": {"columns": fitted.columns, "added": fitted.added},
            "runner": {"mode": runner.mode, "seed": runner.seed, "hidden": runner.hidden},
        }
        _shipped[runner] = kind, as_json(fitted.state, state_type(kind)), json.dumps(about)
    return _shipped[runner]


@lru_cache(maxsize=64)
def restored(kind: type[Step], state: str, text: str) -> Runner:
    """On a worker, which meets the same step in task after task."""
    about: dict[str, Any] = json.loads(text)
    schema = Schema(from_json(about["input"], list[Column]), about["source"])
    step = kind(**about["parameters"])
    return Runner(
        FittedStep(step, state=from_json(state, state_type(kind)), **about["fitted"]), schema, **about["runner"]
    )
