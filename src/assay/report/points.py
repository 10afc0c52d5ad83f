"""Rows as points: a scatter plot and a scatter matrix. Of a large table they draw a sample, and say so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import polars as pl

from assay.core.chance import uniform
from assay.core.errors import UsageError
from assay.core.names import ROW, plain
from assay.core.schema import Column, Schema
from assay.core.wording import count, listing
from assay.engines.local import LocalTable
from assay.report.blocks import Block, Text
from assay.report.charts import GREY, PALETTE, chart, label, named_axis

MOST_POINTS = 5_000
MOST_IN_MATRIX = 8
_POINTS_IN_MATRIX = 12_000
_MOST_LABELS = 30
_FEW_WHOLE_NUMBERS = 15
_OTHER = "(other)"
Part = tuple[str, pl.DataFrame, dict[str, Any]]
"""A name for the legend, its points, and their marker."""


def drawable(schema: Schema) -> list[str]:
    """The columns that can be an axis: amounts first, then dates and labels, and the target last among its kind."""
    order = {"numeric": 0, "date": 1, "ordinal": 2, "nominal": 2, "binary": 2}
    columns = [column for column in schema if column.kind in order and column.dtype != pl.Null]
    return [column.name for column in sorted(columns, key=lambda c: (order[c.kind], c.role != "feature"))]


def _sampled(table: LocalTable, most: int, columns: Sequence[str]) -> tuple[pl.DataFrame, list[Block]]:
    """Some columns of up to `most` rows, and a note if those are not all."""
    rows = replace(table, notes=[]).sample(most, columns)  # The table's own notes are about fitting.
    note = Text(f"A random sample: {rows.height:,} of {table.height:,} rows.", "warning")
    return rows, [note] if rows.height < table.height else []


def scatter_blocks(table: LocalTable, x: str, y: str, colour: str | None = None) -> list[Block]:
    """One column against another. Labels and small counts are spread a little, so that equal rows can be seen."""
    complete = table.where(pl.all_horizontal(_known(table.schema[name]) for name in (x, y)))
    if not complete.height:
        return [Text(f"No row has a value in both {listing([x])} and {listing([y])}.", "warning")]
    rows, notes = _sampled(complete, MOST_POINTS, [x, y, *filter(None, [colour])])
    across, up = (_Scale.of(rows, table.schema[name], seed) for seed, name in enumerate((x, y)))
    named = list(dict.fromkeys([x, y, *filter(None, [colour])]))
    texts = [
        "<br>".join([f"row {row:,}", *(f"{label(n)}: {label(v, 60)}" for n, v in zip(named, values, strict=True))])
        for row, *values in rows[[ROW, *named]].iter_rows()
    ]
    points = _points(rows, colour, x=across.places, y=up.places, text=pl.Series(texts))
    traces = [
        _trace(part, "x", "y", 7 if rows.height <= 1_000 else 4) | {"text": part[1]["text"].to_list()}
        for part in by_colour(points)
    ]
    if left_out := table.height - complete.height:
        notes.append(Text(f"Not drawn: {count(left_out, 'row')} with a gap in one of the two columns.", "muted"))
    title = f"{y} against {x}" + (f", coloured by {colour}" if colour else "")
    hovering = [trace | {"hoverinfo": "text"} for trace in traces]
    return [*notes, chart(title, hovering, 480, xaxis=across.axis, yaxis=up.axis), *_spread_note([across, up])]


def matrix_blocks(table: LocalTable, columns: Sequence[str], colour: str | None = None) -> list[Block]:
    """A small scatter plot of every pair of columns."""
    if not 2 <= len(columns) <= MOST_IN_MATRIX:
        raise UsageError(f"a scatter matrix takes 2 to {MOST_IN_MATRIX} columns, not {len(columns)}.")
    pairs, side = list(combinations(range(len(columns)), 2)), len(columns) - 1
    most = min(MOST_POINTS, _POINTS_IN_MATRIX // len(pairs))
    rows, notes = _sampled(table, most, [*columns, *filter(None, [colour])])
    scales = [_Scale.of(rows, table.schema[name], seed, 12) for seed, name in enumerate(columns)]
    parts = by_colour(_points(rows, colour, **{str(place): scale.places for place, scale in enumerate(scales)}))
    traces: list[dict[str, Any]] = [
        _trace(part, str(left), str(below), 4)
        | {"xaxis": f"x{_suffix(left)}", "yaxis": f"y{_suffix(below - 1)}", "legendgroup": str(group)}
        | {"showlegend": not panel, "hovertemplate": "row %{customdata:,}<extra></extra>"}
        for panel, (left, below) in enumerate(pairs)
        for group, part in enumerate(parts)
    ]
    for trace in traces[len(parts) :]:
        trace["marker"]["showscale"] = False
    axes: dict[str, Any] = {}
    for place in range(side):
        low, high = place / side + 0.012, (place + 1) / side - 0.012
        axes[f"xaxis{_suffix(place)}"] = scales[place].axis | {"domain": [low, high], "anchor": f"y{_suffix(side - 1)}"}
        axes[f"yaxis{_suffix(place)}"] = scales[place + 1].axis | {"domain": [1 - high, 1 - low], "anchor": "x"}
    title = "Every pair of columns" + (f", coloured by {colour}" if colour else "")
    drawn = chart(title, traces, max(480, 115 * side), showlegend=len(parts) > 1, **axes)
    return [*notes, drawn, *_spread_note(scales)]


def by_colour(points: pl.DataFrame) -> list[Part]:
    """By the column `colour`: a scale for amounts; else a colour for each frequent value, and grey for the rest."""
    if "colour" not in points.columns:
        return [("", points, {"color": PALETTE[0]})]
    known, gaps = points.drop_nulls("colour"), points.filter(pl.col("colour").is_null())
    colours, most = known["colour"], len(PALETTE) - 1
    parts: list[Part]
    if colours.dtype.is_numeric() and colours.n_unique() > most:
        scale = {"colorscale": "Viridis", "colorbar": {"thickness": 10, "outlinewidth": 0}}
        parts = [("known", known, {"color": colours.cast(pl.Float64).to_list(), **scale})]
    else:
        groups = sorted(known.partition_by("colour", as_dict=True).items(), key=lambda group: -group[1].height)
        common = sorted(groups[:most], key=lambda group: group[0][0])
        parts = [(label(value), rows, {"color": PALETTE[at]}) for at, ((value,), rows) in enumerate(common)]
        if groups[most:]:
            parts.append((_OTHER, pl.concat(rows for _, rows in groups[most:]), {"color": GREY}))
    return parts + [(label(None), gaps, {"color": GREY, "symbol": "circle-open"})] * (gaps.height > 0)


@dataclass(frozen=True)
class _Scale:
    """Where each row lies along one column's axis."""

    name: str
    places: pl.Series
    axis: dict[str, Any]
    spread: bool = False

    @classmethod
    def of(cls, rows: pl.DataFrame, column: Column, seed: int, width: int = 24) -> "_Scale":
        values, axis = rows[column.name], {"title": {"text": label(column.name, width + 6)}, "zeroline": False}
        # Another seed than the sample's, whose rows all drew small numbers.
        nudges = rows.select(uniform(pl.col(ROW), -1 - seed) - 0.5).to_series()
        if column.dtype == pl.Time:
            moments = values.dt.to_string("2000-01-01 %T")
            return cls(column.name, moments, axis | {"type": "date", "tickformat": "%H:%M"})
        if column.dtype in (pl.Date, pl.Datetime):
            return cls(column.name, values.dt.to_string("iso"), axis | {"type": "date"})
        if column.kind == "numeric" and column.is_number:
            few = column.dtype.is_integer() and values.n_unique() <= _FEW_WHOLE_NUMBERS < rows.height / 2
            numbers = values.cast(pl.Float64)
            return cls(column.name, numbers + (0.5 * nudges).round(3) if few else numbers, axis, few)
        shown = commonest(values, column, _MOST_LABELS)
        known = pl.Series(shown, dtype=values.dtype)
        places = values.replace_strict(known, range(len(shown)), default=len(shown)).set(values.is_null(), None)
        names = [*shown, *[_OTHER] * bool((places == len(shown)).any())]
        return cls(column.name, places + (0.6 * nudges).round(3), axis | named_axis(names, width), True)


def commonest(values: pl.Series, column: Column, most: int) -> list[Any]:
    """The `most` frequent values of a column, in declared or else sorted order."""
    tally = values.drop_nulls().rename("value").value_counts().sort("count", "value", descending=[True, False])
    place = {level: number for number, level in enumerate(column.levels or ())}
    return sorted(tally["value"].head(most), key=lambda value: (place.get(value, len(place)), value))


def _known(column: Column) -> pl.Expr:
    return pl.col(column.name).is_finite() if column.dtype.is_float() else pl.col(column.name).is_not_null()


def _points(rows: pl.DataFrame, colour: str | None, **places: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"row": rows[ROW], **places, **({"colour": rows[colour]} if colour else {})})


def _trace(part: Part, x: str, y: str, size: int) -> dict[str, Any]:
    name, points, marker = part
    places = {"x": points[x].to_list(), "y": points[y].to_list(), "customdata": points["row"].to_list()}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "marker": {"size": size, "opacity": 0.7} | marker,
    } | places


def _suffix(place: int) -> str:
    """Plotly's axes are x, x2, x3, ..."""
    return str(place + 1) if place else ""


def _spread_note(scales: Sequence[_Scale]) -> list[Block]:
    names = listing(dict.fromkeys(plain(scale.name) for scale in scales if scale.spread), MOST_IN_MATRIX)
    return [Text(f"Points are spread a little along {names}, so that equal rows stay apart.", "muted")] * bool(names)
