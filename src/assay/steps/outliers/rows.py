"""Steps that judge a whole row by where it lies among the training rows."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Output, Reject, Transform
from assay.core.errors import AssayError
from assay.core.plots import Histogram, Plot
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table
from assay.steps.coding import FARTHEST, Coded, coding, matrix
from assay.steps.indicators import refuse_target

Arrays = dict[str, Array]
_FEWEST = 3


@dataclass(frozen=True)
class Detector:
    """A row is an outlier if its score under `model` is above `limit`. `scores` are percentiles in training."""

    coded: list[Coded]
    model: Arrays
    limit: float
    scores: list[float]


class RowOutliers(Step):
    """Scores rows on their standardized numbers, in which a gap counts as the median. An infinity is an outlier."""

    action: Literal["flag", "drop"] = Field("flag", description="Add the column `outlier`, or set the row aside.")

    family = "outliers"
    accepts = MEASURES
    most_rows: ClassVar[int] = 50_000
    why: ClassVar[str]

    def learn(self, rows: Array, seed: int) -> tuple[Arrays, float]:
        """The model and the limit."""
        raise NotImplementedError

    def score(self, model: Arrays, rows: Array) -> Array:
        raise NotImplementedError

    def fit(self, table: Table, columns: list[str]) -> Detector:
        import numpy as np

        refuse_target(columns, table.schema)
        coded = [column for column in coding(table, columns) if column.line and column.line.spread]
        if not coded or table.height < _FEWEST:
            table.note("Too few rows, or no column with spread, so no row counts as an outlier.")
            return Detector([], {}, 0, [])
        rows = np.nan_to_num(matrix(coded, table.sample(self.most_rows, columns), table.schema))
        rows[abs(rows) >= FARTHEST] = 0
        model, limit = self.learn(rows, table.seed % 2**32)
        scores = self.score(model, rows[:: 1 + len(rows) // 2000])
        return Detector(coded, model, limit, np.quantile(scores[np.isfinite(scores)], np.linspace(0, 1, 200)).tolist())

    def apply(self, state: Detector, batch: Batch) -> Transform | Reject:
        import numpy as np

        far = np.zeros(batch.frame.height, bool)
        if state.coded and len(far):
            rows = matrix(state.coded, batch.frame, batch.schema)
            rows[np.isnan(rows)] = 0
            try:
                far = self.score(state.model, rows) > state.limit
            except (KeyError, ValueError) as error:
                raise AssayError(f"the stored model does not fit: {error}. Fit the recipe again.") from error
            far |= (abs(rows) >= FARTHEST).any(axis=1)
        if self.action == "drop":
            return Reject(pl.Series(far), f"the row is {self.why}")
        flag = Output("outlier", pl.Series(far).cast(pl.Int8), {"kind": "binary"})
        return Transform(f"1 if the row is {self.why}, else 0", add=[flag])

    def learned(self, state: Detector) -> pl.DataFrame:
        if not state.scores:
            return pl.DataFrame()
        scores = {"median score": state.scores[len(state.scores) // 2], "highest score": state.scores[-1]}
        return pl.DataFrame([{"columns": len(state.coded), **scores, "limit": state.limit}])

    def plots(self, state: Detector) -> list[Plot]:
        import numpy as np

        if not state.scores:
            return []
        counts, edges = np.histogram(state.scores, 30, (state.scores[0], max(state.scores[-1], state.limit)))
        shares = (100 * counts / counts.sum()).tolist()
        return [Histogram("Outlier scores in training", edges.tolist(), {"% of rows": shares}, [state.limit])]


def _fence(distances: Array) -> float:
    """Three interquartile ranges above the upper quartile, and a little for rounding."""
    import numpy as np

    q1, q3 = np.quantile(distances, [0.25, 0.75])
    return float(q3 + 3 * (q3 - q1) + 1e-9)


class OutliersForest(RowOutliers):
    """Finds rows that random cuts isolate quickly (the isolation forest of Liu, Ting and Zhou, 2008)."""

    trees: int = Field(100, ge=1, le=2000, description="The number of trees.")
    threshold: float = Field(0.6, gt=0, lt=1, description="The score above which a row is an outlier; 0.5 is ordinary.")
    share: float | None = Field(None, gt=0, lt=1, description="Instead, the share of training rows that are outliers.")

    why = "easily isolated"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "trees": 20}

    def learn(self, rows: Array, seed: int) -> tuple[Arrays, float]:
        import numpy as np
        from sklearn.ensemble import IsolationForest

        from assay.algorithms.trees import node_arrays

        def unbuilt(size: Array) -> Array:
            """The mean depth of a random tree on this many rows."""
            harmonic = np.log(np.maximum(size - 1, 1)) + np.euler_gamma
            return np.where(size > 2, 2 * harmonic - 2 * (size - 1) / size, size - 1)

        forest = IsolationForest(n_estimators=self.trees, random_state=seed).fit(rows)
        trees, usual = [tree.tree_ for tree in forest.estimators_], unbuilt(np.array(forest.max_samples_))
        model = node_arrays(trees, [(t.compute_node_depths() - 1 + unbuilt(t.n_node_samples)) / usual for t in trees])
        return model, float(np.quantile(self.score(model, rows), 1 - self.share)) if self.share else self.threshold

    def score(self, model: Arrays, rows: Array) -> Array:
        from assay.algorithms.trees import consult

        return 2.0 ** -consult(model, rows)


class OutliersKmeans(RowOutliers):
    """Finds rows that are far from their k-means centroid, or in a tiny cluster.

    Far is more than three interquartile ranges above the upper quartile of the training rows' distances.
    """

    clusters: int | None = Field(None, ge=1, description="The number of clusters: 8, or fewer in a small table.")
    min_share: float = Field(
        0.01, ge=0, lt=1, description="A cluster is tiny with less than this share of the rows, or with one row."
    )

    why = "far from its centroid or in a tiny cluster"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "clusters": 2, "min_share": 0.05}

    def learn(self, rows: Array, seed: int) -> tuple[Arrays, float]:
        import numpy as np
        from sklearn.cluster import KMeans

        wanted = self.clusters or min(8, 1 + len(rows) // 25)
        different = pl.DataFrame(rows.astype(np.float32)).n_unique()
        found = KMeans(min(wanted, different), n_init=3 if len(rows) < 5000 else 1, random_state=seed).fit(rows)
        sizes = np.bincount(found.labels_, minlength=found.n_clusters)
        tiny = sizes < min(max(2, self.min_share * len(rows)), sizes.max())
        model = {"centroids": found.cluster_centers_, "tiny": tiny}
        return model, _fence(self.score(model, rows[~tiny[found.labels_]]))

    def score(self, model: Arrays, rows: Array) -> Array:
        """The distance to the nearest centroid; infinite if that is a tiny cluster's."""
        import numpy as np

        distances, nearest = _nearest(model["centroids"], rows, 1)
        return np.where(model["tiny"][nearest], np.inf, distances)


class OutliersDensity(RowOutliers):
    """Finds the noise of DBSCAN (Ester and others, 1996): rows with no core row within `radius`.

    The fitted recipe holds the core rows, standardized, so treat it like the data.
    """

    radius: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="In standard deviations. By default, one at which all but unusually lonely rows are core rows.",
    )
    min_rows: int = Field(5, ge=2, description="A core row has this many rows within `radius`, itself included.")

    most_rows = 20_000
    why = "in a sparse region"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}

    def learn(self, rows: Array, seed: int) -> tuple[Arrays, float]:
        import numpy as np

        needed = self.min_rows if self.radius else min(self.min_rows, max(2, len(rows) // 2))
        reach = _nearest(rows, rows, needed)[0]
        radius = self.radius or _fence(reach)
        if not (reach <= radius).any():
            raise AssayError(f"no row has {needed} rows within {radius:g}, so all would be outliers. Raise `radius`.")
        return {"cores": np.unique(rows[reach <= radius], axis=0)}, radius

    def score(self, model: Arrays, rows: Array) -> Array:
        return _nearest(model["cores"], rows, 1)[0]


def _nearest(points: Array, rows: Array, rank: int) -> tuple[Array, Array]:
    """The distance from each row to its nearest point but `rank` - 1, and which point that is."""
    from scipy.spatial import KDTree

    from assay.algorithms.threads import cores

    distances, places = KDTree(points).query(rows, [rank], workers=cores() if len(rows) > 1000 else 1)
    return distances[:, 0], places[:, 0]
