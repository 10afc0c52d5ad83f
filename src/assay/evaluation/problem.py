"""A table, a target and a recipe, with the splits that every model is judged on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from assay.core.errors import AssayError, UsageError
from assay.core.names import ROW, plain
from assay.core.step import Step
from assay.core.wording import count, listing
from assay.engines.local import LocalTable
from assay.evaluation.labels import Costs
from assay.evaluation.plan import Plan, Splitting
from assay.evaluation.scoring import Scorer
from assay.evaluation.straddling import straddling
from assay.evaluation.target import Target, Task, defining_steps
from assay.io import Loaded, Reading
from assay.recipe.recipe import Recipe
from assay.recipe.sources import as_table

if TYPE_CHECKING:
    from assay.mining.rules.coding import Feature


@dataclass(frozen=True)
class Problem:
    """`table` holds the rows that have a target. `steps` is None where the advisor proposes them in each split."""

    table: LocalTable
    target: Target
    steps: list[Step] | None
    splitting: Splitting
    scorer: Scorer
    reading: Reading
    notes: list[str]
    warnings: list[str]

    @classmethod
    def of(
        cls,
        loaded: Loaded,
        target: str | None,
        recipe: Recipe | None,
        plan: Plan,
        task: Task | None = None,
        positive: object = None,
        costs: Costs | None = None,
    ) -> Problem:
        if (named := recipe.target if target is None and recipe else target) is None:
            raise UsageError("name the column to predict, with --target or with `target:` in the recipe.")
        name = loaded.schema.find(named)
        defining, steps = defining_steps(recipe.steps, name) if recipe else ([], None)
        settled = Target.of(as_table(loaded, plan.seed, audit=False), name, task, defining)
        if settled.labels is not None and len(settled.labels) < 2:
            raise AssayError(f'the target "{plain(name)}" is always {listing(settled.labels)}: nothing is to predict.')
        classes = None if settled.labels is None else settled.truth
        splitting = plan.split(settled.table, classes)
        scorer = Scorer.of(settled.truth, settled.labels, positive, costs, splitting.groups)
        notes = [*settled.notes, *(f'"{plain(n)}" decides the splits, and is not a feature.' for n in splitting.aside)]
        warnings = straddling(settled.table, splitting, classes)
        if settled.left_out:
            warnings.insert(0, f'Left out {count(settled.left_out, "row")} without a value of "{plain(name)}".')
        if any(column.role == "weight" for column in loaded.schema):
            warnings.append("The rows have weights, which are not used here: every row counts once.")
        table = _for_recipe(settled.table, splitting.aside) if recipe else _for_advisor(settled, splitting.aside)
        table = replace(table, frame=table.frame.rechunk())  # Each split picks its rows from it.
        return cls(table, settled, steps, splitting, scorer, loaded.reading, notes, warnings)

    @cached_property
    def ranked(self) -> dict[str, Feature]:
        """The features as rule learners take them. Those of some rows follow from these without sorting again."""
        from assay.mining.rules.coding import WHY_UNUSED, features_of

        columns = [c for c in self.table.schema.features if c.kind not in WHY_UNUSED and c.dtype != pl.Null]
        return {feature.name: feature for feature in features_of(self.table.frame, columns, map)}


def _for_recipe(table: LocalTable, aside: list[str]) -> LocalTable:
    """A recipe may still name the group or time column, as in `by` or `order_by`; as an id, no selector takes it."""
    return table.described(table.schema.updated(table.schema[name].but(role="id") for name in aside))


def _for_advisor(target: Target, aside: list[str]) -> LocalTable:
    """Without the group or time column, and with classes as their places, so that no split reads them anew."""
    table, truth = target.table, pl.Series(target.column.name, target.truth)
    schema = table.schema.updated([target.column.but(dtype=truth.dtype, levels=None)])
    schema = schema.only(name for name in schema.names if name not in aside)
    return replace(table, frame=table.frame.with_columns(truth)[[*schema.names, ROW]], schema=schema)
