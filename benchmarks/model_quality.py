"""Scores `--goal model` beside skrub's `tabular_pipeline`, with the same linear and boosted model on top of each.

python benchmarks/model_quality.py [TABLE...] [--folds 5]

Both sides get the same typed table without its ids, so that reading and parsing give assay no head start, and both are
fitted on each fold's training rows only. The score is ROC AUC for classes and R² for numbers, averaged over folds.
"""

import argparse
import warnings

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold
from skrub import tabular_pipeline
from timing import SHARED

import assay

# The file, its target, whether that is classes, and columns to leave out: ids, and other forms of the target.
TABLES = {
    "titanic": ("messy/titanic.csv", "Survived", True, ["PassengerId"]),
    "telco": ("messy/telco_churn.csv", "Churn", True, ["customerID"]),
    "bank": ("messy/bank_additional.csv", "y", True, []),
    "credit": ("weka/credit-g.arff", "class", True, []),
    "diabetes": ("weka/diabetes.arff", "class", True, []),
    "hypothyroid": ("weka/hypothyroid.arff", "Class", True, []),
    "houses": ("messy/house_prices.csv", "SalePrice", False, ["Id"]),
    "apps": ("messy/google_play.csv", "Rating", False, []),
    "beers": ("dirty/beers/clean.csv", "abv", False, ["index", "id"]),
    "air": ("messy/air_quality.csv", "NO2(GT)", False, ["NOx(GT)"]),
}


def models(classes):
    if classes:
        return {"linear": LogisticRegression(max_iter=2000), "boosted": HistGradientBoostingClassifier(random_state=0)}
    return {"linear": RidgeCV(np.logspace(-2, 4, 13)), "boosted": HistGradientBoostingRegressor(random_state=0)}


def folds_of(name, folds):
    path, target, classes, left_out = TABLES[name]
    table = assay.prepare(SHARED / "data" / path, goal="clean").frame.drop(left_out).drop_nulls(target)
    table = table.with_columns(pl.col(pl.Time).cast(pl.Int64) / 3.6e12)  # skrub does not take times of day.
    if classes:
        table = table.filter(pl.len().over(target) >= 2 * folds)
    splitter = (StratifiedKFold if classes else KFold)(folds, shuffle=True, random_state=0)
    return [(table[train], table[test]) for train, test in splitter.split(table, table[target])]


def with_assay(train, test, target, classes):
    prepared = assay.prepare(train, target=target)
    x, new = prepared.frame.drop(target).to_numpy(), prepared.fitted.apply(test.drop(target)).frame.to_numpy()
    return [(model.fit(x, train[target].to_numpy()), new) for model in models(classes).values()]


def with_skrub(train, test, target, classes):
    np.random.seed(0)  # Its text encoder draws from the global generator.
    x, new = train.drop(target).to_pandas(), test.drop(target).to_pandas()
    return [(tabular_pipeline(model).fit(x, train[target].to_numpy()), new) for model in models(classes).values()]


def scores(name, side, folds):
    """By fold, the linear and the boosted model's score."""
    _, target, classes, _ = TABLES[name]
    scorer = get_scorer("roc_auc_ovr" if classes else "r2")
    return np.array(
        [
            [scorer(model, new, test[target].to_numpy()) for model, new in side(train, test, target, classes)]
            for train, test in folds
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of: {', '.join(TABLES)}; all by default")
    parser.add_argument("--folds", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| table | score | linear: assay | skrub | difference | boosted: assay | skrub | difference |")
    print("|---" * 8 + "|")
    means = []
    for name in arguments.tables or TABLES:
        folds = folds_of(name, arguments.folds)
        ours, theirs = scores(name, with_assay, folds), scores(name, with_skrub, folds)
        errors = (ours - theirs).std(axis=0, ddof=1) / np.sqrt(len(folds))
        means.append(np.stack([ours.mean(axis=0), theirs.mean(axis=0)], axis=1))
        cells = [f"{a:.3f} | {b:.3f} | {a - b:+.3f} ± {e:.3f}" for (a, b), e in zip(means[-1], errors, strict=True)]
        print(f"| {name} | {'AUC' if TABLES[name][2] else 'R²'} | {' | '.join(cells)} |", flush=True)
    print(f"| mean | | {' | '.join(f'{a:.3f} | {b:.3f} | {a - b:+.3f}' for a, b in np.mean(means, axis=0))} |")
