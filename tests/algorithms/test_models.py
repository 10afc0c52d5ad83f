import numpy as np
import pytest
from sklearn.naive_bayes import BernoulliNB, GaussianNB

from assay.algorithms.models import MODELS, estimator


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("name", MODELS[1:])
def test_every_model_learns_a_line_from_few_rows(name, classes):
    values = np.linspace(0, 1, 24)[:, None]
    truth = (values[:, 0] > 0.5).astype(int) if classes else values[:, 0]
    model = estimator(name, classes=classes, rows=12).fit(values[::2], truth[::2])
    assert model.score(values[1::2], truth[1::2]) > 0.8


def test_naive_bayes_counts_indicators_and_takes_measures_as_normal():
    chance = np.random.default_rng(0)
    truth = (chance.random(200) < 0.3).astype(int)
    measures, flags = chance.normal(truth[:, None], size=(200, 2)), chance.random((200, 3)) < 0.2 + 0.3 * truth[:, None]
    joint = GaussianNB().fit(measures, truth).predict_proba(measures) / (np.bincount(truth) / 200)
    joint *= BernoulliNB().fit(flags, truth).predict_proba(flags)
    values = np.c_[measures, flags, np.full(200, 7)]
    ours = estimator("bayes", classes=True, rows=200).fit(values, truth).predict_proba(values)
    assert ours == pytest.approx(joint / joint.sum(axis=1, keepdims=True), abs=1e-3)
