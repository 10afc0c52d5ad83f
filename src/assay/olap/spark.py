"""Runs a cube's query on Spark, with its own aggregates. Only the cells reach the driver."""

from functools import reduce

import polars as pl

from assay.core.expressions.calls import Call, taken_apart
from assay.core.names import HIDDEN, ROW
from assay.core.table import Table
from assay.engines.spark.aggregates import Grouping
from assay.engines.spark.jobs import capped
from assay.engines.spark.table import SparkTable
from assay.olap.query import Query, key_of, total_of


def cells_on_spark(query: Query, table: Table) -> pl.DataFrame:
    """One pass and one shuffle for each grouping."""
    assert isinstance(table, SparkTable)
    schema, places = table.schema, range(len(query.axes))
    names = [measure.meta.output_name() for measure in query.aggregates(schema)]
    texts = [text for _, text in query.measures] or ["count(*)"]
    calls, formulas = taken_apart(dict(zip(names, texts, strict=True)), schema)
    rows = reduce(SparkTable.where, query.conditions(schema), table).rows

    def grouped(kept: list[int]) -> pl.DataFrame:
        keys = {key_of(place): query.axes[place].key(schema) for place in kept}
        grouping = Grouping(keys, calls or {HIDDEN: Call("count", (pl.col(ROW),))}, rows.types)
        cells = grouping.finished(capped(grouping.on(rows))).with_columns(formulas)[[*keys, *names]]
        return cells.with_columns(pl.lit(place not in kept).alias(total_of(place)) for place in places)

    return pl.concat((grouped(list(kept)) for kept in query.groupings), how="diagonal_relaxed")
