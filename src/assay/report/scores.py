"""Scores of predictions, as blocks and as JSON."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from assay.core.names import plain, unique_name
from assay.core.plots import Heat
from assay.core.wording import count, show
from assay.evaluation.labels import label_text
from assay.evaluation.scoring import LOWER_IS_BETTER, Scorer, Scores
from assay.evaluation.target import Target
from assay.report.blocks import Block, Chart, Figures, Grid, Section, Text
from assay.report.charts import GREY, PALETTE, chart, drawn, label

_TITLES = {
    "accuracy": "Accuracy",
    "error": "Error",
    "kappa": "Kappa",
    "cost": "Mean cost",
    "auc": "ROC area",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "tnr": "True negative rate",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}
_HEADLINE = ("accuracy", "cost", "auc", "f1", "rmse", "mae", "r2")
_MOST_DRAWN = 40


def figure(value: float | None) -> str:
    """A score to about four digits.

    >>> figure(0.70001), figure(31234.56), figure(0.00001234), figure(float("nan"))
    ('0.7000', '31,235', '1.234e-05', '')
    """
    if value is None or math.isnan(value):
        return ""
    size = abs(value)
    if 1_000 <= size < 1e15:
        return f"{value:,.0f}"
    return f"{value:.4f}" if size == 0 or 1e-3 <= size < 1 else f"{value:#.4g}"


def title(score: str) -> str:
    return _TITLES.get(score, score)


def target_text(target: Target) -> str:
    kind = "numbers" if target.labels is None else count(len(target.labels), "class", "classes")
    return f'"{plain(target.column.name)}" ({kind})'


def positive_of(scorer: Scorer) -> str | None:
    return None if scorer.labels is None or scorer.positive is None else label_text(scorer.labels[scorer.positive])


def scores_json(scorer: Scorer, scores: Scores, baseline: Scores, least_cost: Scores | None) -> dict[str, Any]:
    """The keys that `evaluate` and `metrics` share."""
    found: dict[str, Any] = {"task": "numbers" if scorer.labels is None else "classes", **scores.values}
    found |= {"intervals": scores.intervals, "baseline": baseline.values}
    if scorer.labels is not None:
        found |= {"positive": positive_of(scorer), "confusion": scores.confusion, "classes": scores.classes}
    if scores.roc is not None:
        found["roc"] = scores.roc
    if least_cost:
        found["least_cost"] = {**least_cost.values, "confusion": least_cost.confusion}
    return found


def score_blocks(scorer: Scorer, scores: Scores, baseline: Scores, least_cost: Scores | None) -> list[Block]:
    """Headline figures, every score beside the baseline, and for classes the confusion matrix and ROC curve."""
    headline = {title(name): text for name in _HEADLINE if (text := figure(scores.values.get(name)))}
    blocks: list[Block] = [Figures(headline), _against_baseline(scorer, scores, baseline)]
    blocks.append(Section("Scores", [*_about_rates(scorer), Grid(_score_table(scores, baseline))]))
    if scores.classes is not None:
        rates = scores.classes.drop("recall").with_columns(pl.col(pl.Float64).round(4))
        blocks.append(Section("Confusion", [_confusion_grid(scores)]))
        blocks.append(Section("Classes", [Grid(rates)]))
    if least_cost:
        cost, before = figure(least_cost.values["cost"]), figure(scores.values["cost"])
        text = (
            f"Giving each row the class of lowest expected cost makes the mean cost {cost} instead of {before}, "
            f"at an accuracy of {figure(least_cost.values['accuracy'])}."
        )
        blocks.append(Section("Least-cost decisions", [Text(text), _confusion_grid(least_cost)]))
    return blocks


def score_charts(scores: Scores) -> list[Block]:
    charts: list[Block] = []
    if 0 < len(scores.confusion) <= _MOST_DRAWN:
        counts = [list(row.values()) for row in scores.confusion.values()]
        called = list(next(iter(scores.confusion.values())))
        heat = Heat("True class (rows) by predicted class (columns)", list(scores.confusion), called, counts, False)
        charts.append(drawn(heat, max(320, 18 * len(counts) + 100)))
    if scores.roc is not None:
        charts.append(_roc_chart(scores.roc))
    return charts


def remarks(warnings: Sequence[str], notes: Sequence[str]) -> list[Block]:
    return [*(Text(text, "warning") for text in warnings), *(Text(text, "muted") for text in notes)]


def _against_baseline(scorer: Scorer, scores: Scores, baseline: Scores) -> Text:
    name, (low, high) = scorer.main, scores.intervals[scorer.main]
    answer = {"rmse": "the mean", "accuracy": "the commonest class", "cost": "the cheapest class"}[name]
    trivial = baseline.values[name]
    text = f"always answering {answer} gives {title(name).lower().replace('rmse', 'RMSE')} {figure(trivial)}."
    if trivial > high if name in LOWER_IS_BETTER else trivial < low:
        return Text(text, "good", "Better than the baseline:")
    return Text(text, "warning", "Not clearly better than the baseline:")


def _about_rates(scorer: Scorer) -> list[Block]:
    if scorer.labels is None:
        return []
    if (positive := positive_of(scorer)) is None:
        return [Text("Precision, recall, F1 and ROC area are means over the classes.", "muted")]
    return [Text(f"The positive class is {show(positive)}; recall is its true positive rate.", "muted")]


def _score_table(scores: Scores, baseline: Scores) -> pl.DataFrame:
    def interval(name: str) -> str:
        return " to ".join(filter(None, map(figure, scores.intervals.get(name, ()))))

    rows = [
        (title(name), figure(scores.values[name]) or "undefined", interval(name), figure(baseline.values.get(name)))
        for name in _TITLES
        if name in scores.values
    ]
    return pl.DataFrame(rows, ["score", "value", "95% interval", "baseline"], orient="row")


def _confusion_grid(scores: Scores) -> Grid:
    rows = list(scores.confusion.values())
    corner = pl.Series(unique_name("true ↓ predicted →", rows[0]), list(scores.confusion))
    return Grid(pl.DataFrame([corner, *(pl.Series(name, [row[name] for row in rows]) for name in rows[0])]))


def _roc_chart(roc: pl.DataFrame) -> Chart:
    line = {"type": "scatter", "mode": "lines", "hovertemplate": "FPR %{x:.3f}, TPR %{y:.3f} at %{text:.3f}"}
    curves = [
        line | {"x": points["fpr"], "y": points["tpr"], "text": points["threshold"], "name": label(points["class"][0])}
        for points in roc.partition_by("class")[: len(PALETTE)]
    ]
    chance = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": {"color": GREY, "dash": "dash", "width": 1}}
    axes: dict[str, Any] = {
        "xaxis": {"title": {"text": "False positive rate"}, "range": [-0.02, 1.02]},
        "yaxis": {"title": {"text": "True positive rate"}, "range": [-0.02, 1.02]},
    }
    return chart("ROC curve", curves, 320, shapes=[chance], showlegend=True, **axes)
