"""Subgroups as blocks, built from the frame that `subgroups` returns."""

from typing import Any

import polars as pl

from assay.core.wording import percent, show
from assay.report.blocks import Block, Chart, Figures, Grid, Page, Section, Text
from assay.report.charts import GREY, PALETTE, chart, label, named_axis

_LEVEL = 0.05
_BARS = 25
_ROWS = 200


def subgroups_page(found: pl.DataFrame, source: str) -> Page:
    return Page("Subgroups", source, subgroup_blocks(found))


def subgroup_blocks(found: pl.DataFrame) -> list[Block]:
    if found.is_empty():
        return [Text("No subgroup differs from the whole table in this direction.", "warning")]
    best, binary = found.row(0, named=True), "rate" in found.columns
    measure, spelt = ("rate", percent) if binary else ("mean", show)
    figures = {
        "subgroups": f"{found.height:,}",
        f"significant at {percent(_LEVEL)}": f"{(found['p_value'] <= _LEVEL).sum():,}",
        f"{measure} of {best['target']} in all rows": spelt(best["overall"]),
    }
    reading = (
        f"in the {best['size']:,} rows with {best['description']}, the {measure} of {best['target']} is "
        f"{spelt(best[measure])}."
    )
    notes = [Text("P-values allow for every description that the search could have found.", "muted")]
    if best["search"] == "beam":
        notes.append(Text("A beam search found these. It can miss a better subgroup.", "warning"))
    numbers = {"title": {"text": label(f"{measure} of {best['target']}", 60)}, "tickformat": ".1~%" if binary else ""}
    return [
        Figures(figures),
        Text(reading, lead="The best subgroup:"),
        _against_whole(found.head(_BARS), measure, numbers),
        _by_size(found.head(_ROWS), measure, numbers),
        Section("Subgroups", [Grid(found.drop("overall", "target", "search"), most=_ROWS), *notes]),
    ]


def _traces(found: pl.DataFrame, style: dict[str, Any], x: str, y: str) -> list[dict[str, Any]]:
    """One trace of the significant subgroups, and one of the others."""
    numbered, significant = found.with_row_index("place"), pl.col("p_value") <= _LEVEL
    kinds = [("significant", significant, PALETTE[0]), ("may be chance", ~significant, GREY)]
    return [
        style
        | {
            "name": name,
            "x": some[x].to_list(),
            "y": some[y].to_list(),
            "marker": style.get("marker", {}) | {"color": colour},
        }
        | {"hovertext": [f"{label(text, 160)}<br>{size:,} rows" for text, size in some["description", "size"].rows()]}
        for name, chosen, colour in kinds
        if (some := numbered.filter(chosen)).height
    ]


def _whole(overall: float, axis: str) -> dict[str, Any]:
    """A labelled line across the chart at the whole table's value."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": overall, f"{axis}1": overall, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    style = {"line": {"color": PALETTE[1], "dash": "dash"}, "name": "all rows", "showlegend": True}
    return {"shapes": [{"type": "line"} | ends | style], "showlegend": True}


def _against_whole(found: pl.DataFrame, measure: str, numbers: dict[str, Any]) -> Chart:
    bars = _traces(found, {"type": "bar", "orientation": "h", "width": 0.75, "hoverinfo": "text+x"}, measure, "place")
    names = named_axis(found["description"].to_list(), 80) | {"autorange": "reversed"}
    layout = {"xaxis": numbers, "yaxis": names, "barmode": "overlay"} | _whole(found["overall"][0], "x")
    return chart("Subgroups against the whole", bars, 26 * found.height + 100, **layout)


def _by_size(found: pl.DataFrame, measure: str, numbers: dict[str, Any]) -> Chart:
    style = {"type": "scatter", "mode": "markers", "marker": {"size": 9}, "hoverinfo": "text+y"}
    layout = {"xaxis": {"title": {"text": "rows"}, "rangemode": "tozero"}, "yaxis": numbers}
    return chart(
        f"Size against {measure}",
        _traces(found, style, "size", measure),
        320,
        **layout,
        **_whole(found["overall"][0], "y"),
    )
