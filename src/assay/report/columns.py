"""Columns as tables and charts."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from assay.core.names import plain
from assay.core.plots import Bars, Heat, Histogram
from assay.core.table import Table
from assay.core.wording import count, percent, show
from assay.profiling.columns import ColumnProfile, Distribution, Numbers, distribution
from assay.profiling.table import Correlations, gap_map
from assay.report.blocks import Block, Chart, Grid, Section, Text
from assay.report.charts import PALETTE, chart, drawn, label

MOST_CARDS = 90
_MOST_IN_HEAT = 30


def column_table(profiles: Sequence[ColumnProfile]) -> pl.DataFrame:
    """One row a column, with its figures as numbers."""
    statistics = ("mean", "std", "min", "q1", "median", "q3", "max", "outliers")
    words = dict.fromkeys(("column", "kind", "role", "unit"), pl.String())
    types = {**words, "missing": pl.Int64(), "distinct": pl.Int64(), **dict.fromkeys(statistics, pl.Float64())}

    def row(p: ColumnProfile) -> tuple[Any, ...]:
        figures = (getattr(p.numbers, name, None) for name in statistics)
        return (p.column.name, p.column.kind, p.column.role, p.column.unit, p.missing, p.distinct, *figures)

    return pl.DataFrame(list(map(row, profiles)), types, orient="row").cast({"outliers": pl.Int64})


def overview(profiles: Sequence[ColumnProfile], most: int) -> Grid:
    """One row a column, with its values in words."""
    frame = column_table(profiles).select("column", "kind", "missing", "distinct", "outliers")
    return Grid(frame.with_columns(values=pl.Series(map(in_words, profiles), dtype=pl.String)), most=most)


def in_words(profile: ColumnProfile) -> str:
    if (n := profile.numbers) and profile.column.kind == "numeric":
        span = f"{show(n.min)} to {show(n.max)}" + (f" {profile.column.unit}" if profile.column.unit else "")
        return f"{span}; median {show(n.median)}, mean {show(n.mean)}, std {show(n.std)}"
    if profile.span:
        return f"{profile.span[0]} to {profile.span[1]}"
    shown = [show(value, 24) + (f" {rows:,}" if rows > 1 else "") for value, rows in profile.commonest[:3]]
    return ", ".join(shown) + (", …" if profile.distinct > len(shown) > 0 else "")


def caption(profile: ColumnProfile, rows: int) -> str:
    gaps = f"{profile.missing:,} missing ({percent(profile.missing / rows)})" if profile.missing else "no gaps"
    kind = profile.column.kind + (", the target" if profile.column.role == "target" else "")
    return f"{kind} · {profile.distinct:,} distinct · {gaps}"


def column_chart(
    table: Table,
    profile: ColumnProfile,
    by: str | None = None,
    title: str = "",
    colour: str = PALETTE[0],
    height: int = 190,
) -> Chart:
    """A histogram under its box plot, or the commonest values; coloured by the classes of the column `by`."""
    found = distribution(table, profile, by)
    series = {_class_name(value, by): counts for value, counts in found.counts.items()}
    layout: dict[str, Any] = {"showlegend": by is not None, "colorway": PALETTE if by else [colour]}
    if found.edges is None:
        return drawn(Bars(title, found.values or [], series), height, **layout)
    if profile.numbers is None:
        return chart(title, _dated(found, series), height, barmode="stack", bargap=0.06, **layout)
    bars = drawn(Histogram(title, found.edges, series)).figure["data"]
    axes = {"yaxis": {"domain": [0, 0.82]}, "yaxis2": {"domain": [0.86, 1], "visible": False}}
    return chart(title, [*bars, *_box(profile.numbers, colour)], height, barmode="stack", **axes, **layout)


def _class_name(value: Any, by: str | None) -> str:
    return "rows" if by is None else "(missing)" if value is None else str(value)


def _dated(found: Distribution, series: dict[str, list[int]]) -> list[dict[str, Any]]:
    starts = [str(edge)[:19] for edge in (found.edges or [])[:-1]]
    return [{"type": "bar", "x": starts, "y": counts, "name": label(name)} for name, counts in series.items()]


def _box(n: Numbers, colour: str) -> list[dict[str, Any]]:
    low, high = n.whiskers
    shared = {"yaxis": "y2", "showlegend": False, "marker": {"color": colour, "size": 4}, "hoverinfo": "x"}
    parts = {"q1": [n.q1], "median": [n.median], "q3": [n.q3], "lowerfence": [low], "upperfence": [high]}
    ends = [end for end in (n.min, n.max) if not low <= end <= high]
    return [
        {"type": "box", "orientation": "h", "y": [0], "line": {"width": 1.2}, **parts, **shared},
        {"type": "scatter", "mode": "markers", "x": ends, "y": [0] * len(ends), **shared},
    ]


def column_cards(table: Table, profiles: Sequence[ColumnProfile]) -> list[Block]:
    """A card for each column, coloured by class if the target has a few."""
    target = next((p for p in profiles if p.column.role == "target"), None)
    by = target.column.name if target and target.column.is_label and target.distinct <= len(PALETTE) else None

    def card(profile: ColumnProfile) -> Section:
        charts = [column_chart(table, profile, by)] if profile.distinct and profile.column.kind != "other" else []
        return Section(profile.column.name, [Text(caption(profile, table.height), "muted"), *charts])

    return [Section("", list(map(card, profiles[:MOST_CARDS])), tiled=True), *more_than(len(profiles), MOST_CARDS)]


def more_than(total: int, shown: int) -> list[Block]:
    return [Text(f"Charts show the first {shown} of {count(total, 'column')}.", "muted")] if total > shown else []


def gap_blocks(table: Table) -> list[Block]:
    """The missing-value map."""
    found = gap_map(table)
    if not found.names:
        return []
    plot = Heat("", found.names, [f"from row {band:,}" for band in found.bands], found.shares, signed=False)
    places = list(range(0, len(found.bands), max(1, len(found.bands) // 8)))
    axis = {
        "tickvals": places,
        "ticktext": [f"{found.bands[p]:,}" for p in places],
        "showgrid": False,
        "zeroline": False,
    }
    lead = "The share of missing values in each band of rows, from the first row to the last."
    if found.rows < table.height:
        lead += f" It is of a random sample: {found.rows:,} of {table.height:,} rows."
    return [Text(lead, "muted"), drawn(plot, 22 * len(found.names) + 70, xaxis=axis)]


def gap_counts(table: Table) -> list[Block]:
    """How many values each column lacks, of all rows."""
    gaps = sorted(table.missing(table.schema.names).items(), key=lambda entry: -entry[1])
    if not (rows := [(plain(name), missing, 100 * missing / table.height) for name, missing in gaps if missing]):
        return [Text("No value is missing.", "good")]
    counts = pl.DataFrame(rows, ["column", "missing", "percent"], orient="row")
    return [Grid(counts.with_columns(pl.col("percent").round_sig_figs(4)), "Columns with gaps", 200)]


def strongest_pairs(found: Correlations) -> list[Block]:
    if not (pairs := [(plain(one), plain(other), round(r, 3)) for one, other, r in found.strongest(0)]):
        return [Text("Correlations need two columns of numbers that vary.", "warning")]
    return [Grid(pl.DataFrame(pairs[:10], ["column", "with", "r"], orient="row"), "The strongest pairs")]


def correlation_blocks(found: Correlations) -> list[Block]:
    """The correlation matrix; of many columns, those with the strongest correlations."""
    if len(found.names) < 2:
        return []
    strongest = [name for pair in found.strongest(0) for name in pair[:2]]
    chosen = set(list(dict.fromkeys([found.names[0], *strongest]))[:_MOST_IN_HEAT])
    places = [place for place, name in enumerate(found.names) if name in chosen]
    names = [found.names[place] for place in places]
    matrix = [[found.matrix[i][j] for j in places] for i in places]
    some = f" These are the {len(names)} most correlated of {len(found.names)} columns." * (names != found.names)
    lead = Text(f"Pearson's r, over the rows in which both columns have a value.{some}", "muted")
    return [lead, drawn(Heat("", names, names, matrix))]
