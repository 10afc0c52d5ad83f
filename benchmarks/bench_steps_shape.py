"""The smooth, discretize, select, build and rows steps beside their twins: fit and transform, on ten columns."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
from feature_engine import discretisation, selection
from scipy import ndimage, signal
from sklearn import feature_selection as choose
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import resample
from timing import Comparison, Timing, cached, time_call
from weka_peer import java

import assay
from assay import steps
from assay.io import read
from assay.recipe.fitter import Fitter
from assay.recipe.sources import in_memory

X = [f"x{number}" for number in range(10)]
THREE = X[:3]
SHOPS = pl.DataFrame({"shop": range(1000), "floor": np.arange(1000) * 1.5})
REGIONS = {f"r{region}": [f"c{city}" for city in range(region, 50, 5)] for region in range(5)}

WEKA_MDL = """
import weka.core.*;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;
public class Mdl {
    public static void main(String[] words) throws Exception {
        Instances rows = new Instances(new java.io.BufferedReader(new java.io.FileReader(words[0])));
        rows.setClassIndex(rows.numAttributes() - 1);
        for (int run = 0; run < 4; run++) {
            long start = System.nanoTime();
            Discretize filter = new Discretize();
            filter.setInputFormat(rows);
            Filter.useFilter(rows, filter);
            System.out.println((System.nanoTime() - start) / 1e9);
        }
    }
}
"""


@cache
def table(rows):
    chance = np.random.default_rng(0)
    values = chance.normal(size=(len(X), rows))
    values[1], values[9] = np.exp(values[1]), values[0] + 0.1 * values[9]
    amount = values[0] + np.log(values[1]) + chance.normal(size=rows)
    return pl.DataFrame(dict(zip(X, values, strict=True))).with_columns(
        amount=amount,
        shop=chance.integers(0, 1000, rows),
        city=pl.Series([f"c{city}" for city in range(50)]).gather(chance.integers(0, 50, rows)),
        kind=pl.Series(["low", "middle", "high"]).gather(np.digitize(amount, [-1, 1.5])),
    )


def bins(strategy):
    return lambda d: KBinsDiscretizer(10, encode="ordinal", strategy=strategy).fit_transform(d[THREE])


def selecting(selector, target="kind"):
    return lambda d: selector.fit_transform(d[X], d[target])


def from_model(model, target="kind"):
    return selecting(choose.SelectFromModel(model, max_features=3, threshold=-np.inf), target)


def sequential(direction, keep):
    return selecting(
        choose.SequentialFeatureSelector(LogisticRegression(), n_features_to_select=keep, direction=direction)
    )


def bin_means(d):
    return [d[name].groupby(pd.qcut(d[name], 10, labels=False)).transform("mean") for name in THREE]


def lowpass(d):
    return [signal.filtfilt(signal.firwin(41, 0.2), 1, d[name].to_numpy()) for name in THREE]


def oversample(d):
    most = d["kind"].value_counts().max()
    return pd.concat(resample(part, n_samples=most, random_state=0) for _, part in d.groupby("kind"))


def cluster_sample(d):
    return d.iloc[next(GroupShuffleSplit(1, train_size=0.1, random_state=0).split(d, groups=d["shop"]))[0]]


def centroids(d):
    return d[X].groupby(KMeans(10, n_init=1, random_state=0).fit_predict(StandardScaler().fit_transform(d[X]))).mean()


def jobs():
    """A step, its twin's name, the twin, and the most rows if the twin is too slow for all."""
    on, best, index = {"columns": THREE}, {"columns": X, "keep": 3}, {"columns": THREE, "output": "index"}
    edges, parents = {name: [-np.inf, -1, 0, 1, np.inf] for name in THREE}, {c: r for r in REGIONS for c in REGIONS[r]}
    shops, scaled_pca = SHOPS.to_pandas(), make_pipeline(StandardScaler(), PCA(3))
    correlated = selection.DropCorrelatedFeatures(X, threshold=0.95)
    return [
        (steps.SmoothBins(**on), "pandas qcut", bin_means),
        (
            steps.SmoothRegression(columns="amount", using=THREE),
            "LinearRegression",
            lambda d: LinearRegression().fit(d[THREE], d["amount"]).predict(d[THREE]),
        ),
        (
            steps.SmoothMedian(**on, window=5),
            "SciPy median_filter",
            lambda d: [ndimage.median_filter(d[n].to_numpy(), 5) for n in THREE],
        ),
        (steps.SmoothLowpass(**on), "SciPy filtfilt", lowpass),
        (steps.DiscretizeWidth(**index), "KBinsDiscretizer", bins("uniform")),
        (steps.DiscretizeFrequency(**index), "KBinsDiscretizer", bins("quantile")),
        (steps.DiscretizeKmeans(**index, bins=10), "KBinsDiscretizer", bins("kmeans")),
        (
            steps.DiscretizeCuts(**index, cuts=[-1, 0, 1]),
            "feature-engine",
            lambda d: discretisation.ArbitraryDiscretiser(edges).fit_transform(d[THREE]),
        ),
        (steps.DiscretizeClass(**index, min_count=6, merge=True), "", None),
        (steps.DiscretizeMdl(**index), "", None),
        (steps.DiscretizeChimerge(**index, max_bins=10), "", None),
        (steps.Generalize(columns="city", hierarchy=REGIONS), "pandas map", lambda d: d["city"].map(parents)),
        (steps.Remove(**on), "feature-engine", lambda d: selection.DropFeatures(THREE).fit_transform(d)),
        (steps.Keep(**on), "", None),
        (steps.Rename(mapping={"x0": "first"}), "", None),
        (steps.SelectVariance(columns=X), "VarianceThreshold", selecting(choose.VarianceThreshold(), "amount")),
        (steps.SelectCorrelation(columns=X), "feature-engine", lambda d: correlated.fit_transform(d[X])),
        (
            steps.SelectChi2(**best),
            "SelectKBest(chi2)",
            lambda d: choose.SelectKBest(choose.chi2, k=3).fit_transform(d[X].abs(), d["kind"]),
        ),
        (
            steps.SelectGain(**best),
            "mutual_info_classif",
            selecting(choose.SelectKBest(choose.mutual_info_classif, k=3)),
            50_000,
        ),
        (steps.SelectAnova(**best), "SelectKBest", selecting(choose.SelectKBest(k=3))),
        (steps.SelectForward(columns=X, keep=2), "SequentialFeatureSelector", sequential("forward", 2), 20_000),
        (steps.SelectBackward(columns=X, keep=8), "SequentialFeatureSelector", sequential("backward", 8), 20_000),
        (steps.SelectRfe(**best), "RFE", selecting(choose.RFE(LogisticRegression(), n_features_to_select=3)), 100_000),
        (steps.SelectLasso(**best), "LassoCV", from_model(LassoCV(), "amount"), 200_000),
        (steps.SelectTree(**best), "SelectFromModel", from_model(DecisionTreeClassifier(min_samples_leaf=5)), 100_000),
        (steps.SelectForest(**best), "SelectFromModel", from_model(RandomForestClassifier(n_jobs=-1)), 20_000),
        (steps.Pca(columns=X, components=3), "StandardScaler, PCA", lambda d: scaled_pca.fit_transform(d[X])),
        (
            steps.Derive(name="z", expression="x0 * x1 / (x2 + 5)"),
            "pandas eval",
            lambda d: d.eval("z = x0 * x1 / (x2 + 5)"),
        ),
        (
            steps.Aggregate(by="city", measures={"s": "sum(shop)", "m": "avg(x0)"}),
            "pandas groupby",
            lambda d: d.groupby("city").agg(s=("shop", "sum"), m=("x0", "mean")),
        ),
        (steps.Join(table=SHOPS.to_dicts(), key="shop"), "pandas merge", lambda d: d.merge(shops, "left", "shop")),
        (steps.Filter(rule="x0 > 0 AND city <> 'c1'"), "pandas query", lambda d: d.query("x0 > 0 and city != 'c1'")),
        (steps.SampleRandom(fraction=0.1), "resample", lambda d: resample(d, replace=False, n_samples=len(d) // 10)),
        (
            steps.SampleStratified(fraction=0.1),
            "resample",
            lambda d: resample(d, replace=False, n_samples=len(d) // 10, stratify=d["kind"]),
        ),
        (steps.SampleCluster(by="shop", fraction=0.1), "GroupShuffleSplit", cluster_sample),
        (steps.Balance(), "resample", oversample),
        (steps.ReduceClusters(columns=X), "KMeans", centroids, 200_000),
    ]


def time_step(step, frame):
    """Fit and transform, with the audit on. Reading, and the drift baseline that a run takes once, are left out."""
    source = in_memory(read(frame)).table.targeting("amount" if step.step == "select_lasso" else "kind")
    return time_call(lambda: Fitter(source).add(step))


def mdl_beside_weka(rows):
    frame = table(rows)[[*X[:5], "kind"]]
    data = cached(f"mdl-{rows}.arff", lambda path: assay.convert(frame, path))
    program = cached("Mdl.java", lambda path: path.write_text(WEKA_MDL))
    first, *warm = map(float, java(program, data).split())
    ours = time_step(steps.DiscretizeMdl(), frame)
    return Comparison(f"discretize_mdl, {rows:,} × 5", ours, "Weka", Timing(float(np.median(warm)), first), 5)


def run(scale, only=""):
    warnings.simplefilter("ignore")
    if only in "discretize_mdl":
        yield mdl_beside_weka(int(100_000 * scale))
    as_pandas = cache(lambda rows: table(rows).to_pandas())
    for step, name, twin, *most in jobs():
        for rows in (1000, int(min([1_000_000, *most]) * scale)) if only in step.step else ():
            ours, data = time_step(step, table(rows)), as_pandas(rows)
            theirs = twin and time_call(lambda twin=twin, data=data: twin(data), runs=1 if most else 3)
            sampled = rows > getattr(step, "max_rows", rows)
            note = f"assay learns from {step.max_rows:,} rows" if sampled else ""
            # On up to `max_rows` rows, the steps that fit a model call scikit-learn as their twins do.
            target = 1 / 1.2 if hasattr(step, "max_rows") else 2
            # The targets are set against scikit-learn, feature-engine and Weka; the others give a sense of size.
            target = None if name.startswith(("pandas", "SciPy")) else target
            yield Comparison(
                f"{step.step}, {rows:,} rows", ours, name, theirs, target if twin and rows > 1000 else None, note
            )
