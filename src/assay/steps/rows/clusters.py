"""The step that stands a few cluster summaries in for many rows."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Reshape
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, ROW, plain, unique_name
from assay.core.schema import Column, Schema
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table
from assay.steps.coding import Coded, coding, matrix
from assay.steps.design import centred_gaps

_LEARNED_FROM = 50_000
_OUTERMOST = 1_000


@dataclass(frozen=True)
class Clusters:
    """Centres, clusters × columns, in the units of `coded`."""

    coded: list[Coded]
    centres: Array


class ReduceClusters(Step):
    """Replaces the rows of each k-means cluster by one: their mean, `diameter` and `count`.

    The target becomes its mean or most frequent class there, and other columns go. Replay uses the same clusters.
    """

    clusters: int = Field(10, ge=1, le=10_000, description="The most rows to be left.")

    family = "rows"
    accepts = MEASURES
    scope = "table"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "clusters": 3}

    def select(self, schema: Schema) -> list[str]:
        return [name for name in super().select(schema) if schema[name].role != "target"]

    def fit(self, table: Table, columns: list[str]) -> Clusters:
        import numpy as np
        from sklearn.cluster import KMeans

        if not (coded := coding(table, columns)):
            raise AssayError("there are no numbers to cluster by. Name some in `columns`, or encode labels first.")
        sample = table.sample(max(_LEARNED_FROM, 10 * self.clusters), columns)
        rows = centred_gaps(matrix(coded, sample, table.schema))
        wanted = min(self.clusters, pl.DataFrame(rows.astype(np.float32)).n_unique())
        found = KMeans(wanted, n_init=1, random_state=table.seed % 2**32).fit(rows)
        return Clusters(coded, found.cluster_centers_.round(10))

    def apply(self, state: Clusters, batch: Batch) -> Reshape:
        import numpy as np

        rows = centred_gaps(matrix(state.coded, batch.frame, batch.schema))
        nearest = np.zeros(0, np.int64)
        if len(rows):
            from sklearn.metrics import pairwise_distances_argmin

            nearest = pairwise_distances_argmin(np.ascontiguousarray(rows), state.centres)
        means = [pl.col(name).cast(pl.Float64).mean().fill_nan(None) for name in batch.columns]
        if target := batch.schema.target:
            values = pl.col(target.name)
            means.append(values.drop_nulls().mode().min() if target.is_label else values.mean())
        diameter, size = (unique_name(name, batch.schema) for name in ("diameter", "count"))
        groups = batch.frame.lazy().with_columns(pl.Series(HIDDEN, nearest)).group_by(HIDDEN, maintain_order=True)
        frame = groups.agg(*means, pl.col(ROW).first(), pl.len().cast(pl.Int64).alias(size)).collect(engine="in-memory")
        spreads = np.array([column.line.spread if column.line else 0 for column in state.coded])
        unit, members = spreads.max() or 1.0, np.argsort(nearest.astype(np.uint16), kind="stable")
        clusters = np.split(members, np.cumsum(np.bincount(nearest))[:-1])
        widths = [unit * _diameter(rows[clusters[number]] * (spreads / unit)) for number in frame[HIDDEN]]
        frame = frame.insert_column(frame.width - 1, pl.Series(diameter, widths, pl.Float64))
        made = [Column(name, frame[name].dtype, "numeric") for name in (*batch.columns, diameter, size)]
        return Reshape(frame, "the mean, diameter and count of each cluster", made)

    def learned(self, state: Clusters) -> pl.DataFrame:
        lines = [(column.name, column.line) for column in state.coded if column.line]
        return pl.DataFrame(
            {plain(n): line.centre + line.spread * at for (n, line), at in zip(lines, state.centres.T, strict=True)}
        )


def _diameter(points: Array) -> float:
    """The largest distance between two points, of which one is among the outermost."""
    import numpy as np
    from scipy.spatial.distance import cdist

    points = points - points.mean(axis=0)
    radii = np.sqrt(np.einsum("ij,ij->i", points, points))
    order, longest = np.argsort(-radii), 0.0
    points, radii = points[order], radii[order]
    for place in range(min(len(points), _OUTERMOST)):
        # Two points are no farther apart than the sum of their distances from the centre.
        end = np.searchsorted(-radii, radii[place] - longest)
        if end <= place + 1:
            break
        longest = max(longest, float(cdist(points[place : place + 1], points[place + 1 : end]).max()))
    return longest
