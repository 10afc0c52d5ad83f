"""The blocks of a 2-D or 3-D view."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from assay.core.stored import Array
from assay.core.wording import count, percent
from assay.report.blocks import Block, Chart, Grid, Section, Text
from assay.report.charts import chart, drawn, label
from assay.report.points import by_colour
from assay.steps.select.pca import component_plots

_MOST_POINTS = 10_000
_MOST_FOR_SVG = 3_000


@dataclass(frozen=True)
class View:
    """`frame` holds the row's number, its coordinates, and perhaps a colour. Shares and loadings are the PCA's."""

    method: str
    source: str
    frame: pl.DataFrame
    dimensions: int
    inputs: list[str]
    shares: list[float]
    loadings: Array
    notes: list[str]
    output: str | None

    @property
    def title(self) -> str:
        return "PCA" if self.method == "pca" else "t-SNE"

    @property
    def summary(self) -> str:
        held = f", holding {percent(min(sum(self.shares), 1))} of the variance" * (self.method == "pca")
        return (
            f"{count(self.frame.height, 'row')} from {count(len(self.inputs), 'column')} to {self.dimensions}-D{held}."
        )


def brief_blocks(view: View) -> list[Block]:
    end = Grid(view.frame, most=10) if view.output is None else Text(f"the points to {view.output}", "good", "Wrote")
    return [Text(view.summary, lead=view.title), *(Text(note, "muted") for note in view.notes), _scatter(view), end]


def page_blocks(view: View) -> list[Block]:
    blocks: list[Block] = [*[Text(" ".join(view.notes), "muted")] * bool(view.notes), _scatter(view)]
    if view.method == "tsne":
        return [
            *blocks,
            Text("Near points are similar rows. Sizes of clusters and distances between them mean little."),
        ]
    plots = component_plots(view.inputs, view.loadings, view.shares)
    return [*blocks, Section("What the axes mean", [drawn(plot) for plot in plots], tiled=True)]


def _scatter(view: View) -> Chart:
    names, letters = view.frame.columns, "xyz"[: view.dimensions]
    points = pl.DataFrame(dict(zip(["row", *letters, "colour"], view.frame, strict=False)))
    if thinned := points.height > _MOST_POINTS:
        points = points[pl.int_range(_MOST_POINTS, eager=True) * points.height // _MOST_POINTS]
    kind = "scatter3d" if view.dimensions == 3 else "scattergl" if points.height > _MOST_FOR_SVG else "scatter"
    size = 3 if view.dimensions == 3 or points.height > _MOST_FOR_SVG else 6

    def trace(name: str, rows: pl.DataFrame, marker: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": kind,
            "mode": "markers",
            "name": name,
            **{letter: rows[letter].round_sig_figs(5).to_list() for letter in letters},
            "customdata": rows["row"].to_list(),
            "hovertemplate": "row %{customdata}",
            "marker": {"size": size, "opacity": 0.75, **marker},
        }

    shares = [f" ({percent(share)})" * (view.method == "pca") for share in view.shares]
    axes = {
        f"{letter}axis": {"title": {"text": label(name) + share}}
        for letter, name, share in zip(letters, names[1:], shares, strict=False)
    }
    layout: dict[str, Any] = (
        {"scene": axes | {"camera": {"eye": dict.fromkeys("xyz", 1.5)}}} if view.dimensions == 3 else axes
    )
    title = f"Coloured by {names[-1]}" if "colour" in points.columns else "Rows"
    title += f" ({_MOST_POINTS:,} evenly spaced rows)" * thinned
    return chart(title, [trace(*part) for part in by_colour(points)], 480, **layout)
