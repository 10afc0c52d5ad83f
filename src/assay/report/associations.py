"""Itemsets and association rules as blocks, built from the frames that the functions return."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from assay.core.plots import Bars
from assay.core.wording import count, percent, show
from assay.report.blocks import Block, Chart, Figures, Grid, Page, Section, Text, cell_text
from assay.report.charts import GREY, PALETTE, chart, drawn, label, named_axis

_BARS = 15
_ROWS = 200
_POINTS = 3000
_NOTHING = "Nothing passes the limits. Lower them to see more."


def itemsets_page(found: pl.DataFrame, source: str, kind: str = "all") -> Page:
    return Page(f"{'Frequent' if kind == 'all' else kind.title()} itemsets", source, itemset_blocks(found))


def itemset_blocks(found: pl.DataFrame) -> list[Block]:
    if found.is_empty():
        return [Text(_NOTHING, "warning")]
    lengths = found["items"].list.len().alias("length")
    by_length = lengths.value_counts().sort("length")
    figures = {"itemsets": f"{found.height:,}", "baskets": _baskets(found), "items in the longest": show(lengths.max())}
    figures["lowest support"] = percent(found["support"].bottom_k(1)[0])
    sizes = Bars(
        "Itemsets by length",
        [count(n, "item") for n in by_length["length"]],
        {"itemsets": by_length["count"].to_list()},
    )
    charts = [
        _supports(title, found[chosen.arg_true().head(_BARS)])
        for title, chosen in {"Most frequent items": lengths == 1, "Most frequent combinations": lengths > 1}.items()
        if chosen.any()
    ]
    return [Figures(figures), *charts, drawn(sizes), Section("Itemsets", [Grid(found, most=_ROWS)])]


def _baskets(found: pl.DataFrame) -> str:
    return f"{round(found['count'][0] / found['support'][0]):,}"


def _supports(title: str, some: pl.DataFrame) -> Chart:
    names = [cell_text(items) for items in some["items"].to_list()]
    axes: dict[str, Any] = {"xaxis": _shares("support"), "yaxis": named_axis(names, 60) | {"autorange": "reversed"}}
    return drawn(Bars(title, names, {"support": some["support"].to_list()}), **axes)


def _shares(title: str) -> dict[str, Any]:
    return {"title": {"text": title}, "tickformat": ".2~%"}


def rules_page(found: pl.DataFrame, source: str) -> Page:
    return Page("Association rules", source, rule_blocks(found))


def rule_blocks(found: pl.DataFrame) -> list[Block]:
    if found.is_empty():
        return [Text(_NOTHING, "warning")]
    best = found.row(0, named=True)
    reading = (
        f"of the baskets with {cell_text(best['antecedent'])}, {percent(best['confidence'])} also hold "
        f"{cell_text(best['consequent'])}, against {percent(best['confidence'] / best['lift'])} of all baskets."
    )
    return [
        Figures(
            {
                "rules": f"{found.height:,}",
                "baskets": _baskets(found),
                "lowest support": percent(found["support"].bottom_k(1)[0]),
                "highest lift": f"{found['lift'].top_k(1)[0]:.3g}",
            }
        ),
        Text(reading, lead="The first rule:"),
        _support_against_confidence(found),
        _against_all(found.head(_BARS)),
        Section("Rules", [Grid(found, most=_ROWS)]),
    ]


def _rule_texts(rules: pl.DataFrame) -> list[str]:
    sides: Iterable[tuple[Any, ...]] = rules.select("antecedent", "consequent").iter_rows()
    return [f"{cell_text(antecedent)} → {cell_text(consequent)}" for antecedent, consequent in sides]


def _support_against_confidence(found: pl.DataFrame) -> Chart:
    shown = found.gather_every(every := -(-found.height // _POINTS)).reverse()  # The best are drawn last, on top.
    marker = {
        "color": shown["lift"].to_list(),
        "colorscale": [[0, GREY], [0.4, PALETTE[0]], [1, PALETTE[1]]],
        "colorbar": {"title": {"text": "lift"}, "thickness": 10, "outlinewidth": 0},
        "size": 7,
        "opacity": 0.8,
    }
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": shown["support"].to_list(),
        "y": shown["confidence"].to_list(),
        "text": [label(text, 160) for text in _rule_texts(shown)],
        "marker": marker,
        "hovertemplate": "%{text}<br>support %{x}, confidence %{y}, lift %{marker.color:.3~g}<extra></extra>",
    }
    title = "Support against confidence" + (f" (one rule in {every:,})" if every > 1 else "")
    return chart(title, [points], 380, xaxis=_shares("support"), yaxis=_shares("confidence"))


def _against_all(rules: pl.DataFrame) -> Chart:
    names = _rule_texts(rules)
    usual = rules["confidence"] / rules["lift"]
    series = {"with the antecedent": rules["confidence"].to_list(), "in all baskets": usual.to_list()}
    axes: dict[str, Any] = {
        "xaxis": _shares("share with the consequent"),
        "yaxis": named_axis(names, 80) | {"autorange": "reversed"},
    }
    return drawn(
        Bars("The first rules", names, series),
        28 * len(names) + 90,
        barmode="group",
        colorway=[PALETTE[0], GREY],
        **axes,
    )
