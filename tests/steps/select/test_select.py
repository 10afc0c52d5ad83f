import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import feature_selection as twin
from sklearn.decomposition import PCA
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

from assay import AssayError, steps

CHANCE = np.random.default_rng(0)
X = CHANCE.normal(size=(300, 5)) * [1, 10, 0.1, 1, 1]
NUMBER = 2 * X[:, 3] + 0.1 * X[:, 1] + CHANCE.normal(0, 0.5, 300)
CLASS = np.array(["low", "middle", "high"])[np.digitize(NUMBER, [-1, 1])]
NUMBERS = dict(zip("abcde", X.T, strict=True))
LABELS = {"telling": np.where(CHANCE.random(300) < 0.7, CLASS, "other"), "idle": CHANCE.choice(list("pqrs"), 300)}
MODELS = ["Lasso", "Tree", "Forest", "Forward", "Backward", "Rfe"]


def scores(result):
    learned = result.fitted.steps[0].learned
    return dict(learned[learned.columns[:2]].rows())


def test_f_scores_agree_with_scikit_learn(trained):
    for target, score in ((CLASS, twin.f_classif), (NUMBER, twin.f_regression)):
        ours = scores(trained(steps.SelectAnova(), NUMBERS | {"y": target}, "y"))
        assert [ours[name] for name in "abcde"] == pytest.approx(score(X, target)[0])


def test_f_scores_of_labels_and_with_gaps(trained):
    ours = scores(trained(steps.SelectAnova(), LABELS | {"y": NUMBER}, "y"))
    assert ours["idle"] == pytest.approx(stats.f_oneway(*(NUMBER[LABELS["idle"] == v] for v in "pqrs")).statistic)
    flag = X[:, 3] > 0
    data = {"gappy": [None] * 50 + list(X[50:, 1] * 1e200), "flag": np.where(flag, "on", "off"), "y": CLASS}
    ours = scores(trained(steps.SelectAnova(), data, "y"))
    assert ours["gappy"] == pytest.approx(twin.f_classif(X[50:, [1]], CLASS[50:])[0][0])
    assert ours["flag"] == pytest.approx(twin.f_classif(flag[:, None], CLASS)[0][0])


def test_chi_square_and_gain_agree_with_scipy_and_scikit_learn(trained):
    chi, gain = (scores(trained(step(), LABELS | {"y": CLASS}, "y")) for step in (steps.SelectChi2, steps.SelectGain))
    for name, values in LABELS.items():
        assert chi[name] == pytest.approx(stats.chi2_contingency(stats.contingency.crosstab(values, CLASS).count)[0])
        assert gain[name] == pytest.approx(mutual_info_score(values, CLASS) / np.log(2))


@pytest.mark.parametrize("step", [steps.SelectChi2, steps.SelectGain, steps.SelectAnova])
def test_a_label_that_names_each_row_tells_nothing(trained, step):
    data = {"ticket": [f"T{number % 280}" for number in range(300)], "d": X[:, 3], "y": CLASS}
    assert trained(step(keep=1), data, "y").frame.columns == ["d", "y"]


def test_variance(trained):
    result = trained(
        steps.SelectVariance(threshold=0.5), NUMBERS | LABELS | {"same": ["s"] * 300, "none": [None] * 300}
    )
    wanted = twin.VarianceThreshold(0.5).fit(X).get_feature_names_out(list("abcde"))
    assert result.frame.columns == [*wanted, *LABELS]
    data = {"flat": [0.1 + 0.2, 0.3, 0.3], "tiny": [1e-200, 2e-200, 0]}
    assert trained(steps.SelectVariance(), data).frame.columns == ["tiny"]


def test_correlation(trained):
    data = {"blurred": -NUMBER + X[:, 0] / 3, "a": X[:, 0], "sharp": NUMBER, "copy": NUMBER * 3, "y": CLASS}
    assert trained(steps.SelectCorrelation(), data).frame.columns == ["blurred", "a", "y"]
    assert trained(steps.SelectCorrelation(), data, "y").frame.columns == ["a", "sharp", "y"]
    assert trained(steps.SelectCorrelation(threshold=1), data).frame.columns == ["blurred", "a", "sharp", "y"]


def test_agreeing_on_two_shared_rows_is_no_correlation(trained):
    data = {"a": [5, 3, 8, 1, 2, None, None, None], "b": [None, None, None, 1, 2, 9, 4, 7]}
    assert trained(steps.SelectCorrelation(), data).frame.columns == ["a", "b"]


@pytest.mark.parametrize("method", [*MODELS, "Anova"])
@pytest.mark.parametrize("target", [CLASS, NUMBER], ids=["classes", "numbers"])
def test_it_finds_the_signal_and_keeps_ids(trained, method, target):
    data = {"row_id": range(300), "idle": LABELS["idle"], "a": X[:, 0], "b": X[:, 1], "none": [None] * 300}
    data |= {"d": [None] * 9 + list(X[9:, 3]), "y": [*target[:-5].tolist(), *[None] * 5]}
    assert trained(getattr(steps, f"Select{method}")(keep=2), data, "y").frame.columns == ["row_id", "b", "d", "y"]


@pytest.mark.parametrize("method", [*MODELS, "Anova", "Chi2", "Gain"])
def test_without_keep_a_telling_label_beats_noise(trained, method):
    columns = trained(getattr(steps, f"Select{method}")(), LABELS | {"c": X[:, 2], "y": CLASS}, "y").frame.columns
    assert "telling" in columns
    assert method == "Lasso" or "idle" not in columns


@pytest.mark.parametrize(
    ("step", "selector", "target"),
    [
        (steps.SelectLasso, twin.SelectFromModel(LassoCV(), max_features=2, threshold=-np.inf), NUMBER),
        (steps.SelectTree, twin.SelectFromModel(DecisionTreeRegressor(), max_features=2, threshold=-np.inf), NUMBER),
        (steps.SelectRfe, twin.RFE(LogisticRegression(), n_features_to_select=2), CLASS),
        (steps.SelectForward, twin.SequentialFeatureSelector(LogisticRegression(), n_features_to_select=2), CLASS),
    ],
)
def test_models_choose_as_scikit_learn_does(trained, step, selector, target):
    wanted = selector.fit(scale(X), target).get_feature_names_out(list("abcde"))
    assert trained(step(keep=2), NUMBERS | {"y": target}, "y").frame.columns == [*wanted, "y"]


@pytest.mark.parametrize("model", ["tree", "bayes", "knn"])
def test_elimination_with_other_models(trained, model):
    assert trained(steps.SelectRfe(model=model, keep=1, folds=3), NUMBERS | {"y": CLASS}, "y").frame.columns == [
        "d",
        "y",
    ]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("unit", [1, 1e200])
def test_pca_agrees_with_scikit_learn(trained, standardize, unit):
    mixed = X @ np.random.default_rng(1).normal(size=(5, 5))
    wanted = PCA(0.999).fit_transform(mixed / mixed.std(axis=0, ddof=1) if standardize else mixed)
    result = trained(
        steps.Pca(variance=0.999, standardize=standardize), dict(zip("abcde", mixed.T * unit, strict=True))
    )
    assert result.frame.to_numpy() / (1 if standardize else unit) == pytest.approx(wanted)


def test_pca_with_a_gap_a_constant_and_a_taken_name(trained):
    frame = trained(
        steps.Pca(components=1), {"a": [1, 2, 3, None], "b": [2, 4, 6, 1], "c": [7] * 4, "pc1": list("wxyz")}
    ).frame
    assert frame.columns == ["pc1", "pc1_2"]
    assert frame["pc1_2"].to_list() == pytest.approx([-(2**0.5), 0, 2**0.5, None])


def test_pca_on_many_rows(trained):
    many = np.tile(X, (100, 1))
    frame = trained(steps.Pca(components=2, standardize=False), dict(zip("abcde", many.T, strict=True))).frame
    assert np.allclose(frame.to_numpy(), PCA(2).fit_transform(many))


def test_names(trained):
    data = {"row_id": [1, 2], "a": [3, 4], "b": ["p", "q"], "y": ["u", "v"]}
    assert trained(steps.Keep(columns="a"), data, "y").frame.columns == ["a", "y"]
    assert trained(steps.Keep(columns={"kind": "numeric"}), data, "y").frame.columns == ["row_id", "a", "y"]
    removed = trained(steps.Remove(columns=["b"]), data).fitted
    assert removed.apply(pl.DataFrame(data).drop("b")).frame.columns == ["row_id", "a", "y"]
    renamed = trained(steps.Rename(mapping={"a": "b", "b": "a", "y": "z"}), data, "y")
    assert renamed.frame.to_dict(as_series=False) == {"row_id": [1, 2], "b": [3, 4], "a": ["p", "q"], "z": ["u", "v"]}
    assert renamed.fitted.output.target.name == "z"
    assert renamed.fitted.apply(pl.DataFrame(data).drop("y")).frame.columns == ["row_id", "b", "a"]
    with pytest.raises(AssayError, match="is taken"):
        trained(steps.Rename(mapping={"a": "b"}), data)
