"""Naive Bayes for a table that holds both measures and indicators."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Columns of 0 and 1 are counted, and the others are normal. As a normal, a rare indicator would outvote all."""

    def fit(self, values: Any, truth: Any) -> Self:
        values = np.asarray(values, np.float64)
        self.classes_, sizes = np.unique(truth, return_counts=True)
        self.log_prior_ = np.log(sizes / sizes.sum())
        varies, flags = np.ptp(values, axis=0) > 0, ((values == 0) | (values == 1)).all(axis=0)
        normal = make_pipeline(StandardScaler(), GaussianNB(var_smoothing=1e-4))
        parts = [(varies & flags, BernoulliNB()), (varies & ~flags, normal)]
        self.parts_ = [(columns, model.fit(values[:, columns], truth)) for columns, model in parts if columns.any()]
        return self

    def predict_proba(self, values: Any) -> NDArray[np.float64]:
        values = np.asarray(values, np.float64)
        evidence = np.tile(self.log_prior_, (len(values), 1))
        for columns, model in self.parts_:
            evidence += model.predict_log_proba(values[:, columns]) - self.log_prior_
        return np.asarray(softmax(evidence, axis=1))

    def predict(self, values: Any) -> Any:
        return self.classes_[self.predict_proba(values).argmax(axis=1)]
