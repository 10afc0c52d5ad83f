"""`rules` and `predict`: learn readable rules for a target, and apply them to new rows."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from assay.api.inputs import read_table
from assay.api.outputs import Frame, Output, check_table_output, deliver
from assay.api.rule_model import Rules, load_model
from assay.core.conditions import Dialect
from assay.core.errors import UsageError, warn
from assay.core.names import plain
from assay.core.schema import Schema
from assay.core.table import Table
from assay.evaluation.labels import Costs, classes_of, cost_matrix, doubt_gaps
from assay.io import Data, Loaded, ReadKeywords
from assay.io.database.address import Address, is_database
from assay.io.sources import check_output
from assay.mining.rules import RuleModel, RuleOptions, learn
from assay.mining.rules.options import Method, Multiclass, classes_target
from assay.recipe.drift import measure_baseline
from assay.recipe.fitted import Fitted
from assay.recipe.fitter import Fitter
from assay.recipe.recipe import Recipe
from assay.recipe.sources import Engine, as_table
from assay.report.rules import Record


def rules(
    data: Data,
    output: Output = None,
    *,
    target: str | None = None,
    method: Method = "ripper",
    multiclass: Multiclass = "ordered",
    recipe: Any = None,
    weights: str | None = None,
    cost: Costs | None = None,
    max_conditions: int | None = None,
    max_rules: int | None = None,
    min_coverage: int | None = None,
    save: Output = None,
    sql: bool = False,
    dialect: Dialect = "sqlite",
    report: Output = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Rules:
    """Clean a table, by `recipe` or as the advisor proposes, and learn rules that predict its target.

    >>> import polars as pl
    >>> model = rules(pl.DataFrame({"age": range(2, 62, 5), "fare": ["half"] * 4 + ["full"] * 8}), target="fare")
    >>> for rule in model.rules:
    ...     print(rule, rule.coverage, rule.precision)
    if age <= 20 then half 4 1.0
    otherwise full 8 1.0
    """
    options = RuleOptions(method, multiclass, max_conditions, max_rules, min_coverage)
    given = None if recipe is None else Recipe.of(recipe)
    if (target := given.target if given and target is None else target) is None:
        raise UsageError("rules need a target: the column to predict. Name it with --target.")
    _check_outputs([data, recipe], read, output, save, report)
    loaded = read_table(data, read)
    fitter = _prepared(_weighted(as_table(loaded, seed), weights), target, given)
    (frame, log), schema = fitter.table.collect(), fitter.table.schema
    for notice in log.notices:
        warn(f'{loaded.reading.source}: column "{plain(notice.column)}": {notice}.')
    column = classes_target(schema)
    classes, labels = classes_of(frame[column.name], column.levels)
    doubt_gaps(column.name, classes)
    respelt, frame = int((labels != frame[column.name]).sum()), frame.with_columns(labels)
    model = learn(frame, schema, with_costs(options, cost, classes), seed)
    fitted = Fitted.of(fitter, given or Recipe(goal="clean"), loaded.reading, baseline=False)
    tested = fitter.cleaned.schema.only(name for name in model.columns if name in fitter.cleaned.schema)
    baseline = measure_baseline(fitter.cleaned.described(tested), fitter.cleaning_steps) if len(tested) else None
    fitted = replace(fitted, recipe=replace(fitted.recipe, target=plain(loaded.schema.find(target))), baseline=baseline)
    file = Address.of(data).file if is_database(data) else data
    source = Path(file).absolute() if isinstance(file, str | PathLike) else None
    record = _record(model, frame, schema, loaded, respelt)
    training = frame if record.weight is None else frame.filter(pl.col(record.weight) > 0)
    result = Rules(model, fitted, record, source, training, dialect if sql else None)
    if save is not None:
        result.save(save)
    if report is not None:
        result.save_report(report)
    if output is not None:
        deliver(result.frame, output, data, loaded)
    return result


def predict(
    model: Rules | str | PathLike[str],
    data: Data,
    output: Output = None,
    *,
    engine: Engine | None = None,
    master: str | None = None,
    **read: Unpack[ReadKeywords],
) -> Frame:
    """Every row of the input, plus its `prediction`, the `confidence` in it, and the `rule` that decided.

    >>> import polars as pl
    >>> model = rules(pl.DataFrame({"age": range(2, 62, 5), "fare": ["half"] * 4 + ["full"] * 8}), target="fare")
    >>> predict(model, pl.DataFrame({"age": [9]})).select("prediction", "rule").row(0)
    ('half', 'if age <= 20 then half')
    """
    _check_outputs([data, model], read, output)
    return (model if isinstance(model, Rules) else load_model(model)).predict(
        data, output, engine=engine, master=master, **read
    )


def with_costs(options: RuleOptions, cost: Costs | None, classes: list[Any]) -> RuleOptions:
    """The options with costs as a user wrote them."""
    if not cost:
        return options
    matrix = cost_matrix(cost, classes).tolist()
    entries = ((true, predicted, matrix[i][j]) for i, true in enumerate(classes) for j, predicted in enumerate(classes))
    return replace(options, costs=tuple(entry for entry in entries if entry[2] != (entry[0] != entry[1])))


def _check_outputs(inputs: list[Any], read: ReadKeywords, table: Output, *others: Output) -> None:
    """Refuse before any work what could not be written after it."""
    paths = [Path(path) for path in (None if is_database(table) else table, *others) if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise UsageError("two of the table, the model and the report would be the same file. Name each differently.")
    check_table_output(table, inputs[0], read)
    for path in paths:
        check_output(path, inputs)


def _weighted(table: Table, weights: str | None) -> Table:
    """With the named column as the only weight."""
    if weights is None:
        return table
    schema = table.schema
    others = [column.but(role="extra") for column in schema if column.role == "weight"]
    return table.described(schema.updated([*others, schema[schema.find(weights)].but(role="weight")]))


def _prepared(table: Table, target: str, recipe: Recipe | None) -> Fitter:
    if table.schema[table.schema.find(target)].role == "weight":
        raise UsageError(f'"{target}" cannot be both the target and the weight.')
    if recipe is None:
        from assay.advisor.propose import propose

        return propose(table, target, "clean", suggest=False)
    fitter = Fitter(table, target)
    for step in recipe.steps:
        fitter.add(step)
    return fitter


def _record(model: RuleModel, frame: pl.DataFrame, schema: Schema, loaded: Loaded, respelt: int) -> Record:
    labelled = frame.drop_nulls(model.target)
    weight = next((column.name for column in schema if column.role == "weight"), None)
    weights = labelled[weight].cast(pl.Float64) if weight else pl.ones(labelled.height, eager=True)
    right = model.predict(labelled)["prediction"] == labelled[model.target]
    left_out = {
        "without a target": frame.height - labelled.height,
        "with a weight of 0": int((weights == 0).sum()),
        "dropped by the recipe": loaded.frame.height - frame.height,
        "malformed": loaded.malformed.height,
    }
    accuracy = float(weights.filter(right).sum()) / float(weights.sum())
    return Record(int((weights > 0).sum()), accuracy, {why: n for why, n in left_out.items() if n > 0}, respelt, weight)
