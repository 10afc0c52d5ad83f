import numpy as np
import polars as pl
import pytest
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import CategoricalNB
from sklearn.tree import DecisionTreeRegressor

from assay import AssayError, steps

MODELS = ["ImputeKnn", "ImputeRegression", "ImputeTree", "ImputeForest", "ImputeBayes"]


def related(rows, share=0.15):
    chance = np.random.default_rng(0)
    whole = (chance.normal(size=(rows, 1)) + 0.3 * chance.normal(size=(rows, 4))) * [1, 10, 100, 0.01] + 50
    return whole, np.where(chance.random(whole.shape) < share, np.nan, whole)


def test_knn_agrees_with_scikit_learn_on_standardized_columns(trained):
    _, values = related(700)
    centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    wanted = KNNImputer().fit_transform((values - centre) / spread) * spread + centre
    np.testing.assert_allclose(trained(steps.ImputeKnn(), values).frame, wanted)


def test_knn_weighs_labels_and_takes_fewer_neighbours_if_it_must(trained):
    data = {"c": [*"aabbab"], "x": [1, 2, 1, 2, 1.5, 1.5], "n": [10, 20, 70, 90, None, None]}
    assert trained(steps.ImputeKnn(k=2), data).frame["n"][4:].to_list() == [15, 80]
    assert trained(steps.ImputeKnn(k=9), data).frame["n"][4:].to_list() == [47.5, 47.5]


def test_a_row_with_nothing_to_go_by_gets_the_mean_or_mode(trained):
    result = trained(steps.ImputeKnn(k=1), {"x": [1, 2, 6, None], "c": [*"abb", None]})
    assert result.frame.row(3) == (3, "b")
    assert set(result.changes["reason"]) == {"filled with the mean", "filled with the mode"}


def test_regression_agrees_with_scikit_learn(trained):
    whole, values = related(200)
    group, known = np.arange(200) % 3, ~np.isnan(values[:, 0])
    data = pl.DataFrame({"y": values[:, 0] + group, "a": whole[:, 1], "b": whole[:, 3], "g": group.astype(str)})
    design = np.column_stack([whole[:, [1, 3]], np.eye(3)[group][:, 1:]])
    wanted = LinearRegression().fit(design[known], data["y"].to_numpy()[known]).predict(design[~known])
    data = data.with_columns(g="g" + pl.col("g"))
    np.testing.assert_allclose(trained(steps.ImputeRegression(), data).frame["y"].to_numpy()[~known], wanted)


def test_the_tree_agrees_with_scikit_learn(trained):
    _, values = related(300)
    known = ~np.isnan(values[:, 0])
    twin = DecisionTreeRegressor(min_samples_leaf=20, random_state=0).fit(values[known, 1:3], values[known, 0])
    filled = trained(steps.ImputeTree(columns=["column_0"], min_leaf=20), values[:, :3]).frame["column_0"]
    np.testing.assert_allclose(filled.to_numpy()[~known], twin.predict(values[~known, 1:3]))


def test_bayes_agrees_with_scikit_learn(trained):
    chance = np.random.default_rng(0)
    truth = chance.integers(0, 3, 300)
    clues = np.where(chance.random((300, 3)) < 0.6, chance.integers(0, 3, (300, 3)), truth[:, None])
    letters = np.array([*"abc"])
    data = pl.DataFrame(letters[clues]).with_columns(y=pl.Series([*map(str, letters[truth[:200]]), *[None] * 100]))
    wanted = CategoricalNB().fit(clues[:200], truth[:200]).predict(clues[200:])
    assert trained(steps.ImputeBayes(), data).frame["y"][200:].to_list() == letters[wanted].tolist()


@pytest.mark.parametrize("step", MODELS)
@pytest.mark.parametrize("size", [1, 1e200, 1e-200])
def test_it_beats_the_mean_by_far(trained, step, size):
    whole, values = related(400)
    options = {"trees": 8} if step == "ImputeForest" else {}
    errors = (trained(getattr(steps, step)(**options), values * size).frame.to_numpy() / size - whole) / whole.std(0)
    assert np.sqrt(np.mean(errors[np.isnan(values)] ** 2)) < 0.5


@pytest.mark.parametrize("step", ["ImputeKnn", "ImputeTree", "ImputeForest", "ImputeBayes"])
def test_labels_and_indicators_are_filled_with_their_own_values(trained, step):
    high = [False] * 10 + [True] * 10
    data = pl.DataFrame({"x": range(20), "b": high, "i": map(int, high), "c": ["low"] * 10 + ["high"] * 10})
    gappy = data.with_columns(pl.when(pl.col("x") % 15 != 2).then(name) for name in "bic")
    assert trained(getattr(steps, step)(using=["x"]), gappy).frame.equals(data)


@pytest.mark.parametrize("step", MODELS)
def test_the_target_is_never_evidence(trained, step):
    data = {"x": [1, 2, None, 4], "z": [1, 2, 3, 4], "y": [*"abab"]}
    with pytest.raises(AssayError, match="is the target"):
        trained(getattr(steps, step)(using=["y"]), data, "y")


def test_draws_follow_the_distribution_even_where_rows_are_alike(trained):
    values = [*"aaab"] * 10 + [None] * 4000
    for data in ({"c": values}, {"c": values, "k": range(len(values))}):
        drawn = trained(steps.ImputeSample(), data).frame["c"][40:]
        assert (drawn == "a").mean() == pytest.approx(0.75, abs=0.03)


def test_draws_depend_on_the_row_and_the_seed_and_not_on_each_other(trained):
    data = pl.DataFrame({"k": [f"r{n}" for n in range(300)], "a": [*range(100), *[None] * 200]}).with_columns(b="a")
    result = trained(steps.ImputeSample(), data)
    assert result.fitted.apply(data.reverse()).frame.reverse().equals(result.frame)
    assert not trained(steps.ImputeSample(), data, seed=1).frame.equals(result.frame)
    assert abs(result.frame[100:].select(pl.corr("a", "b")).item()) < 0.2


def test_regression_fills_an_indicator_with_the_nearer_of_its_values(trained):
    data = {"x": [0, 1, 2, 8, 9, 10, 7, 3, 99], "flag": [0, 0, 0, 1, 1, 1, None, None, None]}
    assert trained(steps.ImputeRegression(), data).frame["flag"][6:].to_list() == [1, 0, 1]
