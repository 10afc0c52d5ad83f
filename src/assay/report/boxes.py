"""Box plots. Quartiles and whiskers are of all rows; only the farthest outliers are drawn."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from assay.core.names import ROW
from assay.core.wording import count
from assay.engines.local import LocalTable
from assay.report.blocks import Block, Chart, Section, Text
from assay.report.charts import GREY, PALETTE, chart, named_axis
from assay.report.points import commonest

MOST_BOXES = 24
"""Columns at once."""
_MOST_GROUPS = 12
_MOST_OUTLIERS = 50
"""At each end of each box."""
_PARTS = ("lowerfence", "q1", "median", "q3", "upperfence")


def box_blocks(table: LocalTable, columns: Sequence[str], by: str | None = None) -> list[Block]:
    """A chart for each numeric column, with a box for each value of `by`."""
    if not columns:
        return [Text("Box plots need a column of numbers, and there is none.", "warning")]
    notes = ["A box spans the quartiles. Whiskers reach the last value within 1.5 times its length."]
    groups: list[tuple[Any, pl.Series | None]] = [("all rows", None)]
    if by is not None:
        keys = table.frame[by]
        groups = [(value, (keys == value).arg_true()) for value in commonest(keys, table.schema[by], _MOST_GROUPS)]
        if (distinct := keys.drop_nulls().n_unique()) > len(groups):
            notes.append(f"These are the {len(groups)} commonest of {count(distinct, 'value')}.")
        if keys.has_nulls():
            groups.append((None, keys.is_null().arg_true()))
    if len(columns) > MOST_BOXES:
        notes.append(f"These are the first {MOST_BOXES} of {count(len(columns), 'column')}.")
    boxes = {name: _boxes(table, name, [rows for _, rows in groups]) for name in columns[:MOST_BOXES]}
    if any(box["outliers"] > len(box["far"]) for found in boxes.values() for box in found.values()):
        notes.append(f"Of many outliers, the farthest {_MOST_OUTLIERS} at each end are drawn.")
    charts = [_chart(name, found, [value for value, _ in groups]) for name, found in boxes.items()]
    return [Text(" ".join(notes), "muted"), Section("", charts, tiled=True)]


def _boxes(table: LocalTable, name: str, groups: Sequence[pl.Series | None]) -> dict[int, dict[str, Any]]:
    """The box of each group that has a value, by the group's place."""
    whole = pl.DataFrame({"value": table.finite(name), "row": table.frame[ROW]})
    parts = ((whole if rows is None else whole[rows]).drop_nulls() for rows in groups)
    return {place: _box(part) for place, part in enumerate(parts) if part.height}


def _box(part: pl.DataFrame) -> dict[str, Any]:
    value = pl.col("value")
    q1, median, q3 = part.select(value.quantile([0.25, 0.5, 0.75], "linear")).item()
    low, high = q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)
    inside, below, above = (part.filter(test) for test in (value.is_between(low, high), value < low, value > high))
    far = pl.concat([below.bottom_k(_MOST_OUTLIERS, by="value"), above.top_k(_MOST_OUTLIERS, by="value")])
    ends = (inside["value"].min(), q1, median, q3, inside["value"].max())
    return dict(zip(_PARTS, ends, strict=True)) | {"outliers": below.height + above.height, "far": far}


def _chart(name: str, boxes: dict[int, dict[str, Any]], groups: list[Any]) -> Chart:
    traces = []
    for place, box in boxes.items():
        colour = GREY if groups[place] is None else PALETTE[place if len(groups) <= len(PALETTE) else 0]
        style = {"marker": {"color": colour, "size": 4}}
        shape = {"type": "box", "orientation": "h", "y": [place], "width": 0.6, "line": {"width": 1.4}}
        traces.append(shape | style | {part: [box[part]] for part in _PARTS} | {"hoverinfo": "x"})
        far = {"x": box["far"]["value"].to_list(), "y": [place] * len(box["far"])}
        rows = {"customdata": box["far"]["row"].to_list(), "hovertemplate": "row %{customdata:,}: %{x}<extra></extra>"}
        traces.append({"type": "scatter", "mode": "markers"} | style | far | rows)
    axis = named_axis(groups, 16) | {"range": [len(groups) - 0.5, -0.5], "visible": len(groups) > 1}
    return chart(name, traces, max(110, 30 * len(groups) + 50), yaxis=axis, xaxis={"zeroline": False}, showlegend=False)
