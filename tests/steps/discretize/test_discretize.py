import json
import math
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency, entropy
from sklearn.preprocessing import KBinsDiscretizer

import assay
from assay import steps
from assay.algorithms.bins import even_places
from assay.algorithms.line_means import kmeans_places

TEMPERATURE = {"x": [64, 65, 68, 69, 70, 71, 72, 72, 75, 75, 80, 81, 83, 85], "y": list("ynyyynnyyynyyn")}


@pytest.fixture
def cuts(trained):
    return lambda step, data, target=None: trained(step, data, target).fitted.steps[0].state["x"].cuts


def noisy(seed, rows=80):
    chance = np.random.default_rng(seed)
    x = chance.integers(0, 25, rows).astype(float)
    return x, np.clip((x + chance.normal(0, 3, rows)) // 9, 0, 2).astype(int)


@pytest.mark.parametrize(
    ("step", "strategy"), [(steps.DiscretizeWidth, "uniform"), (steps.DiscretizeFrequency, "quantile")]
)
def test_it_agrees_with_scikit_learn(trained, step, strategy):
    x = np.random.default_rng(0).lognormal(size=(600, 1))
    twin = KBinsDiscretizer(6, encode="ordinal", strategy=strategy).fit_transform(x)
    assert trained(step(bins=6, output="index"), {"x": x[:, 0]}).frame["x"].to_list() == twin[:, 0].tolist()


@pytest.mark.parametrize("rule", ["sturges", "sqrt", "rice", "scott", "fd", "auto"])
def test_histogram_rules_agree_with_numpy(cuts, rule):
    x = np.random.default_rng(0).normal(size=700)
    assert cuts(steps.DiscretizeWidth(rule=rule), {"x": x}) == pytest.approx(np.histogram_bin_edges(x, rule)[1:-1])


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_a_value_on_a_cut_goes_up(trained, dtype):
    x = pl.Series([0.1, 0.2, 0.3, 0.7, None], dtype=dtype)
    assert trained(steps.DiscretizeCuts(cuts=[0.3, 0.7], output="index"), {"x": x}).frame["x"].to_list() == [
        0,
        0,
        1,
        2,
        None,
    ]


def test_cuts_are_what_one_would_type(cuts):
    assert cuts(steps.DiscretizeWidth(width=0.1), {"x": [-0.1, 0.3]}) == [0, 0.1, 0.2, 0.3]
    assert cuts(steps.DiscretizeFrequency(bins=2), {"x": [0.1, 0.2]}) == [0.15]
    assert cuts(steps.DiscretizeWidth(bins=2), {"x": [-1.5e308, 1.5e308]}) == [0]


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20),
    st.sampled_from(["Width", "Frequency", "Kmeans"]),
)
def test_a_label_contains_its_values(values, method):
    result = assay.prepare(pl.DataFrame({"x": values}), recipe=[getattr(steps, f"Discretize{method}")(bins=4)])
    column = result.fitted.output["x"]
    for value, label in zip(values, result.frame["x"], strict=True):
        low, high = map(float, label[1:-1].split(", "))
        assert low <= value < high
        assert column.kind == "ordinal" and label in column.levels


def test_ties_cost_no_bins():
    assert even_places(np.array([1] * 99 + [300]), 4) == [33, 66, 99]
    assert even_places(np.array([300] + [1] * 99), 4) == [1, 34, 67]


def squared_error(values, counts, places):
    parts = [np.repeat(values[a:b], counts[a:b]) for a, b in pairwise([0, *places, len(values)])]
    return sum(part.var() * len(part) for part in parts)


@pytest.mark.parametrize("seed", range(25))
def test_kmeans_is_the_optimum(seed):
    chance = np.random.default_rng(seed)
    values = np.unique(chance.lognormal(0, 1 + seed % 3, 13) + 1e9 * (seed % 2))
    values[-1] *= 1e9 if seed % 5 == 0 else 1
    counts, bins = chance.integers(1, 9, len(values)), 2 + seed % 4
    best = min(squared_error(values, counts, places) for places in combinations(range(1, len(values)), bins - 1))
    assert squared_error(values, counts, kmeans_places(values, counts, bins)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_is_never_worse_than_scikit_learn(seed):
    from sklearn.cluster import KMeans

    values = np.sort(np.random.default_rng(seed).standard_t(3, 3000))
    ones = np.ones(3000, int)
    twin = KMeans(7, n_init=5, random_state=0).fit(values[:, None]).inertia_
    assert squared_error(values, ones, kmeans_places(values, ones, 7)) <= twin * (1 + 1e-9)


def test_cuts_where_the_class_changes(cuts):
    assert cuts(steps.DiscretizeClass(), TEMPERATURE, "y") == [64.5, 66.5, 70.5, 73.5, 77.5, 80.5, 84]
    assert cuts(steps.DiscretizeClass(min_count=3), TEMPERATURE, "y") == [70.5, 77.5]
    assert cuts(steps.DiscretizeClass(min_count=3, merge=True), TEMPERATURE, "y") == [77.5]


def plain_mdl(x, y):
    def bits(classes):
        return entropy(np.bincount(classes), base=2)

    options = [(a + b) / 2 for a, b in pairwise(np.unique(x))]
    if not options:
        return []
    cut = min(options, key=lambda c: round(sum(len(part) * bits(part) for part in (y[x < c], y[x >= c])), 9))
    left, right = y[x < cut], y[x >= cut]
    gain = len(y) * bits(y) - len(left) * bits(left) - len(right) * bits(right)
    k, k1, k2 = (len(set(part)) for part in (y, left, right))
    if gain <= math.log2(len(y) - 1) + math.log2(3**k - 2) - k * bits(y) + k1 * bits(left) + k2 * bits(right) or k == 1:
        return []
    return [*plain_mdl(x[x < cut], left), cut, *plain_mdl(x[x >= cut], right)]


def plain_chimerge(x, y, most):
    def score(pair):
        table = np.array([counts for _, counts in pair])
        return np.float32(chi2_contingency(table[:, table.sum(axis=0) > 0], correction=False).statistic)

    bins = [([value], np.bincount(y[x == value], minlength=3)) for value in np.unique(x)]
    while len(bins) > 1:
        scores = [score(pair) for pair in pairwise(bins)]
        if min(scores) >= chi2.isf(0.05, 2) and len(bins) <= most:
            break
        at = int(np.argmin(scores))
        bins[at : at + 2] = [(bins[at][0] + bins[at + 1][0], bins[at][1] + bins[at + 1][1])]
    return [(a[-1] + b[0]) / 2 for (a, _), (b, _) in pairwise(bins)]


@pytest.mark.parametrize("seed", range(5))
def test_supervised_cuts_agree_with_the_papers(cuts, seed):
    x, y = noisy(seed)
    data = {"x": [*x, None, 3.0], "y": [*map(str, y), "1", None]}
    assert cuts(steps.DiscretizeMdl(), data, "y") == plain_mdl(x, y)
    assert cuts(steps.DiscretizeChimerge(max_bins=2 + seed), data, "y") == plain_chimerge(x, y, 2 + seed)


def test_refusals(trained):
    with pytest.raises(assay.AssayError, match="needs a target"):
        trained(steps.DiscretizeMdl(), TEMPERATURE)
    with pytest.raises(assay.AssayError, match=r'"x".*10,000 bins'):
        trained(steps.DiscretizeWidth(width=1e-9), TEMPERATURE)
    with pytest.raises(assay.AssayError, match="3 bins"):
        steps.DiscretizeCuts(cuts=[1, 2], labels=["a"])


@pytest.mark.shared
def test_mdl_cuts_and_information_gains_equal_wekas(shared_data):
    compared = 0
    for name, answers in json.loads((shared_data / "weka" / "reference.json").read_text()).items():
        path = shared_data / "weka" / f"{name}.arff"
        target = assay.convert(path).columns[-1]
        if wanted := answers.get("mdl_cuts"):
            (step,) = assay.prepare(path, recipe=[steps.DiscretizeMdl()], target=target).fitted.steps
            for column, theirs in wanted.items():
                assert (step.state[column].cuts if column in step.state else []) == pytest.approx(theirs, abs=1e-6), (
                    name,
                    column,
                )
                compared += 1
        if wanted := answers.get("information_gain"):
            (step,) = assay.prepare(path, recipe=[steps.SelectGain()], target=target).fitted.steps
            assert dict(step.learned["column", "information gain"].rows()) == pytest.approx(wanted, abs=1e-6), name
            compared += len(wanted)
    assert compared == 295
