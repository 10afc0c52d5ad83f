"""prepare, apply, profile, explain, convert and steps."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

import assay
from assay.cli.app import command
from assay.cli.options import Engine, File, Master, MemoryLimit, Output, RecipeFile, Report, Seed, Target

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
    memory_limit: MemoryLimit = None,
    engine: Engine = None,
    master: Master = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Find what is wrong with a table, propose a recipe, fit it, and account for every change."""
    return assay.prepare(
        file,
        output,
        seed=seed,
        target=target,
        goal=goal,
        recipe=recipe,
        keep=keep or (),
        strict=strict,
        no_report=no_report,
        memory_limit=memory_limit,
        engine=engine,
        master=master,
        **read,
    )


@command
def apply(
    run: Run,
    file: File,
    output: Output = None,
    drop_rejects: Annotated[bool, Option("--drop-rejects", help="Drop rows that fail a quality step.")] = False,
    strict: Strict = False,
    no_report: NoReport = False,
    memory_limit: MemoryLimit = None,
    engine: Engine = None,
    master: Master = None,
    **read: Any,
) -> Any:
    """Replay a fitted recipe on a new file, and report how the file differs."""
    return assay.apply(
        run,
        file,
        output,
        drop_rejects=drop_rejects,
        strict=strict,
        no_report=no_report,
        memory_limit=memory_limit,
        engine=engine,
        master=master,
        **read,
    )


@command
def profile(
    file: File,
    target: Target = None,
    report: Report = None,
    memory_limit: MemoryLimit = None,
    engine: Engine = None,
    master: Master = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Show a table's statistics, findings and quality scores. It changes nothing."""
    return assay.profile(
        file, target=target, report=report, seed=seed, memory_limit=memory_limit, engine=engine, master=master, **read
    )


@command
def explain(
    run: Run,
    row: Annotated[int | None, Option(metavar="N", help="A source row, counted from 1 below the header.")] = None,
    column: Annotated[str | None, Option(metavar="COL", help="A column of the input or the output.")] = None,
) -> Any:
    """Say why a cell, row or column of a run is as it is."""
    return assay.explain(run, row=row, column=column)


@command
def steps(name: Annotated[str | None, Argument(help="A step, such as impute_median.")] = None) -> Any:
    """List the steps, or show one step's parameters with an example."""
    from assay.api.catalogue import describe_steps

    return describe_steps(name)


@command
def convert(file: File, output: Output = None, memory_limit: MemoryLimit = None, **read: Any) -> Any:
    """Read a table and write it in another format, with no steps."""
    return assay.convert(file, output, memory_limit=memory_limit, **read)
