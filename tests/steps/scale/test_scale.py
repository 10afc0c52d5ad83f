import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, RobustScaler

from assay import AssayError, steps

CHANCE = np.random.default_rng(0)
SKEWED = np.column_stack([CHANCE.lognormal(size=200), 1 - CHANCE.gamma(2, size=200), CHANCE.poisson(2, 200)])


@pytest.mark.parametrize(
    ("step", "twin"),
    [
        (steps.ScaleMinmax(low=-1, high=3), MinMaxScaler((-1, 3)).fit_transform),
        (steps.ScaleZscore(), lambda x: stats.zscore(x, ddof=1)),
        (steps.ScaleRobust(), RobustScaler().fit_transform),
        (steps.Transform(function="yeo_johnson"), lambda x: np.column_stack([stats.yeojohnson(c)[0] for c in x.T])),
    ],
)
def test_it_agrees_with_its_twin(trained, step, twin):
    np.testing.assert_allclose(trained(step, SKEWED).frame, twin(SKEWED), rtol=1e-5, atol=1e-9)


def test_quantiles_agree_with_scikit_learn_on_ties_and_new_values(trained):
    fitted, twin = trained(steps.Transform(function="quantile"), SKEWED).fitted, QuantileTransformer(n_quantiles=200)
    new = np.vstack([SKEWED, SKEWED * 1.7 - 0.4, [[np.nan] * 3]])
    np.testing.assert_allclose(fitted.apply(pl.DataFrame(new)).frame, twin.fit(SKEWED).transform(new), atol=3e-3)


def test_the_largest_value_is_exactly_one(trained):
    assert trained(steps.ScaleMinmax(), {"x": [0, 49, None]}).frame["x"].to_list() == [0, 1, None]


@pytest.mark.parametrize("step", [steps.ScaleMinmax(), steps.ScaleZscore(), steps.ScaleRobust()])
def test_no_spread_is_scaled_to_zero(trained, step):
    result = trained(step, {"x": [0.3, 0.1 + 0.2, None]})
    assert result.frame["x"].to_list() == [0, 0, None]
    assert "No spread" in result.fitted.steps[0].notes[0]


def test_robust_scaling_keeps_rare_values(trained):
    assert trained(steps.ScaleRobust(), {"x": [2, 2, 2, 2, 2, 9]}).frame["x"].to_list() == [0, 0, 0, 0, 0, 7]


@pytest.mark.parametrize(("size", "power"), [(1, 10), (999.9999999999999, 1e3), (1e22, 1e23), (0.05, 0.1), (0, 1)])
def test_decimal_scaling(trained, size, power):
    assert trained(steps.ScaleDecimal(), {"x": [-float(size), 0.0]}).frame["x"][0] == -size / power


def test_a_range_beyond_floats_is_refused(trained):
    with pytest.raises(AssayError, match="spans more"):
        trained(steps.ScaleMinmax(), {"x": [-1.5e308, 1.5e308]})


@pytest.mark.parametrize(("function", "blanked"), [("log", 3), ("log1p", 2), ("sqrt", 2)])
def test_values_without_a_result_are_blanked_and_logged(trained, function, blanked):
    result = trained(steps.Transform(function=function), {"x": [-2, -1, 0, 9]})
    assert result.frame["x"].null_count() == result.changes.height == blanked
    assert result.frame["x"][3] == pytest.approx(getattr(np, function)(9))


def test_asinh_bends_around_the_median(trained):
    bent = trained(steps.Transform(function="asinh"), {"x": range(11)}).frame["x"]
    np.testing.assert_allclose(bent, np.arcsinh((np.arange(11) - 5) / 4))


@pytest.mark.parametrize("function", ["asinh", "yeo_johnson", "quantile"])
@pytest.mark.parametrize(("shift", "size"), [(0, 1e200), (0, 1e-200), (1e6, 1), (-2000, -1)])
def test_different_values_stay_different_and_in_order(trained, function, shift, size):
    values = np.sort(shift + size * SKEWED[:, 0])
    assert (np.diff(trained(steps.Transform(function=function), {"x": values}).frame["x"]) > 0).all()
