"""Groups and their measures, by Spark's own aggregates. Workers compute each row's keys and inputs in Polars first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from assay.core.expressions.calls import PICKING, Call
from assay.core.names import ROW
from assay.engines.spark.adapter import Types, carried, carrier, crossing, restored, slots
from assay.engines.spark.jobs import collected, mapped, records
from assay.engines.spark.rows import Rows

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_SQL = {
    "count": "count({distinct}{0})",
    "sum": "sum({distinct}{0})",
    "whole_sum": "sum({distinct}CAST({0} AS DECIMAL(28, 0)))",
    "avg": "avg({distinct}{0})",
    "quantile": "percentile({distinct}{0}, {share!r}D)",
    "min": "min({0})",
    "max": "max({0})",
    "mode": "mode({0}, true)",
    "stddev": "stddev_samp({distinct}{0})",
    "stddev_pop": "stddev_pop({distinct}{0})",
    "variance": "var_samp({distinct}{0})",
    "var_pop": "var_pop({distinct}{0})",
    "corr": "try_divide(regr_sxy({0}, {1}), sqrt(regr_sxx({0}, {1})) * sqrt(regr_syy({0}, {1})))",
    "first": "min_by({0}, {1}) FILTER (WHERE {0} IS NOT NULL)",
    "last": "max_by({0}, {1}) FILTER (WHERE {0} IS NOT NULL)",
}


def cells(rows: Rows, columns: Sequence[str], make: Callable[[pl.DataFrame], pl.DataFrame]) -> DataFrame:
    """Spark columns `c0`, `c1`, ... from those that `make` gives for each part."""
    frame, load = rows.passing(columns)
    types = crossing(make(pl.DataFrame(schema={name: rows.types[name] for name in load.columns})), exact=True).schema
    return mapped(frame, lambda got: (crossing(make(load(record)), exact=True) for record in records(got)), types)


@dataclass(frozen=True)
class Grouping:
    """Some calls over the groups of some keys."""

    keys: Mapping[str, pl.Expr]
    calls: Mapping[str, Call]
    types: Types
    """Of the rows."""

    def _inputs(self, rows: pl.DataFrame) -> pl.DataFrame:
        values = [*self.keys.values(), *(value for call in self.calls.values() for value in call.inputs), pl.col(ROW)]
        return rows.with_columns(value.alias(f"{ROW}{n}") for n, value in enumerate(values))[:, -len(values) :]

    def on(self, rows: Rows) -> DataFrame:
        """One row a group, in no order. `finished` reads it."""
        from pyspark.sql.functions import expr

        values = [*self.keys.values(), *(value for call in self.calls.values() for value in call.inputs)]
        frame = cells(rows, [name for value in values for name in value.meta.root_names()], self._inputs)
        inputs = iter(frame.columns)
        keys = [next(inputs) for _ in self.keys]
        measures = [
            _SQL[call.function].format(
                *(next(inputs) for _ in call.inputs), distinct="DISTINCT " * call.distinct, share=call.share
            )
            for call in self.calls.values()
        ]
        grouped = frame.groupBy(*keys).agg(*map(expr, measures))
        return grouped.toDF(*slots(len(keys) + len(measures)))

    def finished(self, found: pl.DataFrame) -> pl.DataFrame:
        """The keys and the calls' results, under their names and in Polars' types."""
        inputs, results = iter(self._inputs(pl.DataFrame(schema=self.types)).dtypes), iter(found)
        columns = [restored(next(results), next(inputs)).alias(name) for name in self.keys]
        for (name, call), values in zip(self.calls.items(), results, strict=True):
            dtype, *_ = (next(inputs) for _ in call.inputs)
            columns.append((restored(values, dtype) if call.function in PICKING else values).alias(name))
        return pl.DataFrame(columns)


def _tallies(rows: Rows, columns: Sequence[str]) -> tuple[DataFrame, list[int]]:
    """Every value of these columns once: its column's place `c0`, its count `n`, and itself in a slot of its type."""
    from pyspark.sql.functions import expr

    kinds = list(dict.fromkeys(carrier(rows.types[name], exact=True) for name in columns))
    places = [kinds.index(carrier(rows.types[name], exact=True)) for name in columns]
    nothing = pl.DataFrame(schema={"column": pl.Int32, "count": pl.Int64, **{str(n): k for n, k in enumerate(kinds)}})

    def tallied(part: pl.DataFrame) -> Iterator[pl.DataFrame]:
        yield nothing
        for number, (name, place) in enumerate(zip(columns, places, strict=True)):
            tally = carried(part[name].drop_nulls(), exact=True).rename(str(place)).value_counts()
            yield tally.with_columns(pl.col("count").cast(pl.Int64), column=pl.lit(number, pl.Int32))

    frame = cells(rows, columns, lambda part: pl.concat(tallied(part), how="diagonal"))
    return frame.groupBy("c0", *frame.columns[2:]).agg(expr("sum(c1) AS n")), places


def distinct_values(rows: Rows, columns: Sequence[str]) -> dict[str, int]:
    found = dict(collected(_tallies(rows, columns)[0].groupBy("c0").count()).iter_rows())
    return {name: found.get(number, 0) for number, name in enumerate(columns)}


def commonest_values(rows: Rows, columns: Sequence[str], most: int) -> dict[str, pl.DataFrame]:
    """For each column, up to `most` of `value` and `count`, in no order."""
    frame, places = _tallies(rows, columns)
    place = f"row_number() OVER (PARTITION BY c0 ORDER BY n DESC, {', '.join(frame.columns[1:-1])}) AS place"
    found = collected(frame.selectExpr("*", place).where(f"place <= {most:d}").drop("place"))

    def tally(number: int, name: str) -> pl.DataFrame:
        own = found.filter(pl.col("c0") == number)
        return pl.DataFrame({"value": restored(own[f"c{places[number] + 2}"], rows.types[name]), "count": own["n"]})

    return {name: tally(number, name) for number, name in enumerate(columns)}
