"""rules and predict."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

import assay
from assay.cli.app import command
from assay.cli.options import Engine, File, Master, Output, RecipeFile, Report, Seed, Target


@command
def rules(
    file: File,
    output: Output = None,
    target: Target = None,
    method: Annotated[
        Literal["ripper", "irep", "covering", "oner"],
        Option(help="ripper prunes and revises; irep only prunes; covering fits every row; oner uses one column."),
    ] = "ripper",
    multiclass: Annotated[
        Literal["ordered", "pairwise"],
        Option(help="ordered: one list to read. pairwise: lists that vote, with more rules and more accuracy."),
    ] = "ordered",
    recipe: RecipeFile = None,
    weights: Annotated[str | None, Option(metavar="COL", help="The column that holds each row's weight.")] = None,
    cost: Annotated[
        list[str] | None, Option(metavar="TRUE:PREDICTED=C", help="The cost of one kind of error; others cost 1.")
    ] = None,
    max_conditions: Annotated[int | None, Option(min=1, metavar="N", help="The most conditions in a rule.")] = None,
    max_rules: Annotated[
        int | None, Option(min=1, metavar="N", help="The most rules in a list, before its `otherwise`.")
    ] = None,
    min_coverage: Annotated[
        int | None, Option(min=1, metavar="N", help="The fewest training rows that a rule must decide.")
    ] = None,
    save: Annotated[str | None, Option(metavar="M.json", help="Write the model here, for `assay predict`.")] = None,
    sql: Annotated[bool, Option("--sql", help="Print the model as a SQL CASE expression instead.")] = False,
    dialect: Annotated[Literal["sqlite", "standard"], Option(help="How --sql writes dates and booleans.")] = "sqlite",
    report: Report = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Learn readable rules that predict a column, each with its coverage and precision."""
    model = assay.rules(
        file,
        output,
        seed=seed,
        target=target,
        method=method,
        multiclass=multiclass,
        weights=weights,
        cost=cost,
        max_conditions=max_conditions,
        max_rules=max_rules,
        min_coverage=min_coverage,
        recipe=recipe,
        save=save,
        sql=sql,
        dialect=dialect,
        report=report,
        **read,
    )
    return str(model) if sql else model


@command
def predict(
    model: Annotated[str, Argument(metavar="M.json", help="A model that `assay rules --save` wrote.")],
    file: File,
    output: Output = None,
    engine: Engine = None,
    master: Master = None,
    **read: Any,
) -> Any:
    """Add to each row a model's prediction, its confidence, and the rule that decided."""
    table = assay.predict(model, file, output, engine=engine, master=master, **read)
    if output:
        return table
    # A terminal shows only the first columns of a wide table.
    order = table.columns[-3:] + table.columns[:-3]
    return table[order if engine != "spark" else ["`" + name.replace("`", "``") + "`" for name in order]]
