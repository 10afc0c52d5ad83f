"""Prepare's attributes: the list, one column's statistics and histogram, and all histograms at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from assay.api.attributes import Attributes
from assay.core.names import plain
from assay.core.wording import count, percent
from assay.explorer.desk import Desk
from assay.explorer.pages.prepare_step import StepDialog
from assay.explorer.parts.blocks import figure_of, show_blocks, show_chart
from assay.explorer.parts.layout import ARROW_KEYS, box, button, empty, heading, icon_button, message, select
from assay.explorer.parts.running import JobView
from assay.report.blocks import Block, Chart
from assay.report.columns import caption
from assay.steps import step_class

_ICONS = {"numeric": "tag", "binary": "toggle_on", "nominal": "label_outline", "ordinal": "stairs", "date": "event"}
_ICONS |= {"text": "notes", "id": "key", "other": "data_object"}
_MOST_LISTED, _A_PAGE = 200, 24
_HEIGHT, _AHEAD, _PAUSE = 410, 40, 1.0
_ONE, _OTHERS, _ALL = "attribute", "other attributes", "histograms"


def _colour(settings: dict[str, Any], attributes: Attributes) -> str | None:
    """The user's choice, which may be none, or else the usual one."""
    chosen = settings.get("colour", "")
    return chosen if chosen is None or attributes.can_colour(chosen) else attributes.usual_colour()


def _colour_box(settings: dict[str, Any], attributes: Attributes, changed: Callable[[], object]) -> None:
    def choose(name: str | None) -> None:
        settings["colour"] = name
        changed()

    labels = [column.name for column in attributes.table.schema if column.is_label]
    select("Colour by", labels, _colour(settings, attributes), choose, clearable=True).classes("colour")


def _legend(settings: dict[str, Any], attributes: Attributes, by: str | None) -> None:
    with box("line legend"):
        for name, colour in attributes.colours(by).items() if by else ():
            ui.label(name[:60]).style(f"--colour: {colour}")
    if settings.get("colour") not in (None, by):
        message(f"{settings['colour']} has too many classes to colour by, or is no longer there.")


class AttributeView:
    def __init__(self, desk: Desk, attributes: Attributes) -> None:
        self.desk, self.settings = desk, desk.settings("prepare")
        with box("attributes"):
            with box("attribute-list"):
                self.search = ui.input(placeholder="Find an attribute", on_change=self._list)
                self.search.props('clearable debounce=150 aria-label="Find an attribute"')
                self.listing = box("listing").on("keydown", js_handler=ARROW_KEYS)
            with box("attribute stack scrolling"):
                with box("line nowrap"):
                    with box("grow"):
                        self.title, self.kind = heading("").classes("title"), message("")
                    self.colours = box()
                    button("Step", self._add_step, "add").props('title="Add a step for this attribute"')
                    icon_button("delete_outline", "Remove this attribute", self._remove)
                desk.drop(_ONE)
                self.figures = box("stack tight")
                self.chart = box()
                self.job = JobView(desk, _ONE, self._draw)
        self.plot: ui.plotly | None = None
        self.show(attributes)

    def show(self, attributes: Attributes) -> None:
        self.attributes, names = attributes, attributes.table.schema.names
        if self.settings.get("column") not in names:
            self.settings["column"] = next(iter(names), None)
        with self.colours.clear():
            _colour_box(self.settings, attributes, lambda: self._select(self.settings["column"]))
        self._list()
        self._select(self.settings["column"])

    def _list(self) -> None:
        wanted, table = (self.search.value or "").casefold(), self.attributes.table
        columns = [column for column in table.schema if wanted in plain(column.name).casefold()]
        self.entries: dict[str, ui.element] = {}
        with self.listing.clear():
            for column in columns[:_MOST_LISTED]:
                with box("entry", "button").on("click", partial(self._select, column.name), []) as entry:
                    ui.icon(_ICONS[column.kind]).props["title"] = column.kind
                    ui.label(plain(column.name)).classes("grow name")
                    if column.role == "target":
                        ui.label("target").classes("tag")
                    if gaps := self.attributes.missing[column.name]:
                        ui.label(percent(gaps / table.height)).classes("muted").props["title"] = f"{gaps:,} missing"
                self.entries[column.name] = entry
            if len(columns) > _MOST_LISTED:
                message(f"Search to see the other {len(columns) - _MOST_LISTED:,}.")
        self._mark()

    def _mark(self) -> None:
        current = self.settings["column"] if self.settings["column"] in self.entries else next(iter(self.entries), None)
        for name, entry in self.entries.items():
            marks = {"aria-current": name == self.settings["column"], "tabindex": 0 if name == current else -1}
            if any(entry.props.get(key) != value for key, value in marks.items()):
                entry.props.update(marks)

    def _select(self, name: str | None) -> None:
        self.settings["column"], attributes, settings = name, self.attributes, dict(self.settings)
        self._mark()
        if name is None:
            self.job.reset()
            self.figures.clear()
            self.title.text, self.kind.text, self.chart.visible = "No attribute is left", "", False
            return

        def work() -> tuple[str, str | None, list[Block], Chart | None]:
            by = _colour(settings, attributes)
            return name, by, attributes.statistics(name), attributes.histogram(name, by, _HEIGHT)

        self.desk.drop(_OTHERS)
        self.job.run(work, "Counting")

    def _draw(self, found: tuple[str, str | None, list[Block], Chart | None]) -> None:
        name, by, statistics, chart = found
        column = self.attributes.table.schema[name]
        about = [column.kind, column.unit and f"in {column.unit}", column.role == "target" and "the target"]
        self.title.text, self.kind.text = plain(name), plain(" · ".join(word for word in about if word))
        self.title.props["title"] = plain(name)
        with self.figures.clear():
            show_blocks(statistics)
            _legend(self.settings, self.attributes, by)
        self.chart.visible = chart is not None
        if chart and self.plot is None:
            with self.chart:
                self.plot = show_chart(chart)
        elif chart and self.plot:  # Redrawing a plot is much quicker than making one.
            self.plot.style(f"height: {chart.height}px").update_figure(figure_of(chart))
        if self.plot:
            self.plot.props["aria-label"] = f"Histogram of {plain(name)}"
        ui.timer(_PAUSE, lambda: self._work_ahead(name, by), once=True)

    def _work_ahead(self, name: str, by: str | None) -> None:
        """The next columns are worked out while this one is looked at, once the browser has had time to draw it."""
        attributes, names = self.attributes, self.attributes.table.schema.names
        ahead = (names[names.index(name) :] + names)[:_AHEAD]
        self.desk.start(_OTHERS, lambda: attributes.histograms(ahead, by, _HEIGHT))

    def _add_step(self) -> None:
        StepDialog.adding(self.desk, self.settings["column"])

    def _remove(self) -> None:
        if name := self.settings["column"]:
            self.desk.edit(lambda bench: bench.with_step(step_class("remove")(columns=[name])))


class AllHistograms:
    def __init__(self, desk: Desk, attributes: Attributes, pick: Callable[[str], object]) -> None:
        self.settings, self.attributes, self.pick, self.page = desk.settings("prepare"), attributes, pick, 1
        names = attributes.table.schema.names
        desk.drop(_ALL)
        with box("pane stack scrolling"):
            with box("line"):
                message(f"{count(len(names), 'attribute')}, over all rows. Click a name for its statistics.").classes(
                    "grow"
                )
                if len(names) > _A_PAGE:
                    pages = ui.pagination(1, -(-len(names) // _A_PAGE), on_change=lambda event: self._run(event.value))
                    pages.props("max-pages=7")
                _colour_box(self.settings, attributes, lambda: self._run(self.page))
            self.job = JobView(desk, _ALL, self._draw)
        self._run(1)

    def _run(self, page: int | None) -> None:
        self.page, attributes, settings = page or 1, self.attributes, dict(self.settings)
        names = attributes.table.schema.names[(self.page - 1) * _A_PAGE :][:_A_PAGE]

        def work() -> tuple[str | None, dict[str, Chart | None]]:
            by = _colour(settings, attributes)
            return by, attributes.histograms(names, by, 150)

        self.job.run(work, "Counting")

    def _draw(self, found: tuple[str | None, dict[str, Chart | None]]) -> None:
        by, charts = found
        _legend(self.settings, self.attributes, by)
        with box("tiles histograms"):
            for name, chart in charts.items():
                with box():
                    with box("entry caption", "button").on("click", partial(self.pick, name), []):
                        ui.label(plain(name))
                    message(caption(self.attributes.profile(name), self.attributes.table.height))
                    if chart:
                        show_chart(chart).props["aria-label"] = f"Histogram of {plain(name)}"
                    elif self.attributes.all_differ(name):
                        empty("fingerprint", "Every value is different.")
