"""Charts of the prepared table. Each is drawn as soon as it is chosen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import polars as pl
from nicegui import ui

from assay.api.project import project
from assay.core.names import ROW, with_row_numbers
from assay.explorer.desk import Desk
from assay.explorer.parts.blocks import show_blocks, show_chart
from assay.explorer.parts.grid import DataGrid
from assay.explorer.parts.layout import box, heading, message, select
from assay.explorer.parts.rows import RowsPanel
from assay.explorer.parts.running import JobView
from assay.profiling.table import correlations
from assay.report.blocks import Block, Chart, Grid, Section, Text
from assay.report.boxes import box_blocks
from assay.report.columns import correlation_blocks, gap_blocks, gap_counts, strongest_pairs
from assay.report.points import drawable, matrix_blocks, scatter_blocks

Work = Callable[[], Sequence[Block]]
_NAME = "visualize"
_FIRST_IN_MATRIX = 4
_PERPLEXITIES = (5, 15, 30, 50, 100)


def build(desk: Desk) -> None:
    Visualize(desk)


class Visualize:
    """Each view is a method that makes its controls, and gives the work that draws it."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.table, self.settings = desk, desk.bench.table, desk.settings(_NAME)
        schema = self.table.schema
        self.axes = drawable(schema)
        self.numbers = [name for name in self.axes if schema[name].kind == "numeric" and schema[name].is_number]
        self.labels = [name for name in self.axes if schema[name].is_label]
        self.target = schema.target and schema.target.name
        self.views: dict[str, Callable[[], Callable[[], Work]]] = {
            "Scatter plot": self._scatter,
            "Scatter matrix": self._matrix,
            "Box plots": self._boxes,
            "Correlations": lambda: lambda: self._correlations,
            "Missing values": lambda: lambda: self._gaps,
            "PCA": partial(self._projection, "pca"),
            "t-SNE": partial(self._projection, "tsne"),
        }
        with box("outcome grow"):
            with ui.tabs() as self.tabs:
                for title in self.views:
                    ui.tab(title)
            self.tabs.set_value(self.view)
            self.tabs.on_value_change(lambda event: self._turn(event.value))
            self.controls = box("line controls")
            with box("results stack", "section"):
                JobView(desk, _NAME, self._show)
            self.rows = RowsPanel(desk, _NAME)
        self._draw_controls()
        if _NAME not in desk.jobs:
            self._run()

    @property
    def view(self) -> str:
        return self.settings["view"] if self.settings.get("view") in self.views else next(iter(self.views))

    def _turn(self, view: Any) -> None:
        self.settings["view"] = view
        self._draw_controls()
        self._run()

    def _draw_controls(self) -> None:
        with self.controls.clear():
            self._work = self.views[self.view]()

    def _run(self) -> None:
        self.desk.start(_NAME, self._work(), "Drawing")

    def _choice(self, label: str, offered: Sequence[Any], default: Any, *, optional: bool = False) -> ui.select:
        """A control whose value is kept under its label. A list as `default` allows several."""

        def change(value: Any) -> None:
            self.settings[label] = value
            self._run()

        held = self.settings.get(label, default)
        if many := isinstance(default, list):
            held = [name for name in held if name in offered] or default
        elif held not in offered and not (optional and held is None):
            held = default
        made = select(label, offered, held, change, multiple=many, clearable=optional)
        return made.classes("grow" if many else "")

    def _colour(self) -> ui.select:
        return self._choice("Colour", [*self.labels, *self.numbers], self.target, optional=True)

    def _scatter(self) -> Callable[[], Work]:
        if not self.axes:
            return lambda: lambda: [Text("No column holds numbers, dates or classes.", "warning")]
        x, y = self._choice("Across", self.axes, self.axes[0]), self._choice("Up", self.axes, self.axes[:2][-1])
        colour = self._colour()
        return lambda: partial(scatter_blocks, self.table, x.value, y.value, colour.value)

    def _matrix(self) -> Callable[[], Work]:
        columns, colour = self._choice("Columns", self.axes, self.axes[:_FIRST_IN_MATRIX]), self._colour()
        return lambda: partial(matrix_blocks, self.table, columns.value, colour.value)

    def _boxes(self) -> Callable[[], Work]:
        columns = self._choice("Only these columns", self.numbers, [])
        by = self._choice("A box for each", self.labels, self.target, optional=True)
        return lambda: partial(box_blocks, self.table, columns.value or self.numbers, by.value)

    def _correlations(self) -> list[Block]:
        found = correlations(self.table)
        return [*correlation_blocks(found), *strongest_pairs(found)]

    def _gaps(self) -> list[Block]:
        return [*gap_blocks(self.table), *gap_counts(self.table)]

    def _projection(self, method: Literal["pca", "tsne"]) -> Callable[[], Work]:
        columns, colour = self._choice("Columns to use", [*self.numbers, *self.labels], []), self._colour()
        controls = {"columns": columns, "colour": colour, "dimensions": self._choice("Dimensions", (2, 3), 2)}
        if method == "tsne":
            controls["perplexity"] = self._choice("Perplexity", _PERPLEXITIES, 30)
        table = self.desk.bench.prepared

        def work() -> Work:
            options = {name: control.value for name, control in controls.items()}
            return lambda: project(table, method=method, **options).page().blocks

        return work

    def _show(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            if isinstance(block, Chart):
                show_chart(block, click=self._pick_point, tools=True)
            elif isinstance(block, Section) and self.view == "Box plots":
                with box("tiles"):
                    self._show(block.blocks)
            elif isinstance(block, Grid) and self.view == "Correlations":
                with box("line"):
                    heading(block.caption)
                    message("Click a pair to see its scatter plot.")
                DataGrid(block.frame, pick=partial(self._pick_pair, block.frame))
            else:
                show_blocks([block])

    def _pick_point(self, point: dict[str, Any]) -> None:
        if isinstance(row := point.get("customdata"), int):
            frame = self.table.frame
            self.rows.open("the point that you clicked", lambda: with_row_numbers(frame.filter(pl.col(ROW) == row)))

    def _pick_pair(self, pairs: pl.DataFrame, place: int, _: str) -> None:
        self.settings["Across"], self.settings["Up"] = map(self.table.schema.find, pairs.row(place)[:2])
        self.tabs.value = next(iter(self.views))
