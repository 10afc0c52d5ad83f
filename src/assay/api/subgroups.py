"""`subgroups`: where in a table the target is unusually high or low."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from assay.api.inputs import parsed, read_table
from assay.api.outputs import Output, check_table_output, deliver
from assay.api.result import write_report
from assay.core.errors import located, warn
from assay.core.names import ROW, plain, with_row_numbers
from assay.core.schema import Schema
from assay.core.wording import count
from assay.evaluation.labels import MOST_CLASSES, classes_of, doubt_gaps
from assay.evaluation.target import parsed_column, without_sentinels
from assay.io import Data, Loaded, ReadKeywords
from assay.io.sources import check_output
from assay.mining.budget import check_range
from assay.mining.coded_columns import usable
from assay.mining.selectors import described, selectors_of
from assay.mining.subgroup_target import aim_of
from assay.mining.subgroups import Direction, Plan, Quality, Strategy, find_subgroups
from assay.recipe.sources import as_table
from assay.report.subgroups import subgroups_page

_BINS = 8


def subgroups(
    data: Data,
    output: Output = None,
    *,
    target: str,
    value: Any = None,
    depth: int = 3,
    top: int = 10,
    overlap: float = 0.5,
    quality: Quality = "wracc",
    direction: Direction = "high",
    min_size: int | None = None,
    bins: int = _BINS,
    exclude: Collection[str] = (),
    search: Strategy = "auto",
    beam_width: int = 20,
    permutations: int = 0,
    report: Output = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> pl.DataFrame:
    """The descriptions whose rows stand out most in the target, best first.

    >>> table = pl.DataFrame({"plan": ["basic", "basic", "gold", "gold"], "left": ["yes", "yes", "yes", "no"]})
    >>> subgroups(table, target="left").select("description", "size", "positives", "quality").rows()
    [('plan = basic', 2, 2, 0.125)]
    """
    plan = Plan(depth, top, overlap, quality, direction, min_size, search, beam_width, permutations)
    check_range("bins", bins, 2, 100)
    check_table_output(output, data, read)
    if report is not None:
        check_output(Path(report), [data])
    frame, schema = _with_target(loaded := read_table(data, read), target, seed)
    columns, column = usable(schema, exclude), schema.required_target()
    with located(loaded.reading.source):
        aim = aim_of(frame[column.name], column, value)
        found = find_subgroups(aim, selectors_of(frame, columns, bins, plan.least(frame.height)), plan, seed)
    if report is not None:
        write_report(subgroups_page(found, loaded.reading.source), report)
    return deliver(found, output, data, loaded)


def rows_in(
    data: Data, description: str, *, target: str, bins: int = _BINS, seed: int = 0, **read: Unpack[ReadKeywords]
) -> pl.DataFrame:
    """The rows of a subgroup that `subgroups` found with the same target and bins, each with its number.

    >>> table = pl.DataFrame({"age": [21, 34, 58, 63], "left": ["yes", "yes", "no", "no"]})
    >>> rows_in(table, subgroups(table, target="left")["description"][0], target="left").rows()
    [(1, 21, 'yes'), (2, 34, 'yes')]
    """
    frame, schema = _with_target(read_table(data, read), target, seed)
    named = [column for column in usable(schema, ()) if plain(column.name) in description]
    return with_row_numbers(frame.filter(described(description, selectors_of(frame, named, bins, 1)).expr()))


def _with_target(loaded: Loaded, target: str, seed: int) -> tuple[pl.DataFrame, Schema]:
    frame, schema = parsed(loaded, name := loaded.schema.find(target), seed)
    alone = parsed_column(as_table(loaded, seed), name, None)
    if alone.schema[name].is_number and not alone.schema[name].is_label:
        frame = frame.with_columns(without_sentinels(alone, name).frame[name])
        schema = schema.updated([alone.schema[name]])
    elif frame[name].dtype == pl.String and frame[name].n_unique() <= MOST_CLASSES:
        labels, spelt = classes_of(frame[name], schema[name].levels)
        frame = frame.with_columns(spelt)
        doubt_gaps(name, labels)
    if gaps := frame[name].null_count():
        warn(f'{loaded.reading.source}: left out {count(gaps, "row")} with no value in "{plain(name)}".')
    return frame.with_columns(loaded.numbered[ROW]).drop_nulls(name), schema
