"""The design of an experiment: its document, checked before anything runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from assay.core.errors import AssayError, UsageError, located
from assay.core.step import explained
from assay.evaluation.learners import check_model
from assay.evaluation.plan import Method, Plan
from assay.evaluation.target import Task
from assay.io import ReadOptions
from assay.io.documents import check_format, read_yaml
from assay.recipe.recipe import Recipe

FORMAT = 1
ADVISOR = "advisor"
Score = Literal["accuracy", "error", "kappa", "precision", "recall", "f1", "auc", "cost", "rmse", "mae", "r2"]
_READING = [option.name for option in fields(ReadOptions)]
Model = TypeVar("Model", bound=BaseModel)


class Question(BaseModel):
    """What to ask of a table. At the top of the document it holds for every table that does not say otherwise."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    target: str | None = None
    task: Task | None = None
    positive: str | bool | None = None
    cost: dict[Any, Any] | list[str] | str | None = None
    group: str | None = None
    time: str | None = None


class _Table(Question):
    file: Any = Field(validation_alias=AliasChoices("file", "path"))
    name: str | None = None


class _Document(Question):
    format: int = FORMAT
    data: Any = Field(validation_alias=AliasChoices("data", "datasets"))
    recipes: Any = None
    models: list[str] | str
    method: Method = "cv"
    folds: int | None = None
    repeats: int | None = None
    test_share: float | None = None
    no_stratify: bool = False
    seed: int = 0
    score: Score | None = None
    significance: float = Field(0.05, gt=0, lt=1)


@dataclass(frozen=True)
class DataSet:
    source: Any
    options: ReadOptions
    question: Question
    plan: Plan


@dataclass(frozen=True)
class Design:
    """Data sets × recipes × models. A recipe of None is the advisor."""

    data: dict[str, DataSet]
    recipes: dict[str, Recipe | None]
    models: list[str]
    score: Score | None
    significance: float

    @classmethod
    def of(cls, design: Mapping[str, Any] | str | PathLike[str], seed: int | None = None) -> Design:
        """From a document, or from its file, in which case paths are relative to that file."""
        if isinstance(design, Mapping):
            return cls._checked(design, Path(), seed)
        document = read_yaml(path := Path(design))
        try:
            with located(str(path)):
                return cls._checked(document, path.parent, seed)
        except UsageError as error:  # The fault lies in a file, not in how the command was typed.
            raise AssayError(str(error)) from None

    @classmethod
    def _checked(cls, written: Any, folder: Path, seed: int | None) -> Design:
        if not isinstance(written, Mapping):
            raise AssayError("this is not an experiment. An experiment has `data:`, `models:` and maybe `recipes:`.")
        check_format(written, "experiment", FORMAT)
        document = _validated(_Document, written)
        models = list(dict.fromkeys([document.models] if isinstance(document.models, str) else document.models))
        for model in models:
            check_model(model)
        options = {option.name: getattr(document, option.name) for option in fields(Plan)}
        plan = Plan(**options) if seed is None else replace(Plan(**options), seed=seed)
        recipes: dict[str, Recipe | None] = {}
        for number, (name, entry) in enumerate(_entries(document.recipes or [ADVISOR]), 1):
            with located(f"recipe {name or number}"):
                found, recipe = _recipe(entry, folder)
                recipes[_new_name(name or found or f"recipe {number}", recipes)] = recipe
        data: dict[str, DataSet] = {}
        for number, (name, entry) in enumerate(_entries(document.data), 1):
            with located(f"data set {name or number}"):
                found, dataset = _data_set(entry, document, plan, folder)
                if dataset.question.target is None and not all(r and r.target for r in recipes.values()):
                    raise AssayError("it needs a `target:`, of its own or at the top of the experiment.")
                data[_new_name(name or found or f"table {number}", data)] = dataset
        if not data or not models:
            raise AssayError("an experiment needs at least one entry under `data:` and one under `models:`.")
        return cls(data, recipes, models, document.score, document.significance)


def _validated(model: type[Model], written: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(written)
    except ValidationError as error:
        raise AssayError(explained(error, model)) from None


def _entries(written: Any) -> list[tuple[str | None, Any]]:
    """The entries of a list, of a block of named ones, or a single one."""
    if isinstance(written, Mapping) and not {"file", "path", "steps"} & set(written):
        return [(str(name), entry) for name, entry in written.items()]
    entries = written if isinstance(written, list | tuple) else [] if written is None else [written]
    return [(None, entry) for entry in entries]


def _new_name(name: str, taken: Mapping[str, Any]) -> str:
    if name in taken:
        raise AssayError(f'another one is also called "{name}". Give it a `name:`.')
    return name


def _recipe(entry: Any, folder: Path) -> tuple[str | None, Recipe | None]:
    if isinstance(entry, Mapping) and {"name", "file"} & set(entry):
        rest = {key: value for key, value in entry.items() if key != "name"}
        found, recipe = _recipe(rest["file"] if set(rest) == {"file"} else rest, folder)
        return str(entry["name"]) if "name" in entry else found, recipe
    if entry is None or entry in (ADVISOR, "auto"):
        return ADVISOR, None
    if entry == "none":
        return "none", Recipe()
    if isinstance(entry, str | PathLike):
        return Path(entry).stem, Recipe.of(folder / entry)
    return None, Recipe.of(entry) if isinstance(entry, Recipe) else Recipe.from_spec(entry)


def _data_set(entry: Any, document: _Document, plan: Plan, folder: Path) -> tuple[str | None, DataSet]:
    written = dict(entry) if isinstance(entry, Mapping) else {"file": entry}
    options = ReadOptions(**{name: written.pop(name) for name in _READING if name in written})
    table = _validated(_Table, written)
    own = {name: getattr(table if name in table.model_fields_set else document, name) for name in Question.model_fields}
    question, source, name = Question(**own), table.file, table.name
    if isinstance(source, str | PathLike) and "://" not in str(source):
        source = folder / source
        if not source.exists() and not any(sign in str(table.file) for sign in "*?["):
            raise AssayError(f"{source}: no such file. Paths are relative to the experiment's file.")
        name = name or source.stem
    return name or options.table, DataSet(
        source, options, question, replace(plan, group=own["group"], time=own["time"])
    )
