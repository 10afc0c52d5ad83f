"""`prepare`: the main job."""

from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from assay.api.outcome import Outcome
from assay.api.outputs import Output
from assay.api.resources import resources_for
from assay.api.run_folder import check_destination, write_run
from assay.core.errors import UsageError, warn
from assay.core.names import plain
from assay.io import Data, ReadKeywords, ReadOptions
from assay.recipe.fitted import finished, fit
from assay.recipe.recipe import Goal, Recipe
from assay.recipe.sources import Engine, Source, open_source


def prepare(
    data: Data,
    output: Output = None,
    *,
    target: str | None = None,
    goal: Goal | None = None,
    recipe: Any = None,
    keep: Collection[str] = (),
    strict: bool = False,
    no_report: bool = False,
    memory_limit: int | str | None = None,
    engine: Engine | None = None,
    master: str | None = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Outcome:
    """Propose a recipe unless one is given, fit it, and with `output` write the table and its run folder.

    >>> import polars as pl
    >>> result = prepare(pl.DataFrame({"price": ["$1,200", "$300", "N/A"]}))
    >>> result.frame["price"].to_list() == [1200, 300, None]
    True
    """
    if goal not in (None, "clean", "model"):
        raise UsageError(f'the goal is "clean" or "model", not "{goal}".')
    given = None if recipe is None else Recipe.of(recipe)
    if given is not None and (keep or goal == "model" != given.goal):
        warn("A given recipe runs as it is, so --keep and --goal add no step to it. Edit its steps instead.")
    options, resources = ReadOptions(**read), resources_for(data, output, memory_limit, engine, master)
    if output is not None:
        check_destination(output, [data], options, Path(recipe) if isinstance(recipe, str | PathLike) else None)
    source = open_source(data, options, seed=seed, resources=resources, steps=given.steps if given else ())
    if given is None:
        outcome = _proposed(source, target, goal or ("clean" if target is None else "model"), keep)
    else:
        outcome = Outcome(*fit(replace(given, target=target or given.target, goal=goal or given.goal), source))
    if output is not None:
        write_run(outcome, output, report=not no_report)
    if strict:
        outcome.check_strictly()
    return outcome


def _proposed(source: Source, target: str | None, goal: Goal, keep: Collection[str]) -> Outcome:
    from assay.advisor.propose import propose

    draft = propose(source.table, target, goal, [keep] if isinstance(keep, str) else keep)
    recipe = Recipe(target=target and plain(source.table.schema.find(target)), goal=goal)
    return Outcome(*finished(draft, recipe, source), draft.findings)
