"""The base of every step."""

from __future__ import annotations

import re
from dataclasses import asdict, is_dataclass
from typing import Any, ClassVar, Self, get_args

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from assay.core.effects import Batch, Effect
from assay.core.errors import AssayError, did_you_mean
from assay.core.plots import Plot
from assay.core.schema import Schema
from assay.core.selectors import ANYTHING, Accepts, Name, Names, Selector, resolve
from assay.core.table import Scope, Table
from assay.core.wording import show

REGISTRY: dict[str, type[Step]] = {}
"""Every step that has been defined, by name. A class joins it by having an `example`."""


class Step(BaseModel):
    """The user's parameters for one operation. It never changes: `fit` returns what it learns as separate data."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    columns: Names | Selector | None = Field(
        None, description="Names or a selector. Without it, every feature of a kind that the step accepts."
    )
    enabled: bool = Field(True, description="A step that is not enabled stays in the recipe, but does not run.")
    reason: str | None = Field(None, description="Why the step is there.")

    step: ClassVar[str]
    """The name in recipes: the class name in snake case."""
    family: ClassVar[str] = "custom"
    example: ClassVar[dict[str, Any]]
    """Parameters that work on `assay.steps.example_table`, for the reference and the contract tests."""
    accepts: ClassVar[Accepts] = ANYTHING
    scope: ClassVar[Scope] = "row"
    training_only: ClassVar[bool] = False
    """It is skipped on replay, as sampling and balancing are."""
    takes_empty: ClassVar[bool] = False
    """It also works on columns of type Null. Other steps are not given them."""
    takes_columns: ClassVar[bool] = True
    """False if its other parameters name all its columns, so that a form leaves `columns` out."""
    columnwise: ClassVar[bool] = False
    """It treats each of `batch.columns` on its own, so replay can do without those that are removed later."""

    def __init__(self, /, **parameters: Any) -> None:
        try:
            super().__init__(**parameters)
        except ValidationError as error:
            raise AssayError(f"{self.step}: {explained(error, type(self))}") from None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.step = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        if "example" in cls.__dict__:
            if REGISTRY.get(cls.step, cls).__module__ != cls.__module__:
                raise AssayError(f"{cls.__module__} defines the step {cls.step}, which exists. Rename its class.")
            REGISTRY[cls.step] = cls

    def select(self, schema: Schema) -> list[str]:
        """The columns that the step works on."""
        return resolve(self.columns, self.accepts, schema)

    def fit(self, table: Table, columns: list[str]) -> Any:
        """Learn from the training table. The return annotation of an override says how the state is stored."""
        return None

    def apply(self, state: Any, batch: Batch) -> Effect:
        """The effect on one batch, which may have no rows."""
        raise AssayError("this step does not define `apply`.")

    def training_view(self, table: Table) -> Table:
        """The training table with any hidden columns that `fit`, and `apply` in training, need."""
        return table

    def adapt(self, state: Any, table: Table, columns: list[str]) -> Any:
        """The state to replay with, for steps that must first find a new file's own notation."""
        return state

    def grouped_by(self, columns: list[str]) -> list[str]:
        """Beyond row scope: columns such that rows which differ in them never affect each other.

        With these, an engine can run the step a few groups at a time. Without, a table-scope step needs all rows.
        """
        return []

    def ordered_by(self, schema: Schema) -> list[pl.Expr]:
        """For ordered scope: the values that rows are sorted by, gaps last and ties in row order."""
        return []

    def context(self, columns: list[str]) -> pl.Expr | None:
        """For ordered scope: among the rows of one group, in order or in reverse, those that further rows depend on.

        An engine carries just these from batch to batch, so measure distances between rows with `Batch.place`.
        """
        return None

    def grouped_measures(self) -> dict[str, str]:
        """If it only replaces each group by a row of SQL aggregates: these, by name, for an engine that has its own."""
        return {}

    def differs_in_training(self, schema: Schema) -> bool:
        """Whether replay on the training rows may give another result, as with cross-fitting."""
        return self.training_only

    def learned(self, state: Any) -> pl.DataFrame:
        """The state as a table for people. This default suits a frame, a dataclass, or a dict by column."""
        if isinstance(state, pl.DataFrame):
            return state
        if isinstance(state, dict):
            rows = [{"column": name, **_fields(entry)} for name, entry in state.items()]
        else:
            rows = [] if state is None else [_fields(state)]
        names = dict.fromkeys(name for row in rows for name in row)
        return pl.DataFrame([_display(name, [row.get(name) for row in rows]) for name in names])

    def plots(self, state: Any) -> list[Plot]:
        """Charts of the state, where they help."""
        return []

    def bound(self, schema: Schema) -> Self:
        """A copy in which each `Name` and `Names` parameter is spelt as the schema spells it."""
        found: dict[str, Any] = {}
        for name, value in self.named_columns().items():
            found[name] = schema.find(value) if isinstance(value, str) else [schema.find(item) for item in value]
        return self.model_copy(update=found) if found else self

    def named_columns(self) -> dict[str, str | list[str]]:
        """The parameters, other than `columns`, that name columns."""
        return {
            name: value
            for name, field in type(self).model_fields.items()
            if name != "columns" and (value := getattr(self, name)) and isinstance(value, str | list)
            if _NAME_MARK in field.metadata or _mentions_name(field.annotation)
        }

    def spec(self) -> dict[str, Any]:
        """The step as it is written in a recipe, with only the parameters that were given."""
        given = self.model_dump(mode="json", exclude_unset=True, by_alias=True)
        last: dict[str, Any] = {name: given.pop(name) for name in ("enabled", "reason") if name in given}
        return {"step": self.step, **given, **last}


_NAME_MARK = get_args(Name)[1]


def _mentions_name(annotation: Any) -> bool:
    return any(part is _NAME_MARK or _mentions_name(part) for part in get_args(annotation))


def _fields(entry: Any) -> dict[str, Any]:
    return asdict(entry) if is_dataclass(entry) and not isinstance(entry, type) else {"value": entry}


def _display(name: str, values: list[Any]) -> pl.Series:
    if all(value is None or type(value) in (int, float) for value in values):
        return pl.Series(name, values, strict=False)

    def text(value: Any) -> str | None:
        if isinstance(value, list | tuple):
            return ", ".join(map(show, value[:20])) + (", …" if len(value) > 20 else "")
        return value if value is None or isinstance(value, str) else show(value)

    return pl.Series(name, map(text, values), pl.String)


def explained(error: ValidationError, model: type[BaseModel]) -> str:
    """The first problem of a validation error, as one sentence about the parameter."""
    problems = error.errors()
    # A union reports each of its branches; an unknown key is the most telling.
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    place = [part for part in problem["loc"] if isinstance(part, str) and part.isidentifier()]
    if problem["type"] == "extra_forbidden":
        name = str(problem["loc"][-1])
        known = model.model_fields if len(problem["loc"]) == 1 else {}
        hint = did_you_mean(name, known) or (f" It takes {', '.join(known)}." if known else "")
        return f'there is no parameter "{name}".{hint}'
    if problem["type"] == "missing":
        return f'the parameter "{place[-1]}" is required.'
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not place:
        return f"{message}."
    return f'parameter "{place[0]}": {message[0].lower()}{message[1:]}, but it is {show(problem["input"])}.'
