"""Steps that fill gaps with a model of each column."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Repair
from assay.core.errors import AssayError
from assay.core.plots import Bars, Plot
from assay.core.progress import task
from assay.core.selectors import MEASURES, Accepts
from assay.core.stored import Array
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.impute.predicted import Inputs, Predicted, decoded, gappy_rows, known_values

Arrays = dict[str, Array]


@dataclass(frozen=True)
class Model:
    """`weights` says how much the estimate rests on each column that it uses, by name."""

    arrays: Arrays
    rows: int
    weights: dict[str, float]


@dataclass(frozen=True)
class Models:
    inputs: Inputs
    models: dict[str, Model]


class Modelled(Predicted):
    """Learns a model for each column that is named or has gaps, from the rows in which it has a value."""

    most_levels = 50
    most_rows: ClassVar[int] = 100_000

    def learn(self, rows: Array, levels: list[int], truth: Array, classes: int, seed: int) -> tuple[Arrays, Array]:
        """The model, and the weight of each column. `levels` and `classes` count levels, with 0 for a number."""
        raise NotImplementedError

    def estimate(self, model: Arrays, rows: Array, levels: list[int], classes: int) -> Array:
        raise NotImplementedError

    def fit(self, table: Table, columns: list[str]) -> Models:
        inputs, gaps, models = self.inputs(table, columns), table.missing(columns), {}
        names = [name for name in inputs.usual if gaps[name] or isinstance(self.columns, list)]
        if alone := [name for name in names if not _evidence(inputs, name)[0]]:
            table.note(f"Filled with the mean or mode, having no other column to go by: {listing(alone)}.")
        needed = [column.name for column in inputs.coded]
        common = known_values(inputs, table.sample(self.most_rows, needed), table.schema) if names else None
        with task("Learning to fill", len(names)) as advance:
            for name in (name for name in names if name not in alone):
                values = common
                if values is None or table.height > max(self.most_rows, 4 * (table.height - gaps[name])):
                    rows = table.where(pl.col(name).is_not_null()).sample(self.most_rows, needed)
                    values = known_values(inputs, rows, table.schema)
                place, (others, levels) = inputs.place(name), _evidence(inputs, name)
                known = values[:, place] == values[:, place]
                if known.any():
                    evidence, truth = values[:, others][known], values[known, place]
                    arrays, weights = self.learn(evidence, levels, truth, inputs.coded[place].classes, table.seed)
                    by_name = {needed[other]: float(weight) for other, weight in zip(others, weights, strict=True)}
                    models[name] = Model(arrays, len(truth), by_name)
                advance()
        return Models(inputs, models)

    def apply(self, state: Models, batch: Batch) -> Repair:
        rows, wanted = gappy_rows(state.inputs, batch)
        estimates = {}
        for name, model in state.models.items():
            place, (others, levels) = state.inputs.place(name), _evidence(state.inputs, name)
            if wanted[:, place].any():
                column = state.inputs.coded[place]
                try:
                    codes = self.estimate(model.arrays, rows[wanted[:, place]][:, others], levels, column.classes)
                except (KeyError, ValueError) as error:
                    raise AssayError(f"the stored model does not fit: {error}. Fit the recipe again.") from error
                estimates[name] = decoded(column, codes)
        return self.repair(state.inputs, batch, estimates)

    def learned(self, state: Models) -> pl.DataFrame:
        rows = [
            (name, model.rows, listing(sorted(model.weights, key=lambda other: -model.weights[other])))
            for name, model in state.models.items()
        ]
        return (
            pl.DataFrame(rows, ["column", "learned from rows", "mostly by"], orient="row") if rows else pl.DataFrame()
        )

    def plots(self, state: Models) -> list[Plot]:
        charts: list[Plot] = []
        for name, model in list(state.models.items())[:6]:
            top = dict(sorted(model.weights.items(), key=lambda item: -item[1])[:12])
            charts.append(Bars(f"What {name} is estimated from", list(top), {"weight": list(top.values())}))
        return charts


def _evidence(inputs: Inputs, name: str) -> tuple[list[int], list[int]]:
    """The places of the columns that a column is estimated from, and their numbers of levels."""
    places = [place for place, column in enumerate(inputs.coded) if inputs.evidence[place] and column.name != name]
    return places, [inputs.coded[place].classes for place in places]


class ImputeRegression(Modelled):
    """Fills gaps in numbers by least squares on the other columns, whose own gaps count as their means."""

    accepts = Accepts("numbers", lambda c: c.is_number and c.kind != "nominal", hint=MEASURES.hint)
    what = "by regression"
    example: ClassVar[dict[str, Any]] = {"columns": ["age"], "using": ["income", "region"]}

    def learn(self, rows: Array, levels: list[int], truth: Array, classes: int, seed: int) -> tuple[Arrays, Array]:
        from assay.algorithms.estimators import fit_linear

        return fit_linear(rows, levels, truth)

    def estimate(self, model: Arrays, rows: Array, levels: list[int], classes: int) -> Array:
        from assay.algorithms.estimators import linear

        estimates = linear(model, rows, levels)
        return estimates.round().clip(0, classes - 1) if classes else estimates


class ImputeBayes(Modelled):
    """Fills gaps by naive Bayes: a label with the most probable level, and a number with its expected value.

    Numbers are cut into up to ten bins of equal frequency, and gaps in the other columns are passed over.
    """

    what = "by naive Bayes"
    example: ClassVar[dict[str, Any]] = {"columns": ["city", "age"], "using": ["region", "income"]}

    def learn(self, rows: Array, levels: list[int], truth: Array, classes: int, seed: int) -> tuple[Arrays, Array]:
        from assay.algorithms.estimators import fit_bayes

        return fit_bayes(rows, levels, truth, classes)

    def estimate(self, model: Arrays, rows: Array, levels: list[int], classes: int) -> Array:
        from assay.algorithms.estimators import bayes

        return bayes(model, rows, levels)


class ImputeTree(Modelled):
    """Fills gaps with a decision tree on the other columns, which may have gaps themselves."""

    min_leaf: int | None = Field(None, ge=1, description="The fewest rows in a leaf: 5, or fewer in a small table.")

    most_rows = 50_000
    what = "by a decision tree"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "city"], "using": ["income", "region"]}

    def grown(self, rows: Array, truth: Array, classes: int, settings: dict[str, Any]) -> list[Any]:
        """scikit-learn's fitted trees."""
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        return [(DecisionTreeClassifier if classes else DecisionTreeRegressor)(**settings).fit(rows, truth)]

    def learn(self, rows: Array, levels: list[int], truth: Array, classes: int, seed: int) -> tuple[Arrays, Array]:
        import numpy as np

        from assay.algorithms.estimators import by_column, with_indicators
        from assay.algorithms.trees import node_arrays

        settings = {"min_samples_leaf": self.min_leaf or min(5, 1 + len(rows) // 20), "random_state": seed % 2**32}
        trees = self.grown(with_indicators(rows, levels), truth, classes, settings | {"max_depth": 30})
        leaves = [tree.tree_.value[:, 0] for tree in trees]
        values = [np.unique(truth)[leaf.argmax(axis=1)] if classes else leaf[:, 0] for leaf in leaves]
        weights = by_column(np.mean([tree.feature_importances_ for tree in trees], axis=0), levels)
        return node_arrays([tree.tree_ for tree in trees], values), weights

    def estimate(self, model: Arrays, rows: Array, levels: list[int], classes: int) -> Array:
        from assay.algorithms.estimators import with_indicators
        from assay.algorithms.trees import consult

        return consult(model, with_indicators(rows, levels), classes)


class ImputeForest(ImputeTree):
    """Fills gaps with a random forest on the other columns, which may have gaps themselves."""

    trees: int = Field(50, ge=1, le=2000, description="The number of trees.")

    most_rows = 20_000
    what = "by a random forest"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "city"], "using": ["income", "region"], "trees": 10}

    def grown(self, rows: Array, truth: Array, classes: int, settings: dict[str, Any]) -> list[Any]:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        from assay.algorithms.threads import cores

        kind = RandomForestClassifier if classes else RandomForestRegressor
        tried = min(rows.shape[1], max(3, rows.shape[1] // 3))
        forest = kind(self.trees, max_features=tried, n_jobs=cores() if len(rows) > 1000 else 1, **settings)
        return list(forest.fit(rows, truth).estimators_)
