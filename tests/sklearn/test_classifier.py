import numpy as np
import pandas as pd
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from assay.sklearn.classifier import RuleClassifier

BY_DESIGN = {"check_sample_weight_equivalence_on_dense_data": "weights are relative, and pruning splits rows at random"}


@parametrize_with_checks([RuleClassifier()], expected_failed_checks=lambda _: BY_DESIGN)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search():
    grid = {"method": ["oner", "ripper"], "multiclass": ["pairwise"]}
    search = GridSearchCV(RuleClassifier(), grid, cv=StratifiedKFold(3, shuffle=True, random_state=0))
    assert search.fit(*load_wine(return_X_y=True)).best_score_ > 0.9


def test_a_pandas_frame_with_labels_gaps_and_a_class_that_weighs_nothing():
    X = pd.DataFrame({"plan": pd.Categorical(["a", "b", None, "b"] * 9)}, index=range(100, 136))
    y = pd.Series(["stay", "stay", "go", "away"] * 9, index=X.index)
    model = RuleClassifier().fit(X, y, sample_weight=np.tile([1, 1, 1, 0], 9))
    new = pd.DataFrame({"plan": [None, "unseen"]})
    assert model.predict(new).tolist() == ["go", "stay"]
    assert np.allclose(model.predict_proba(new), [[0, 10 / 11, 1 / 11], [0, 1 / 20, 19 / 20]])
    assert model.to_sql() == "CASE\n  WHEN \"plan\" IS NULL THEN 'go'\n  ELSE 'stay'\nEND"
