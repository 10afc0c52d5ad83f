"""A fitted recipe, and its replay on new data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

import polars as pl

from assay.core.errors import AssayError, did_you_mean
from assay.core.log import Notice
from assay.core.names import plain
from assay.core.progress import task
from assay.core.schema import Schema
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing
from assay.io import Data, Expected, Reading, ReadKeywords, ReadOptions
from assay.recipe.applied import Applied, applied_to
from assay.recipe.drift import Baseline, compare
from assay.recipe.fitter import Fitter
from assay.recipe.recipe import Recipe
from assay.recipe.runner import FittedStep, Mode
from assay.recipe.sources import Source, open_source


class Replay(NamedTuple):
    table: Table
    cleaned: Table
    notices: list[Notice]


@dataclass(frozen=True, repr=False)
class Fitted:
    """A recipe with everything that it learned. It is plain data, and replays on any file with the same columns."""

    recipe: Recipe
    steps: list[FittedStep]
    input: Schema
    output: Schema
    reading: Reading
    baseline: Baseline | None
    seed: int

    @classmethod
    def of(cls, fitter: Fitter, recipe: Recipe, reading: Reading, *, baseline: bool = True) -> Fitted:
        """The result of a fit whose steps have all been added. Without a baseline, replay reports no drift."""
        schemas, recipe = (fitter.source.schema, fitter.table.schema), replace(recipe, steps=list(fitter.steps))
        return cls(recipe, fitter.fitted, *schemas, reading, fitter.baseline() if baseline else None, fitter.table.seed)

    def __repr__(self) -> str:
        steps = ", ".join(fitted.step.step for fitted in self.steps)
        return f"Fitted([{steps}], {len(self.input)} columns in, {len(self.output)} out)"

    def save(self, path: str | PathLike[str]) -> None:
        """Write a folder that `assay.load` and `assay apply` read."""
        from assay.recipe.storage import save

        save(self, Path(path))

    def apply(self, data: Data, *, drop_rejects: bool = False, **options: Unpack[ReadKeywords]) -> Applied:
        """Replay on new data. Rows that fail a quality step are listed but kept, unless `drop_rejects`."""
        source = open_source(data, ReadOptions(**options), self.expected, self.seed, steps=self.replayed)
        return self.run(source, drop_rejects=drop_rejects)

    @property
    def expected(self) -> Expected:
        """What `assay.io.read` needs in order to read a new file as this recipe's input."""
        return Expected(self.input, self.reading)

    @property
    def replayed(self) -> list[Step]:
        """The steps that run on new data."""
        return [fitted.step for fitted in self.steps if not fitted.step.training_only]

    def run(self, source: Source, *, drop_rejects: bool = False) -> Applied:
        """Replay on a source that was opened with `expected` and `seed`."""
        return applied_to(source, *self.replay(source.table, "drop" if drop_rejects else "replay", watch=True))

    def replay(self, table: Table, mode: Mode, *, watch: bool = False) -> Replay:
        """Replay on a table of any engine, whose columns have the input's types. `watch` looks for drift."""
        table, notices = self._matched(table)
        cleaned = table
        with task("Replaying", len(self.steps)) as advance:
            for done, fitted in enumerate(self.steps, 1):
                table = fitted.replay(table, mode)
                if self.baseline and done == self.baseline.after:
                    cleaned = table
                advance()
        return Replay(table, cleaned, notices + (compare(self.baseline, cleaned) if watch and self.baseline else []))

    def _matched(self, table: Table) -> tuple[Table, list[Notice]]:
        """The table with the training columns' meaning and order, and what it has beyond them."""
        found = table.schema
        extras = [column for column in found if column.name not in self.input]
        absent = [name for name in self.input.names if name not in found]
        if absent and (needed := [name for name in absent if name not in self._optional()]):
            hint = did_you_mean(plain(needed[0]), [plain(column.name) for column in extras])
            raise AssayError(
                f"{found.source} lacks {listing(needed, 10)}, which the recipe was fitted with.{hint} "
                "Add or rename the column, or fit a recipe without it."
            )
        known = [
            old.but(dtype=found[old.name].dtype) if old.dtype != pl.Null else found[old.name]
            for old in self.input
            if old.name in found
        ]
        # A model takes exactly the columns that it was fitted on; a table for people loses none.
        for_people = (self.recipe.goal or ("model" if self.recipe.target else "clean")) == "clean"
        made = {name for fitted in self.steps for name in fitted.added} | set(self.output.names)
        kept = {column.name: column.but(role="extra") for column in extras if for_people and column.name not in made}
        fate = {True: "passed through as it is", False: "left out"}
        notices = [
            Notice("replay", plain(c.name), "extra", f"is not in the training file; {fate[c.name in kept]}")
            for c in extras
        ]
        return table.described(Schema([*known, *kept.values()], found.source)), notices

    def _optional(self) -> set[str]:
        """Input columns that replay can do without: the target, and those that are removed before any real use."""
        used = set(self.output.names)
        for fitted in self.steps:
            if not fitted.step.training_only:
                used.update([] if fitted.step.columnwise else fitted.columns)
                for named in fitted.step.named_columns().values():
                    used.update([named] if isinstance(named, str) else named)
        return {column.name for column in self.input if column.role == "target" or column.name not in used}


def fit(recipe: Recipe, source: Source) -> tuple[Fitted, Applied]:
    """Fit a recipe, and give the training output with it."""
    fitter = Fitter(source.table, recipe.target)
    for step in recipe.steps:
        fitter.add(step)
    return finished(fitter, recipe, source)


def finished(fitter: Fitter, recipe: Recipe, source: Source) -> tuple[Fitted, Applied]:
    """The fitted recipe and the training output of a fit whose steps have all been added."""
    trained = applied_to(Source(source.loaded, fitter.source), fitter.table, fitter.cleaned)
    return Fitted.of(fitter, recipe, source.loaded.reading), trained
