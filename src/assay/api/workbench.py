"""One table under an editable recipe, with history: what the Explorer works on."""

from __future__ import annotations

import copy
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

from assay.api.outcome import Outcome
from assay.core.cells import Typed, cells
from assay.core.errors import AssayError
from assay.core.findings import Finding
from assay.core.log import Log
from assay.core.names import ROW, plain
from assay.core.progress import task
from assay.core.step import Step
from assay.engines.local import LocalTable
from assay.io import Loaded, ReadOptions, read
from assay.io.loaded import PREPARED
from assay.recipe.fitted import finished
from assay.recipe.fitter import Fitter
from assay.recipe.recipe import Goal, Recipe
from assay.recipe.runner import FittedStep
from assay.recipe.sources import as_table, fits_in_memory, in_memory

MOST_HISTORY = 100
Key = tuple[str | None, ...]
"""All that a fit depends on: the target, then each enabled step as text."""


class Failure(NamedTuple):
    place: int | None
    """Of the step in the recipe; None if the target is at fault."""
    message: str


@dataclass(frozen=True, eq=False)
class Workbench:
    """It never changes: each edit gives a new one, so an edit that fails or is cancelled loses nothing.

    >>> import polars as pl
    >>> from assay import steps
    >>> bench = Workbench.open(pl.DataFrame({"x": [10, 20]})).with_step(steps.ScaleMinmax())
    >>> bench.table.frame["x"].to_list(), bench.undone().table.frame["x"].to_list()
    ([0.0, 1.0], [10, 20])
    """

    source: Any
    loaded: Loaded
    """The table as it was read. Public functions take it as their data."""
    history: tuple[Recipe, ...] = (Recipe(),)
    place: int = 0
    findings: Sequence[Finding] = ()
    proposal: Recipe | None = None
    failure: Failure | None = None
    """Why the recipe stops short. `table` is then the data before that step."""
    _fits: Mapping[Key, Fitter] = field(default_factory=dict)
    _key: Key = (None,)

    @classmethod
    def open(cls, source: Any, options: ReadOptions | None = None) -> Workbench:
        """Read a source into memory, with an empty recipe."""
        if not fits_in_memory(source):
            raise AssayError(f"{source} is too large for the memory that is free. Take part of it with `assay sample`.")
        with task("Reading"):
            return cls(source, read(source, options))._refitted()

    @property
    def recipe(self) -> Recipe:
        return self.history[self.place]

    @property
    def fitter(self) -> Fitter:
        return self._fits[self._key]

    @property
    def table(self) -> LocalTable:
        """The data after the recipe."""
        return cast(LocalTable, self.fitter.table)

    @cached_property
    def prepared(self) -> Loaded:
        """`table` in the form that public functions take as their data. Each row keeps its number in the source."""
        frame, schema = self.table.frame, self.table.schema
        return Loaded(frame[schema.names], schema, replace(self.loaded.reading, format=PREPARED), frame[ROW])

    def fitted_steps(self) -> dict[int, FittedStep]:
        """What each step that ran has learned, by its place in the recipe."""
        places = (place for place, step in enumerate(self.recipe.steps) if step.enabled)
        return dict(zip(places, self.fitter.fitted, strict=False))

    def before(self, place: int | None) -> LocalTable:
        """The data that the step at this place receives; for None, one that is added at the end."""
        return self.with_steps(self.recipe.steps[:place]).whole().table

    def names_before(self, place: int | None) -> list[str]:
        """The columns that a step at this place can name. It fits nothing, so it may list some that are gone."""
        earlier = replace(self.recipe, steps=self.recipe.steps[:place])
        if fit := self._fits.get(_key_of(earlier)):
            return fit.table.schema.names
        added = (name for at, fitted in self.fitted_steps().items() if at < len(earlier.steps) for name in fitted.added)
        return list(dict.fromkeys([*self.loaded.schema.names, *added]))

    def whole(self) -> Workbench:
        """Itself, unless a step fails."""
        if self.failure:
            where = "" if self.failure.place is None else f"step {self.failure.place + 1} of the recipe fails: "
            raise AssayError(where + self.failure.message)
        return self

    def outcome(self) -> Outcome:
        """What `assay.prepare` gives for this recipe."""
        fitter = _fork(self.whole().fitter)
        fitter.steps = list(self.recipe.steps)
        return Outcome(*finished(fitter, self.recipe, in_memory(self.loaded)), self._standing_findings())

    def _standing_findings(self) -> list[Finding]:
        """The advisor's findings, each with the status that its step has now."""
        status: dict[str | None, Any] = {s.step: "suggested" for s in self.recipe.steps}
        applied = [s for s in self.recipe.steps if s.enabled]

        def now(finding: Finding) -> Finding:
            if self.recipe == self.proposal or finding.step is None:
                return finding
            made = any(s.step == finding.step and finding.message in (s.reason or "") for s in applied)
            return replace(finding, status="applied" if made else status.get(finding.step, "noted"))

        return list(map(now, self.findings))

    def with_recipe(self, recipe: Recipe) -> Workbench:
        """The next entry of the history. A step that cannot run is kept, and becomes `failure`."""
        if recipe.spec() == self.recipe.spec():
            return self
        history = (*self.history[: self.place + 1], recipe)[-MOST_HISTORY:]
        return self.with_history(history, len(history) - 1)

    def with_history(self, history: Sequence[Recipe], place: int) -> Workbench:
        return replace(self, history=tuple(history), place=min(max(place, 0), len(history) - 1))._refitted()

    def undone(self) -> Workbench:
        return self.with_history(self.history, self.place - 1)

    def redone(self) -> Workbench:
        return self.with_history(self.history, self.place + 1)

    def with_steps(self, steps: Sequence[Step]) -> Workbench:
        return self.with_recipe(replace(self.recipe, steps=list(steps)))

    def with_step(self, step: Step, place: int | None = None) -> Workbench:
        """Add a step at the end, or put it instead of the one at `place`. If it cannot run, that is an error."""
        steps = list(self.recipe.steps)
        place = len(steps) if place is None else place
        changed = self.with_steps([*steps[:place], step, *steps[place + 1 :]])
        if changed.failure and changed.failure.place == place:
            raise AssayError(changed.failure.message)
        return changed if changed.failure and (changed.failure.place or 0) > place else changed.whole()

    def without(self, place: int) -> Workbench:
        return self.with_steps([step for other, step in enumerate(self.recipe.steps) if other != place])

    def moved(self, place: int, to: int) -> Workbench:
        steps = list(self.recipe.steps)
        steps.insert(max(to, 0), steps.pop(place))
        return self.with_steps(steps)

    def switched(self, place: int, enabled: bool) -> Workbench:
        """With one step enabled or disabled."""
        steps = list(self.recipe.steps)
        steps[place] = steps[place].model_copy(update={"enabled": enabled})
        return self.with_steps(steps)

    def with_cell(self, row: int, column: str, new: Typed | None) -> Workbench:
        """With a step that sets one cell of a source row."""
        from assay.steps.repair.edits import SetCell

        value = cells([new], column, self.whole().table.schema[column].dtype).item()
        edited = self.with_step(SetCell.for_row(self.table, row, column, value))
        logged = edited.table.log.changes[len(self.table.log.changes) :]
        if (alike := Log(logged).all_changes()["row"].n_unique()) > 1:
            raise AssayError(
                f"{alike:,} rows are alike, and a recipe finds a row by what it holds. "
                "Add dedupe first, or add set_cell to change them all."
            )
        return edited

    def with_target(self, target: str | None) -> Workbench:
        """A recipe that is still as it was proposed is proposed anew, since the advisor spares the target."""
        if self.recipe == self.proposal:
            return self._proposed(target, self.recipe.goal or "clean")
        return self.with_recipe(replace(self.recipe, target=target and plain(self.loaded.schema.find(target))))

    def proposed(self, goal: Goal = "clean") -> Workbench:
        """With the recipe that `assay prepare` would propose, instead of the present one."""
        return self._proposed(self.recipe.target, goal)

    def _proposed(self, target: str | None, goal: Goal) -> Workbench:
        from assay.advisor.propose import propose

        draft = propose(as_table(self.loaded), target, goal)
        recipe = Recipe(list(draft.steps), target and plain(self.loaded.schema.find(target)), goal, self.recipe.about)
        fits = {**self._fits, _key_of(recipe): draft}
        return replace(self, findings=draft.findings, proposal=recipe, _fits=fits).with_recipe(recipe)

    def _refitted(self) -> Workbench:
        """Fit the recipe, starting from the longest run of its steps that is fitted already."""
        wanted, failure = _key_of(self.recipe), None
        places = [place for place, step in enumerate(self.recipe.steps) if step.enabled]
        # Fits on the way to the last recipe are kept too, which makes undo and redo instant.
        fits = {key: fit for key, fit in self._fits.items() if key in (wanted[: len(key)], self._key[: len(key)])}
        key = max((key for key in fits if key == wanted[: len(key)]), key=len, default=wanted[:1])
        place = None
        try:
            if key not in fits:
                fits[key] = Fitter(as_table(self.loaded), self.recipe.target)
            with task("Running the recipe", len(wanted) - len(key)) as advance:
                for place in places[len(key) - 1 :]:
                    (fitter := _fork(fits[key])).add(self.recipe.steps[place])
                    fits[key := wanted[: len(key) + 1]] = fitter
                    advance()
        except AssayError as error:
            failure = Failure(place, str(error))
            if key not in fits:
                fits[key := (None,)] = Fitter(as_table(self.loaded))
        return replace(self, failure=failure, _fits=fits, _key=key)

    def stored(self) -> dict[str, Any]:
        """The history and the advisor's findings, as plain data."""
        return {
            "history": [recipe.spec() for recipe in self.history],
            "place": self.place,
            "proposal": self.proposal and self.proposal.spec(),
            "findings": list(map(asdict, self.findings)),
        }

    def restored(self, stored: Mapping[str, Any]) -> Workbench:
        findings = [Finding(**found | {"columns": tuple(found["columns"])}) for found in stored["findings"]]
        proposal = stored["proposal"] and Recipe.from_spec(stored["proposal"])
        history = list(map(Recipe.from_spec, stored["history"]))
        return replace(self, findings=findings, proposal=proposal).with_history(history, stored["place"])

    def read_keywords(self) -> dict[str, Any]:
        """The reading options that the user gave."""
        return {name: value for name, value in asdict(self.loaded.reading.options).items() if value}

    def command(self, recipe: str, output: str) -> str:
        """The command that makes the same table, once the recipe is saved under this name."""
        given = self.read_keywords().items()
        options = [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in given]
        source, recipe = (f"./{path}" if path.startswith("-") else path for path in (str(self.source), recipe))
        return shlex.join(["assay", "prepare", source, "--recipe", recipe, *options, "-o", output])

    def python(self) -> str:
        """A program that makes the same table."""
        lines = ["import assay", "from assay import steps", "", "recipe = assay.Recipe(", "    ["]
        for step in (step for step in self.recipe.steps if step.enabled):
            given = {name: value for name, value in step.spec().items() if name not in ("step", "enabled", "reason")}
            lines.append(f"        steps.{type(step).__name__}({', '.join(_keywords(given))}),")
        head = {name: value for name in ("target", "goal") if (value := getattr(self.recipe, name))}
        source = str(self.source) if isinstance(self.source, Path) else self.source
        call = ", ".join([repr(source), "recipe=recipe", *_keywords(self.read_keywords())])
        lines += ["    ],", *(f"    {word}," for word in _keywords(head)), ")", f"frame = assay.prepare({call}).frame"]
        return "\n".join(lines) + "\n"


def _keywords(values: Mapping[str, Any]) -> list[str]:
    from keyword import iskeyword

    return [f"**{ {name: value}!r}" if iskeyword(name) else f"{name}={value!r}" for name, value in values.items()]


def _key_of(recipe: Recipe) -> Key:
    return (recipe.target, *(json.dumps(step.spec() | {"enabled": True}) for step in recipe.steps if step.enabled))


def _fork(fitter: Fitter) -> Fitter:
    """A fit that can go on without changing the one that it came from. They share their tables."""
    fork = copy.copy(fitter)
    vars(fork).update({name: list(value) for name, value in vars(fitter).items() if isinstance(value, list)})
    return fork
