"""A recipe: steps in order, as users write and edit them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from assay.core.errors import AssayError, located
from assay.core.step import Step
from assay.io import Data, ReadKeywords, ReadOptions
from assay.io.atomic import replace_text
from assay.io.documents import check_format, check_keys, read_yaml, yaml_text
from assay.recipe.sources import open_source
from assay.steps import step_from_spec

if TYPE_CHECKING:
    from assay.recipe.fitted import Fitted

Goal = Literal["clean", "model"]
FORMAT = 1
_KEYS = ("format", "target", "goal", "about", "steps")


@dataclass(frozen=True)
class Recipe:
    """Steps to fit and run in order.

    >>> import polars as pl
    >>> from assay import steps
    >>> fitted = Recipe([steps.ScaleMinmax()]).fit(pl.DataFrame({"x": [10, 20]}))
    >>> fitted.apply(pl.DataFrame({"x": [15]})).frame["x"].to_list()
    [0.5]
    """

    steps: Sequence[Step] = ()
    target: str | None = None
    goal: Goal | None = None
    about: Mapping[str, Any] = field(default_factory=dict)
    """Source, purpose, period, known bias and column meanings, for the report."""

    def fit(self, data: Data, *, seed: int = 0, **options: Unpack[ReadKeywords]) -> Fitted:
        """Learn what each step needs from a training table."""
        from assay.recipe.fitted import fit

        return fit(self, open_source(data, ReadOptions(**options), seed=seed, audit=False, steps=self.steps))[0]

    @classmethod
    def of(cls, recipe: Recipe | Mapping[str, Any] | Sequence[Step] | str | PathLike[str]) -> Recipe:
        """A recipe from whatever stands for one: itself, its document, its steps, or the path of its file."""
        if isinstance(recipe, Recipe):
            return recipe
        if not isinstance(recipe, str | PathLike):
            return cls.from_spec(recipe)
        path = Path(recipe)
        document = read_yaml(path / "recipe.yaml" if path.is_dir() else path)
        with located(str(path)):
            return cls.from_spec(document)

    @classmethod
    def from_spec(cls, document: Any) -> Recipe:
        """A recipe from its document, or from a bare list of steps."""
        spec = {"steps": list(document)} if isinstance(document, list | tuple) else document
        if not isinstance(spec, Mapping):
            raise AssayError("this is not a recipe. A recipe has a list under `steps:`.")
        check_format(spec, "recipe", FORMAT)
        check_keys(spec, "recipe", _KEYS)
        steps, about, goal, target = (spec.get(key) for key in ("steps", "about", "goal", "target"))
        if "steps" not in spec or not isinstance(steps or [], list):
            raise AssayError("a recipe has a list under `steps:`, each entry like `- step: impute_median`.")
        if goal not in (None, "clean", "model") or not isinstance(about or {}, Mapping):
            raise AssayError("`goal` is clean or model, and `about` is a block of `name: text` lines.")
        parsed = []
        for number, entry in enumerate(steps or [], 1):
            with located(f"step {number}"):
                parsed.append(entry if isinstance(entry, Step) else step_from_spec(entry))
        return cls(parsed, None if target is None else str(target), goal, dict(about or {}))

    def spec(self) -> dict[str, Any]:
        """The recipe as a document of plain data."""
        head = {"format": FORMAT, "target": self.target, "goal": self.goal, "about": dict(self.about)}
        return {key: value for key, value in head.items() if value} | {"steps": [step.spec() for step in self.steps]}

    def to_yaml(self) -> str:
        return _as_yaml(json.dumps(self.spec(), default=str))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the recipe as YAML."""
        replace_text(Path(path), self.to_yaml())


@lru_cache(maxsize=1)
def _as_yaml(spec: str) -> str:
    """A run writes its recipe to a file and to its report, and thousands of names take a second to write."""
    return yaml_text(json.loads(spec))
