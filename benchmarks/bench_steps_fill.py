"""The impute, outliers, scale and encode steps, fitted and applied, each beside its twin.

python benchmarks/bench_steps_fill.py [WORD...]    runs the jobs whose names hold a word

Both sides start from a typed table in memory; assay keeps no cell log here, since no twin does.
"""

import sys
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from timing import Comparison, time_call, time_process

NUMBERS, LABELS = [f"x{place}" for place in range(5)], ["few", "some"]


@cache
def table(rows, gaps):
    chance = np.random.default_rng(0)
    shared = chance.normal(size=rows)
    words = pl.Series(chance.integers(97, 123, (5000, 7), dtype=np.uint8).view("S7").ravel().astype(str))
    frame = pl.DataFrame({name: np.exp(0.5 * (shared + chance.normal(size=rows))) for name in NUMBERS}).with_columns(
        few=words[chance.integers(0, 5, rows)],
        some=words[chance.integers(0, 20, rows)],
        many=words[chance.zipf(1.3, rows) % 5000],
        text=pl.select(pl.concat_str([words[chance.zipf(1.2, rows) % 5000] for _ in range(5)], separator=" "))[:, 0],
        when=pl.Series(chance.integers(0, 10**9, rows) * 10**6).cast(pl.Datetime),
        y=pl.Series(shared + chance.normal(size=rows) > 0).cast(pl.Int64),
    )
    holes = (frame[name].set(pl.Series(chance.random(rows) < 0.1), None) for name in NUMBERS + LABELS)
    return frame.with_columns(holes) if gaps else frame


def jobs():
    """Name, parameters, columns, the twin's name, the twin, the target ratio, and the most rows if not a million."""
    from feature_engine import datetime, imputation, outliers
    from sklearn import cluster, ensemble, impute, linear_model, naive_bayes, preprocessing, tree
    from skrub import StringEncoder

    def of(transformer):
        return lambda x, y: transformer.fit_transform(x, y)

    def modelled(model):
        def fill(x, y):
            values = x.to_numpy()
            whole = impute.SimpleImputer().fit_transform(values)
            for place, gaps in enumerate(np.isnan(values).T):
                others = np.delete(whole, place, axis=1)
                model.fit(others[~gaps], values[~gaps, place]).predict(others[gaps])

        return fill

    def bayes(x, y):
        bins = preprocessing.KBinsDiscretizer(10, encode="ordinal").fit_transform(
            impute.SimpleImputer().fit_transform(x)
        )
        for place, gaps in enumerate(x.isna().to_numpy().T):
            others = np.delete(bins, place, axis=1)
            naive_bayes.CategoricalNB().fit(others[~gaps], bins[~gaps, place]).predict_proba(others[gaps])

    def standardized(method):
        return lambda x, y: method(preprocessing.scale(x))

    def job(name, twin, parameters=None, columns=NUMBERS, by="scikit-learn", target=2, most=None):
        return name, parameters or {}, columns, by, twin if callable(twin) else of(twin), target, most

    engine = "feature-engine"
    forest = ensemble.RandomForestRegressor(50, min_samples_leaf=5, max_features=3, n_jobs=-1)
    return [
        job("drop_missing", imputation.DropMissingData(), by=engine),
        job("flag_missing", imputation.AddMissingIndicator(), by=engine),
        job("impute_constant", impute.SimpleImputer(strategy="constant"), {"value": 0}),
        job("impute_mean", impute.SimpleImputer()),
        job("impute_median", impute.SimpleImputer(strategy="median")),
        job("impute_mode", impute.SimpleImputer(strategy="most_frequent"), columns=LABELS),
        job("impute_min", impute.SimpleImputer(strategy=np.min)),
        job("impute_max", impute.SimpleImputer(strategy=np.max)),
        job("impute_previous", lambda x, y: x.ffill(), by="pandas", target=None),
        job("impute_next", lambda x, y: x.bfill(), by="pandas", target=None),
        job("impute_interpolate", lambda x, y: x.interpolate(), by="pandas", target=None),
        job("impute_sample", imputation.RandomSampleImputer(random_state=0), by=engine),
        job("impute_regression", modelled(linear_model.LinearRegression())),
        job("impute_bayes", bayes),
        job("impute_tree", modelled(tree.DecisionTreeRegressor(min_samples_leaf=5)), target=1 / 1.2, most=20_000),
        job("impute_forest", modelled(forest), target=1 / 1.2, most=3_000),
        job("outliers_iqr", outliers.Winsorizer("iqr", tail="both", fold=1.5), {"action": "cap"}, by=engine),
        job("outliers_zscore", outliers.Winsorizer("gaussian", tail="both", fold=3), {"action": "cap"}, by=engine),
        job("outliers_forest", lambda x, y: ensemble.IsolationForest().fit_predict(x), target=1 / 1.2, most=200_000),
        job("outliers_kmeans", standardized(cluster.KMeans(8, random_state=0).fit_transform), target=1 / 1.2),
        job("outliers_density", standardized(cluster.DBSCAN(0.5).fit_predict), {"radius": 0.5}, most=20_000),
        job("scale_minmax", preprocessing.MinMaxScaler()),
        job("scale_zscore", preprocessing.StandardScaler()),
        job("scale_robust", preprocessing.RobustScaler()),
        job("scale_decimal", preprocessing.MaxAbsScaler()),
        job("transform", preprocessing.FunctionTransformer(np.log, validate=True), {"function": "log"}),
        job("transform", preprocessing.QuantileTransformer(), {"function": "quantile"}),
        job("transform", preprocessing.PowerTransformer(standardize=False), {"function": "yeo_johnson"}),
        job("encode_onehot", preprocessing.OneHotEncoder(sparse_output=False, dtype=np.int8), columns=LABELS),
        job("encode_ordinal", preprocessing.OrdinalEncoder(), columns=LABELS),
        job("encode_target", preprocessing.TargetEncoder(), columns=["some", "many"]),
        job("encode_date", datetime.DatetimeFeatures(), columns=["when"], by=engine),
        job("encode_text", lambda x, y: StringEncoder().fit_transform(x["text"]), None, ["text"], "skrub", most=20_000),
    ]


def fitter_of(name, parameters, frame, columns):
    from assay.engines.local import LocalTable
    from assay.recipe.fitter import Fitter
    from assay.steps import step_class

    step = step_class(name)(columns=columns, **parameters)
    rows = LocalTable.of(frame[[*columns, "y"]], audit=False).targeting("y")
    return lambda: Fitter(rows).add(step)


def knn_table(rows):
    chance = np.random.default_rng(0)
    values = chance.normal(size=(rows, 3)) @ chance.normal(size=(3, 10)) + chance.normal(size=(rows, 10))
    return np.where(chance.random(values.shape) < 0.1, np.nan, values)


def knn(rows):
    import assay

    frame = pl.DataFrame(knn_table(rows), nan_to_null=True)
    return lambda: assay.prepare(frame, recipe=[assay.steps.ImputeKnn()])


def run_knn(scale):
    from sklearn.impute import KNNImputer

    for rows in (1_000, int(19_000 * scale)):
        ours, values = time_call(knn(rows)), knn_table(rows)
        ours = replace(ours, peak_mb=time_process(sys.executable, __file__, "--knn", rows, runs=1).peak_mb)
        peer = time_call(lambda values=values: KNNImputer().fit_transform(values), runs=1)
        target, note = (10, "cell log on; memory of the whole process") if rows > 1_000 else (None, "")
        yield Comparison(f"impute_knn, {rows:,} × 10", ours, "scikit-learn", peer, target, note)


def run(scale, words=()):
    warnings.simplefilter("ignore")
    if not words or "knn" in words:
        yield from run_knn(scale)
    for name, parameters, columns, by, twin, target, most in jobs():
        title = f"{name} {parameters.get('function', '')}".strip()
        if words and not any(word in title for word in words):
            continue
        for rows in (1_000, int((most or 1_000_000) * scale)):
            frame = table(rows, "impute" in name or "missing" in name)
            x, y = frame[columns].to_pandas(), frame["y"].to_pandas()
            runs = 1 if most or name in ("transform", "impute_bayes") else 3
            ours = time_call(fitter_of(name, parameters, frame, columns), runs)
            peer = time_call(lambda twin=twin, x=x, y=y: twin(x, y), runs if rows == 1_000 else 1)
            note = "fewer rows, since the twin is slow" if most and rows > 1_000 else ""
            yield Comparison(
                f"{title}, {rows:,} × {len(columns)}", ours, by, peer, target if rows > 1_000 else None, note
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--knn"]:
        knn(int(sys.argv[2]))()
    else:
        for comparison in run(1, sys.argv[1:]):
            print(comparison, flush=True)
