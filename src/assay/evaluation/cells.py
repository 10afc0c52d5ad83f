"""Runs the cells of an experiment. Each is stored as it ends, under a key made of all that it depends on."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from assay import __version__
from assay.algorithms.splits import Split
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.evaluation.design import DataSet, Design
from assay.evaluation.plan import by_appearance
from assay.evaluation.preparing import Prepared, prepare_split
from assay.evaluation.problem import Problem
from assay.evaluation.trial import Trial
from assay.io import Loaded, read
from assay.io.atomic import replace_text
from assay.recipe.recipe import Goal, Recipe

_MOST_KEPT_BYTES = 500_000_000


class Measured(BaseModel):
    """What is kept of one evaluation."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    format: int = 1
    main: str
    values: dict[str, float]
    baseline: dict[str, float]
    by_split: dict[str, list[float | None]]
    splitting: str
    test_to_train: float
    judged_on: str
    """A digest of the truth and the splits. Only cells that share it can be compared."""
    warnings: list[str]
    notes: list[str]
    seconds: float


@dataclass(frozen=True)
class Cell:
    """One data set, recipe and model: what was measured, or else why not."""

    data: str
    recipe: str
    model: str
    measured: Measured | None = None
    error: str | None = None
    reused: bool = False


def run_cells(design: Design, store: Path | None) -> list[Cell]:
    """Every cell, taken from `store` if it is there. A cell that fails is recorded, and tried again next time."""
    cells = []
    with task("Experiment", len(design.data) * len(design.recipes) * len(design.models)) as advance:
        for name, dataset in design.data.items():
            for cell in _cells_of(name, dataset, design, store):
                cells.append(cell)
                advance()
    return cells


def _cells_of(name: str, dataset: DataSet, design: Design, store: Path | None) -> Iterator[Cell]:
    try:
        loaded = read(dataset.source, dataset.options)
    except AssayError as error:
        yield from (Cell(name, recipe, model, error=str(error)) for recipe in design.recipes for model in design.models)
        return
    content = _digest(
        repr(list(loaded.schema)), loaded.numbered.hash_rows().to_numpy().tobytes(), repr(dataset.options)
    )
    for title, recipe in design.recipes.items():
        bench = _Bench(loaded, dataset, recipe)
        for model in design.models:
            key = bench.key(content, model)
            path = store / f"{key}.json" if store and key else None
            if path and (stored := _stored(path)):
                yield Cell(name, title, model, stored, reused=True)
                continue
            try:
                measured = bench.measure(model)
            except Exception as error:  # Whatever goes wrong in one cell, the others are still wanted.
                cause = str(error) if isinstance(error, AssayError) else f"{type(error).__name__}: {error}"
                yield Cell(name, title, model, error=cause)
                continue
            if path:
                replace_text(path, measured.model_dump_json())
            yield Cell(name, title, model, measured)


def _stored(path: Path) -> Measured | None:
    with suppress(OSError, ValidationError):
        return Measured.model_validate_json(path.read_bytes())
    return None


class _Bench:
    """One data set and recipe. Its models share each prepared split, as far as memory allows."""

    def __init__(self, loaded: Loaded, dataset: DataSet, recipe: Recipe | None) -> None:
        self.loaded, self.dataset, self.recipe = loaded, dataset, recipe
        self._kept: dict[tuple[int, Goal], Prepared] = {}
        self._kept_bytes = 0.0

    def key(self, content: str, model: str) -> str | None:
        """None if the recipe reads something whose content is not known here, such as a database or images."""
        steps = [step for step in (self.recipe.steps if self.recipe else ()) if step.enabled]
        others = [Path(table) for step in steps if isinstance(table := getattr(step, "table", None), str)]
        if any(step.step == "encode_image" for step in steps) or not all(path.is_file() for path in others):
            return None
        recipe = self.recipe and [self.recipe.target, [step.spec() | {"reason": None} for step in steps]]
        settings = (repr(self.dataset.question), repr(self.dataset.plan), model, _versions())
        return _digest(content, json.dumps(recipe, sort_keys=True), *settings, *(path.read_bytes() for path in others))

    @cached_property
    def problem(self) -> Problem:
        asked = self.dataset.question
        return Problem.of(
            self.loaded, asked.target, self.recipe, self.dataset.plan, asked.task, asked.positive, asked.cost
        )

    def measure(self, model: str) -> Measured:
        start, problem = time.perf_counter(), self.problem
        trial = Trial.of(problem, model, None if model == "majority" else self._prepare)
        truth, splitting = problem.scorer.truth, problem.splitting
        alike = truth if problem.target.labels is None else by_appearance(truth)
        malformed = self.loaded.malformed.height
        return Measured(
            main=problem.scorer.main,
            values=trial.scores.values,
            baseline=trial.baseline.values,
            by_split=trial.by_split.drop("split", "rows").to_dict(as_series=False),
            splitting=splitting.description,
            test_to_train=splitting.test_to_train,
            judged_on=_digest(alike.tobytes(), np.concatenate([split.test for split in splitting.splits]).tobytes()),
            warnings=[f"Malformed rows set aside: {malformed:,}."] * bool(malformed) + trial.warnings,
            notes=trial.notes,
            seconds=time.perf_counter() - start,
        )

    def _prepare(self, number: int, split: Split, goal: Goal) -> Prepared:
        if (prepared := self._kept.get((number, goal))) is None:
            prepared = prepare_split(self.problem, split, goal, self.problem.steps)
            self._kept_bytes += prepared.train.estimated_size() + prepared.test.estimated_size()
            self._kept_bytes += sum(feature.ranks.nbytes for feature in (prepared.ranked or {}).values())
            if self._kept_bytes < _MOST_KEPT_BYTES:
                self._kept[number, goal] = prepared
        return prepared


@cache
def _versions() -> str:
    return " ".join([__version__, *map(version, ("polars", "scikit-learn"))])


def _digest(*parts: str | bytes) -> str:
    digests = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:32]
