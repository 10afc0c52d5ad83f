import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from assay import steps
from assay.sklearn import RecipeTransformer
from assay.steps.example_table import TARGET, example_table

TABLE = example_table(150)
X, Y = TABLE.drop(TARGET), TABLE[TARGET]


@parametrize_with_checks([RecipeTransformer([steps.ImputeMean(), steps.ScaleZscore()])])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("convert", [lambda data: data, lambda data: data.to_pandas()], ids=["polars", "pandas"])
def test_the_advisor_works_in_cross_validation(convert):
    model = make_pipeline(RecipeTransformer(), LogisticRegression())
    assert cross_val_score(model, convert(X), convert(Y), cv=3, error_score="raise").mean() > 0.75


def test_step_parameters_are_tunable():
    recipe = [steps.ImputeMean(), steps.DiscretizeWidth(bins=2, output="index")]
    model = Pipeline([("prepare", RecipeTransformer(recipe)), ("model", LogisticRegression())])
    band = np.arange(90.0)
    grid = {"prepare__discretize_width__bins": np.array([2, 3])}
    search = GridSearchCV(model, grid, error_score="raise").fit(
        pl.DataFrame({"x": np.tile(band, 5)}), np.tile(band >= 60, 5)
    )
    assert (search.best_params_, search.best_score_) == ({"prepare__discretize_width__bins": 3}, 1)
    assert recipe[1].bins == 2


def test_the_index_and_every_row_are_kept():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 100], "k": list("aabba")}, index=list("vwxyz"))
    transformer = RecipeTransformer([steps.OutliersIqr(action="drop"), steps.ScaleMinmax(), steps.EncodeOnehot()])
    result = transformer.fit_transform(frame)
    assert result["x"].to_dict() == pytest.approx({"v": 0, "w": 1 / 3, "x": 2 / 3, "y": 1, "z": 33})
    assert list(transformer.get_feature_names_out()) == list(result.columns) == ["x", "k_a", "k_b"]


def test_training_values_are_cross_fitted_even_when_rows_are_sampled():
    frame, labels = pl.DataFrame({"g": [f"g{n}" for n in range(60)]}), np.tile([0, 1], 30)
    recipe = [steps.EncodeTarget(columns="g"), steps.SampleRandom(fraction=0.5)]
    encoded = RecipeTransformer(recipe).fit_transform(frame, labels)["g"]
    assert encoded.to_list() == pytest.approx([0.5] * 60)
