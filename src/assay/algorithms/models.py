"""scikit-learn's estimators by name, with settings that work on small and large tables."""

from typing import Any, Literal, get_args

ModelName = Literal["majority", "tree", "forest", "boosting", "linear", "bayes", "knn"]
MODELS: tuple[str, ...] = get_args(ModelName)


def estimator(name: str, *, classes: bool, rows: int, seed: int = 0, standardize: bool = True) -> Any:
    """An unfitted, seeded estimator of classes or of numbers, for at least `rows` training rows with no gaps.

    `linear` always standardizes its input, and `knn` does unless `standardize` is false.

    >>> estimator("tree", classes=True, rows=2).fit([[0], [1]], [5, 7]).predict([[1]]).tolist()
    [7]
    """
    seed %= 2**32
    match name:
        case "majority":
            from sklearn.dummy import DummyClassifier, DummyRegressor

            return DummyClassifier() if classes else DummyRegressor()
        case "tree":
            from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

            tree = DecisionTreeClassifier if classes else DecisionTreeRegressor
            return tree(min_samples_leaf=_leaf_size(rows, 5), random_state=seed)
        case "forest":
            from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

            return (RandomForestClassifier if classes else RandomForestRegressor)(random_state=seed)
        case "boosting":
            from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

            boosting = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
            # Early stopping holds rows out by class, which fails on a class of one row.
            return boosting(min_samples_leaf=_leaf_size(rows, 20), early_stopping=False, random_state=seed)
        case "linear":
            from sklearn.linear_model import LogisticRegression, RidgeCV

            penalties = [10.0**power for power in range(-4, 5)]
            return _standardized(LogisticRegression(max_iter=1000) if classes else RidgeCV(penalties))
        case "bayes":
            from sklearn.linear_model import BayesianRidge

            from assay.algorithms.naive_bayes import NaiveBayes

            return NaiveBayes() if classes else _standardized(BayesianRidge())
        case "knn":
            from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

            nearest = (KNeighborsClassifier if classes else KNeighborsRegressor)(min(5, rows))
            return _standardized(nearest) if standardize else nearest
    raise ValueError(f'there is no model "{name}". There are {", ".join(MODELS)}.')


def _leaf_size(rows: int, most: int) -> int:
    return min(max(rows // 25, 1), most)


def _standardized(model: Any) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), model)
