"""Rule learning as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, column_or_1d

from assay.api.rules import with_costs
from assay.core.conditions import Dialect
from assay.core.names import HIDDEN
from assay.core.schema import Column
from assay.evaluation.labels import Costs
from assay.io import Expected, read
from assay.mining.rules import RuleOptions, learn
from assay.mining.rules.options import Method, Multiclass
from assay.sklearn.inputs import as_frame, as_target

_TARGET, _WEIGHT = f"{HIDDEN}target", f"{HIDDEN}weight"


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns rules from numbers, labels, dates and gaps as they are. The parameters are those of `assay.rules`.

    It does not clean `X`: for that, put `RecipeTransformer(goal="clean")` before it.

    >>> import polars as pl
    >>> X, y = pl.DataFrame({"age": range(2, 62, 5)}), ["half"] * 4 + ["full"] * 8
    >>> print(*RuleClassifier().fit(X, y).rules_, sep="; ")
    if age <= 20 then half; otherwise full
    """

    def __init__(
        self,
        method: Method = "ripper",
        *,
        multiclass: Multiclass = "ordered",
        cost: Costs | None = None,
        max_conditions: int | None = None,
        max_rules: int | None = None,
        min_coverage: int | None = None,
        seed: int = 0,
    ) -> None:
        self.method, self.multiclass, self.cost, self.seed = method, multiclass, cost, seed
        self.max_conditions, self.max_rules, self.min_coverage = max_conditions, max_rules, min_coverage

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        options = RuleOptions(self.method, self.multiclass, self.max_conditions, self.max_rules, self.min_coverage)
        loaded, y = read(as_frame(self, X, reset=True)), column_or_1d(y, warn=True)
        check_classification_targets(y)
        labels = as_target(y, loaded.frame.height).alias(_TARGET)
        frame, added = loaded.frame.with_columns(labels), [Column(_TARGET, labels.dtype, "nominal", "target")]
        if sample_weight is not None:
            frame = frame.with_columns(
                pl.Series(_WEIGHT, _check_sample_weight(sample_weight, y, ensure_non_negative=True))
            )
            added.append(Column(_WEIGHT, pl.Float64(), "numeric", "weight"))
        self.classes_ = np.unique(y)
        options = with_costs(options, self.cost, self.classes_.tolist())
        self.model_ = learn(frame, loaded.schema.updated(added), options, self.seed)
        self.rules_, self._expected = self.model_.rules, Expected(loaded.schema, loaded.reading)
        return self

    def predict(self, X: Any) -> Any:
        chosen, _ = self._scores(X)
        return self.classes_[self._places()[chosen]]

    def predict_proba(self, X: Any) -> Any:
        """The shares of the classes among the training rows of the rule that decides, smoothed."""
        _, chances = self._scores(X)
        every = np.zeros((len(chances), len(self.classes_)))
        every[:, self._places()] = chances
        return every

    def to_sql(self, dialect: Dialect = "sqlite") -> str:
        """A `CASE` expression that gives the prediction."""
        check_is_fitted(self)
        return self.model_.sql(dialect)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _scores(self, X: Any) -> tuple[Any, Any]:
        check_is_fitted(self)
        return self.model_.scores(read(as_frame(self, X, reset=False), expected=self._expected).frame)

    def _places(self) -> Any:
        """The model's classes among `classes_`, which also has those whose rows all weigh 0."""
        return np.searchsorted(self.classes_, self.model_.classes)
