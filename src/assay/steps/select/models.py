"""Steps that choose features with the help of a model."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.algorithms.models import estimator
from assay.algorithms.threads import cores
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.core.schema import Column
from assay.core.stored import Array
from assay.core.table import Table
from assay.steps.design import Design, design
from assay.steps.select.choosing import ByTarget, verdicts

if TYPE_CHECKING:
    from assay.algorithms.wrappers import Trial

_EXAMPLE = {"columns": ["age", "visits", "region"], "keep": 1}
_FEWEST_ROWS = 4
_MOST_CLASSES = 200
_LASSO_CLASSES = 20
_WORTH = 1e-3
"""Without `keep`, a feature must remove this share of the squared error to earn its place."""


class ByModel(ByTarget):
    """Fits models to a sample of the training rows. A label's indicators stay or go together."""

    max_rows: int = Field(20_000, ge=10, description="The most training rows to learn from; more are sampled.")

    def choose(self, columns: list[str], inputs: Design, target: Array, classes: bool, seed: int) -> pl.DataFrame:
        raise NotImplementedError

    def judge(self, table: Table, columns: list[str], target: Column) -> pl.DataFrame:
        import numpy as np
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        rows = table.sample(self.max_rows, [*columns, target.name])
        inputs = design(rows, table.schema, columns)
        if target.is_label:
            truth = rows[target.name].rank("dense").to_numpy().astype(np.intp) - 1
        else:
            truth = design(rows, table.schema, [target.name]).values.sum(axis=1)
        if rows.height < _FEWEST_ROWS or not np.ptp(truth):
            raise AssayError(
                f"a model needs {_FEWEST_ROWS} or more rows, with different targets, to judge features by."
            )
        if target.is_label and truth.max() >= _MOST_CLASSES:
            raise AssayError(f"the target has over {_MOST_CLASSES} classes. Group them first, or use select_gain.")
        if not inputs.names:
            return self.ranked(columns, {"importance": [0.0] * len(columns)}, [False] * len(columns))
        # Fits this small lose more to starting threads than they gain.
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            return self.choose(columns, inputs, truth, target.is_label, table.seed % 2**32)


class SelectLasso(ByModel):
    """Keeps the features with the largest lasso weights; without `keep`, those whose weight is not zero.

    Cross-validation sets the penalty. For classes, there is one lasso for each class's indicator.
    """

    example: ClassVar[dict[str, Any]] = _EXAMPLE

    def choose(self, columns: list[str], inputs: Design, target: Array, classes: bool, seed: int) -> pl.DataFrame:
        import numpy as np
        from sklearn.linear_model import LassoCV

        from assay.algorithms.splits import k_fold

        # Indicators are not standardized, or a level of one row would be as cheap to fit as any number.
        values = inputs.values - inputs.values.mean(axis=0)
        outputs = [target]
        if classes:
            common = np.argsort(-np.bincount(target), kind="stable")
            outputs = [(target == code).astype(float) for code in common[: 1 if len(common) == 2 else _LASSO_CLASSES]]
        folds = [(split.train, split.test) for split in k_fold(len(target), 5, seed, target if classes else None)]
        weights = np.array([LassoCV(alphas=30, cv=folds).fit(values, output).coef_ for output in outputs]).T
        owned = (inputs.owners == feature for feature in range(len(columns)))
        sizes = np.sqrt([(values[:, own] @ weights[own]).var(axis=0).sum() for own in owned])
        # Among features with no weight, those that go with the target on their own come first.
        alone = np.zeros(len(columns))
        np.maximum.at(alone, inputs.owners, np.abs(np.array(outputs) @ values).max(axis=0) / values.std(axis=0))
        order = np.argsort(-alone, kind="stable")
        return self.ranked([columns[i] for i in order], {"weight": sizes[order].tolist()}, (sizes[order] > 0).tolist())


class SelectTree(ByModel):
    """Keeps the features that matter most to a decision tree; without `keep`, those of at least mean importance."""

    learner: ClassVar[str] = "tree"
    example: ClassVar[dict[str, Any]] = _EXAMPLE

    def choose(self, columns: list[str], inputs: Design, target: Array, classes: bool, seed: int) -> pl.DataFrame:
        import numpy as np

        model = estimator(self.learner, classes=classes, rows=len(target), seed=seed)
        if self.learner == "forest":
            # Leaves of a few rows would credit noise with many distinct values.
            model.set_params(n_jobs=cores() if len(target) > 500 else 1, min_samples_leaf=max(1, len(target) // 500))
        shares = np.bincount(inputs.owners, model.fit(inputs.values, target).feature_importances_, len(columns))
        return self.ranked(columns, {"importance": shares.tolist()}, (shares >= shares.mean() - 1e-12).tolist())


class SelectForest(SelectTree):
    """Keeps the features that matter most to a random forest; without `keep`, those of at least mean importance."""

    learner = "forest"
    example: ClassVar[dict[str, Any]] = _EXAMPLE


class Wrapper(ByModel):
    """Tries subsets of the features with a model, in cross-validation within the training rows."""

    model: Literal["linear", "tree", "forest", "boosting", "bayes", "knn"] = Field(
        "linear", description="The model that the features are for."
    )
    folds: int = Field(5, ge=2, le=100, description="The number of inner folds.")
    max_rows: int = Field(5_000, ge=10, description="The most training rows to learn from; more are sampled.")

    def search(self, trial: Trial, features: list[int]) -> Iterator[tuple[list[int], float]]:
        """Subsets with their scores. The chosen one comes last."""
        raise NotImplementedError

    def choose(self, columns: list[str], inputs: Design, target: Array, classes: bool, seed: int) -> pl.DataFrame:
        from assay.algorithms.wrappers import Trial

        trial = Trial(inputs.values, inputs.owners, target, classes, self.model, self.folds, seed)
        scores: dict[int, tuple[int, float]] = {}
        with task("Trying features") as advance:
            for chosen, score in self.search(trial, sorted(set(inputs.owners.tolist()))):
                scores |= {f: (len(chosen), score) for f in chosen if len(chosen) < scores.get(f, (math.inf,))[0]}
                advance()
        order = sorted(range(len(columns)), key=lambda f: (f not in chosen, scores.get(f, (math.inf,))[0]))
        evidence: dict[str, Any] = {
            "score of the smallest set with it": [scores[f][1] if f in scores else math.nan for f in order],
            "size of that set": pl.Series([scores[f][0] if f in scores else None for f in order], dtype=pl.Int64),
        }
        return verdicts([columns[f] for f in order], [columns[f] for f in chosen], evidence)


class SelectForward(Wrapper):
    """Adds the feature that improves a model most, until there are `keep`; without it, until none helps."""

    example: ClassVar[dict[str, Any]] = _EXAMPLE | {"folds": 3}

    def search(self, trial: Trial, features: list[int]) -> Iterator[tuple[list[int], float]]:
        from assay.algorithms.wrappers import forward

        best = -math.inf
        for chosen, score in forward(trial, features):
            if not self.keep and score < best + _WORTH:
                return
            yield chosen, (best := score)
            if len(chosen) == self.keep:
                return


class SelectBackward(Wrapper):
    """Removes the feature that a model misses least, until `keep` are left; without it, until each is missed."""

    example: ClassVar[dict[str, Any]] = _EXAMPLE | {"folds": 3}

    def search(self, trial: Trial, features: list[int]) -> Iterator[tuple[list[int], float]]:
        from assay.algorithms.wrappers import backward

        best = -math.inf
        for chosen, score in backward(trial, features):
            if not self.keep and score < best - _WORTH:
                return
            best = max(best, score)
            yield chosen, score
            if len(chosen) <= (self.keep or 1):
                return


class SelectRfe(Wrapper):
    """Refits a model and removes its weakest feature, until `keep` are left; without it, the best size is found."""

    example: ClassVar[dict[str, Any]] = _EXAMPLE | {"folds": 3}

    def search(self, trial: Trial, features: list[int]) -> Iterator[tuple[list[int], float]]:
        from assay.algorithms.wrappers import eliminate

        tried = []
        for chosen in eliminate(trial, features, self.keep or 1):
            tried.append((chosen, trial.score(chosen)))
            yield tried[-1]
        if not self.keep:
            best = max(score for _, score in tried)
            yield next(entry for entry in reversed(tried) if entry[1] >= best - _WORTH)
