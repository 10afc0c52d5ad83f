"""A recipe as a scikit-learn transformer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from assay.advisor.propose import propose
from assay.core.errors import AssayError
from assay.core.names import plain, unguard, unique_name
from assay.core.step import Step
from assay.io import read
from assay.recipe.fitted import Fitted
from assay.recipe.fitter import Fitter
from assay.recipe.recipe import Goal, Recipe
from assay.recipe.sources import as_table
from assay.sklearn.inputs import as_frame, as_target
from assay.steps import step_from_spec


class RecipeTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a recipe on `X` and `y`, and replays it. With no `recipe`, the advisor proposes one for `goal` in each fit.

    Every row comes back, in order and with its index: rows that a step drops are left out of what later steps learn
    from, but not out of the result. A step's parameters are tunable as `STEP__PARAMETER`; the second step of one name
    is `STEP_2`.

    >>> import polars as pl
    >>> from assay import steps
    >>> scaler = RecipeTransformer([steps.ScaleMinmax()]).set_params(scale_minmax__high=10)
    >>> scaler.fit_transform(pl.DataFrame({"x": [1, 2, 3]}))["x"].to_list()
    [0.0, 5.0, 10.0]
    """

    def __init__(self, recipe: Any = None, *, goal: Goal = "model", seed: int = 0) -> None:
        self.recipe, self.goal, self.seed = recipe, goal, seed

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Unlike `transform`, this gives the training values of cross-fitted steps such as `encode_target`."""
        return self._like(X, self._fit(X, y).every_row())

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._like(X, self._replay(X))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        given = dict(
            zip(map(plain, self.fitted_.input.names), _check_feature_names_in(self, input_features), strict=False)
        )
        return np.asarray([given.get(plain(name), plain(name)) for name in self._output_names()], dtype=object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep=False)
        for key, step in self._named_steps().items() if deep else ():
            params |= {f"{key}__{name}": value for name, value in step if name != "reason"}
        return params

    def set_params(self, **params: Any) -> Self:
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        if nested := {key: value for key, value in params.items() if "__" in key}:
            specs = {key: step.spec() for key, step in self._named_steps().items()}
            for path, value in nested.items():
                key, name = path.split("__", 1)
                if key not in specs:
                    raise AssayError(f'the recipe has no step "{key}". Its steps are: {", ".join(specs) or "none"}.')
                specs[key][name] = value.item() if isinstance(value, np.generic) else value
            self.recipe = replace(Recipe.of(self.recipe), steps=list(map(step_from_spec, specs.values())))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _named_steps(self) -> dict[str, Step]:
        try:
            steps: Sequence[Step] = [] if self.recipe is None else Recipe.of(self.recipe).steps
        except AssayError:  # scikit-learn wants bad parameters to be reported by `fit`.
            return {}
        seen, named = Counter[str](), {}
        for step in steps:
            seen[step.step] += 1
            named[step.step if seen[step.step] == 1 else f"{step.step}_{seen[step.step]}"] = step
        return named

    def _fit(self, X: Any, y: Any) -> Fitter:
        frame, target = as_frame(self, X, reset=True), None
        recipe = Recipe(goal=self.goal) if self.recipe is None else Recipe.of(self.recipe)
        if y is not None:
            if recipe.target in frame.columns:
                raise AssayError(f'X holds the target "{recipe.target}". Leave it out, and pass it as y.')
            labels = as_target(y, frame.height)
            target = recipe.target or unique_name(labels.name or "target", frame.columns)
            frame = frame.with_columns(labels.alias(target))
        loaded = read(frame)
        table = as_table(loaded, self.seed, audit=False)
        fitter = propose(table, target, self.goal, suggest=False) if self.recipe is None else Fitter(table, target)
        for step in recipe.steps:
            fitter.add(step)
        self.fitted_ = Fitted.of(fitter, replace(recipe, target=target, goal="model"), loaded.reading, baseline=False)
        return fitter

    def _replay(self, X: Any) -> pl.DataFrame:
        loaded = read(as_frame(self, X, reset=False), expected=self.fitted_.expected)
        return self.fitted_.replay(as_table(loaded, self.seed, audit=False), "score").table.collect()[0]

    def _output_names(self) -> list[str]:
        return [column.name for column in self.fitted_.output if column.role != "target"]

    def _like(self, X: Any, frame: pl.DataFrame) -> Any:
        """The result in the kind of container that `X` came in."""
        frame = unguard(frame[self._output_names()])
        if isinstance(X, pl.DataFrame):
            return frame
        return frame.to_pandas().set_axis(X.index) if hasattr(X, "iloc") else frame.to_numpy()
