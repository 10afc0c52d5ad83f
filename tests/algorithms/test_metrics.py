import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from assay.algorithms import metrics


def test_roc_curve_agrees_with_scikit_learn_where_scores_tie():
    chance = np.random.default_rng(0)
    positive = chance.random(300) < 0.3
    scores = (chance.random(300) + positive * 0.3).round(1)
    theirs = reference.roc_curve(positive, scores, drop_intermediate=False)
    for ours, expected in zip(metrics.roc_curve(positive, scores), theirs, strict=True):
        assert ours == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "rows"), [(750, 1000), (0, 10), (10, 10), (1, 3)])
def test_wilson_interval_agrees_with_scipy(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert metrics.wilson(hits / rows, rows) == pytest.approx(tuple(expected))


def test_corrected_t_test_by_hand():
    differences = np.array([0.02, 0.05, -0.01, 0.04, 0.03])
    found = metrics.corrected_t_test(differences, 1 / 4)
    t = 0.026 / np.sqrt(0.00053 * (1 / 5 + 1 / 4))
    assert (found.mean, found.p) == pytest.approx((0.026, 2 * stats.t.sf(t, 4)))
    plain = stats.ttest_1samp(differences, 0)
    uncorrected = metrics.corrected_t_test(differences, 0)
    assert (uncorrected.low, uncorrected.high, uncorrected.p) == pytest.approx((*plain.confidence_interval(), plain[1]))


def test_t_test_without_spread_or_splits():
    assert metrics.corrected_t_test(np.zeros(5), 0.25).p == 1
    assert metrics.corrected_t_test(np.ones(5), 0.25).p == 0
    assert np.isnan(metrics.corrected_t_test(np.ones(1), 0.5).p)


def test_interval_of_a_mean_covers_it_even_when_rows_come_in_groups():
    chance, units = np.random.default_rng(0), np.repeat(np.arange(200), 5)
    found = [metrics.ratio_interval(chance.exponential(2, 200)[units], np.ones(1000), units) for _ in range(400)]
    assert 0.92 < np.mean([low < 2 < high for low, high in found]) < 0.98


def test_area_interval_covers_the_true_area():
    chance, positive, true = np.random.default_rng(0), np.arange(200) < 80, stats.norm.cdf(1 / np.sqrt(2))
    areas = [metrics.roc_area(positive, chance.normal(positive)) for _ in range(400)]
    assert (
        0.92 < np.mean([low < true < high for low, high in (metrics.area_interval(a, 80, 120) for a in areas)]) < 0.99
    )


def test_least_cost_moves_the_threshold():
    chances = np.array([[0.9, 0.1], [0.8, 0.2], [0.2, 0.8]])
    assert metrics.least_cost(chances, np.array([[0.0, 1], [5, 0]])).tolist() == [0, 1, 1]
