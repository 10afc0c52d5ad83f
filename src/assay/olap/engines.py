"""Runs a cube's query on a table in memory, or on one that comes in batches."""

import re
from collections.abc import Callable, Iterator, Sequence

import polars as pl
from polars.io.plugins import register_io_source

from assay.core.names import ROW
from assay.core.table import Table
from assay.engines.local import LocalTable
from assay.olap.query import Query, key_of

_MOST_IN_ORDER = 500_000
"""Up to this many rows are added in order, so that sums agree to the last bit on every run. Beyond, speed wins."""
_HOLISTIC = re.compile(r"(?i)\b(median|quantile\w*|mode|corr)\s*\(|\bdistinct\b")
"""Measures that need all of a cell's values at once."""


def cells_in_memory(query: Query, table: LocalTable) -> pl.DataFrame:
    rows, measures = query.keyed(table.frame.lazy(), table.schema), query.aggregates(table.schema)
    cells = pl.concat((query.grouped(rows, kept, measures) for kept in query.groupings), how="diagonal_relaxed")
    return cells.collect(engine="in-memory" if table.height <= _MOST_IN_ORDER else "streaming")


def cells_in_parts(query: Query, table: Table) -> pl.DataFrame:
    """One pass for each grouping. For holistic measures the rows are first regrouped on disk, whole cells together."""
    from assay.engines.streaming.scratch import by_key

    measures = query.aggregates(table.schema)
    measured = list(dict.fromkeys(name for measure in measures for name in measure.meta.root_names()))
    holistic = any(_HOLISTIC.search(text) for _, text in query.measures)
    buckets = sum(1 for _ in table.batches()) if holistic else 0

    def batches(kept: Sequence[int]) -> Iterator[pl.DataFrame]:
        names = [*map(key_of, kept), *measured] or [ROW]
        return (query.keyed(batch.lazy(), table.schema).select(names).collect() for batch in table.batches())

    def pieces(kept: Sequence[int]) -> Iterator[pl.LazyFrame]:
        first = next(batches(kept))
        if kept and buckets:
            yield first.clear().lazy()  # If no row is in the view, there is no bucket.
            yield from (frame.lazy() for frame in by_key(batches(kept), list(map(key_of, kept)), buckets, None))
        else:
            yield _scanned(lambda: batches(kept), first.schema)

    cells = [query.grouped(rows, kept, measures).collect() for kept in query.groupings for rows in pieces(kept)]
    return pl.concat(cells, how="diagonal_relaxed")


def _scanned(batches: Callable[[], Iterator[pl.DataFrame]], schema: pl.Schema) -> pl.LazyFrame:
    """Batches as a lazy frame, for a query that neither filters nor limits it."""

    def source(columns: list[str] | None, *_: object) -> Iterator[pl.DataFrame]:
        return (batch[columns] if columns else batch for batch in batches())

    return register_io_source(source, schema=schema)
