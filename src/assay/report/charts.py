"""Plotly figures as plain data. Plotly reads tags in text, so all of a user's text goes through `label`."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import pairwise
from typing import Any

from assay.core.names import plain
from assay.core.plots import Bars, Heat, Histogram, Plot
from assay.report.blocks import Chart, cell_text

PALETTE = ("#3573b9", "#e8833a", "#3a9e78", "#c8508a", "#8067b7", "#b99a26", "#4bb1cf", "#8a6f5c", "#7b8794")
GREY = "#9aa5b1"
_GRID = "rgba(128,138,150,0.2)"
_DIVERGING = [[0, "#c8502d"], [0.5, "rgba(160,168,178,0.12)"], [1, PALETTE[0]]]
_SEQUENTIAL = [[0, "rgba(160,168,178,0.12)"], [1, PALETTE[0]]]


def label(value: object, width: int = 32) -> str:
    """A user's value as chart text."""
    text = "(missing)" if value is None else plain(cell_text(value))
    return escape(text if len(text) <= width else f"{text[: width - 1]}…", quote=False).replace("%{", "%&#123;")


def chart(title: str, traces: Sequence[Mapping[str, Any]], height: int = 300, **layout: Any) -> Chart:
    """Traces in the house style, which suits light and dark pages. The title is plain text, shown above the chart."""
    axis = {"gridcolor": _GRID, "zerolinecolor": _GRID, "automargin": True}
    style = {
        "colorway": PALETTE,
        "font": {"family": "system-ui, sans-serif", "size": 11, "color": "#7b8794"},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "showlegend": len(traces) > 1,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
            "itemsizing": "constant",
        },
        "modebar": {"remove": ["select2d", "lasso2d"]},
        "height": height,
    }
    names = ["xaxis", "yaxis", *(name for name in layout if name[1:].startswith("axis") and name[5:])]
    axes = {name: axis | layout.pop(name, {}) for name in names}
    return Chart({"data": list(traces), "layout": style | axes | layout}, plain(title), height)


def named_axis(names: Sequence[object], width: int = 32) -> dict[str, Any]:
    """An axis whose places 0, 1, 2, ... carry names. Names that are cut short to the same text stay apart."""
    every = len(names) // 60 + 1
    ticks = {"tickvals": list(range(0, len(names), every)), "ticktext": [label(n, width) for n in names[::every]]}
    return ticks | {"showgrid": False, "zeroline": False}


def drawn(plot: Plot, height: int | None = None, **layout: Any) -> Chart:
    """The chart of a plot. `layout` overrides the figure's."""
    match plot:
        case Bars():
            places, names = list(range(len(plot.labels))), [label(name, 80) for name in plot.labels]
            bar = {"type": "bar", "orientation": "h", "y": places, "hovertext": names, "hoverinfo": "text+x+name"}
            traces = [bar | {"x": list(values), "name": label(name)} for name, values in plot.series.items()]
            own: dict[str, Any] = {
                "barmode": "relative",
                "yaxis": named_axis(plot.labels, 24) | {"autorange": "reversed"},
            }
            return chart(plot.title, traces, height or max(140, 20 * len(places) + 60), **(own | layout))
        case Histogram():
            spans = list(pairwise(plot.edges))
            bar = {
                "type": "bar",
                "x": [(low + high) / 2 for low, high in spans],
                "width": [(high - low) * 0.94 for low, high in spans],
                "hovertext": [f"{label(low)} to {label(high)}" for low, high in spans],
                "hoverinfo": "text+y+name",
            }
            traces = [bar | {"y": list(values), "name": label(name)} for name, values in plot.series.items()]
            line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GREY, "dash": "dash"}}
            own = {"barmode": "stack", "shapes": [line | {"x0": mark, "x1": mark} for mark in plot.marks]}
            return chart(plot.title, traces, height or 240, **(own | layout))
        case Heat():
            highest = max((value for row in plot.values for value in row if value is not None), default=0)
            trace = {
                "type": "heatmap",
                "z": [list(row) for row in plot.values],
                "text": [[f"{label(row)} × {label(column)}" for column in plot.columns] for row in plot.rows],
                "hovertemplate": "%{text}: %{z:,.3~f}<extra></extra>",
                "colorscale": _DIVERGING if plot.signed else _SEQUENTIAL,
                "colorbar": {"thickness": 10, "outlinewidth": 0},
                **({"zmin": -1, "zmax": 1} if plot.signed else {"zmin": 0, "zmax": highest or 1}),
                **({"texttemplate": "%{z:.2~f}"} if len(plot.columns) <= 12 else {}),
                "xgap": 1,
                "ygap": 1,
            }
            own = {"xaxis": named_axis(plot.columns, 20), "yaxis": named_axis(plot.rows) | {"autorange": "reversed"}}
            return chart(plot.title, [trace], height or min(760, 24 * len(plot.rows) + 130), **(own | layout))
