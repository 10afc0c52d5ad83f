"""prepare, apply, profile, explain, convert and steps."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

import assay
from assay.cli.app import command
from assay.cli.options import File, Output, RecipeFile, Seed, Target

Run = Annotated[str, Argument(metavar="RUN", help="A run folder, such as clean.assay.")]
NoReport = Annotated[bool, Option("--no-report", help="Do not write report.html.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 3 if a row was set aside or a value could not be read.")]


@command
def prepare(
    file: File,
    output: Output = None,
    target: Target = None,
    goal: Annotated[
        Literal["clean", "model"] | None,
        Option(help="clean: typed and mended, for people. model (the default with a target): numbers with no gaps."),
    ] = None,
    recipe: RecipeFile = None,
    keep: Annotated[list[str] | None, Option(metavar="COL", help="Keep this id in a model table.")] = None,
    no_report: NoReport = False,
    strict: Strict = False,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Find what is wrong with a table, propose a recipe, fit it, and account for every change."""
    options = {"target": target, "goal": goal, "recipe": recipe, "keep": keep or (), "no_report": no_report}
    return assay.prepare(file, output, seed=seed, **options, **read)


@command
def apply(
    run: Run,
    file: File,
    output: Output = None,
    drop_rejects: Annotated[bool, Option("--drop-rejects", help="Drop rows that fail a quality step.")] = False,
    strict: Strict = False,
    no_report: NoReport = False,
    **read: Any,
) -> Any:
    """Replay a fitted recipe on a new file, and report how the file differs."""
    return assay.apply(run, file, output, drop_rejects=drop_rejects, no_report=no_report, **read)


@command
def convert(file: File, output: Output = None, **read: Any) -> Any:
    """Read a table and write it in another format, with no steps."""
    return assay.convert(file, output, **read)
