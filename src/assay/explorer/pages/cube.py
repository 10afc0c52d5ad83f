"""A pivot table. A click on a member drills into it, and a click on a number gives its rows."""

from functools import partial
from typing import Any, NamedTuple

import polars as pl
from nicegui import ui

from assay.api.cube import Cube
from assay.core.names import HIDDEN, guard
from assay.evaluation.labels import label_text
from assay.explorer.desk import Desk
from assay.explorer.parts.analysis import Analysis
from assay.explorer.parts.grid import DataGrid
from assay.explorer.parts.layout import box, button, message, select
from assay.explorer.parts.rows import export_button
from assay.explorer.parts.running import JobView
from assay.io import Loaded
from assay.olap.layout import Layout

_FACTS, _PLACE = "cube facts", f"{HIDDEN}place"
Stop = dict[str, Any]
"""One view on the way down: `by`, `pivot`, and the `members` that it is narrowed to, as text."""


class Offer(NamedTuple):
    cube: Cube
    dimensions: list[str]
    measures: list[str]
    start: Cube


def build(desk: Desk) -> None:
    if _FACTS not in desk.jobs:
        desk.start(_FACTS, partial(_offer, desk.bench.prepared), "Looking for dimensions")
    JobView(desk, _FACTS, partial(CubePage, desk)).classes("cube-facts")


def _offer(table: Loaded) -> Offer:
    cube = Cube(table)
    return Offer(cube, cube.offered_dimensions, cube.offered_measures, cube.overview())


def _stop(view: Cube, members: dict[str, Any]) -> Stop:
    pivot = view.query.pivot and str(view.query.pivot)
    return {"by": [name for name in view.dimensions if name != pivot], "pivot": pivot, "members": members}


def _texts(members: dict[str, Any]) -> dict[str, str | None]:
    return {name: None if member is None else label_text(member) for name, member in members.items()}


def _in_words(members: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {label_text(member)}" for name, member in members.items()) or "All rows"


def _narrowed(cube: Cube, members: dict[str, Any]) -> Cube:
    return cube.dice({name: [member] for name, member in members.items()})


class CubePage:
    def __init__(self, desk: Desk, offer: Offer) -> None:
        self.page = Analysis(desk, "cube", "Measures by dimension. Every total is worked out from the rows.")
        self.desk, self.offer, self.settings = desk, offer, self.page.settings
        with self.page.side:
            self.controls = box("stack")
        with self.page.main.classes("pivot"):
            self.crumbs = box("line crumbs", "nav").props('aria-label="Drilled into"')
            self._draw_controls()
            JobView(desk, "cube", self._show, failed=self._blame)
        if "cube" not in desk.jobs:
            self._run()

    @property
    def trail(self) -> list[Stop]:
        """Until the user chooses, the view follows the table and its target."""
        trail: list[Stop] = self.settings.get("trail") or [_stop(self.offer.start, {})]
        return trail

    def _go(self, trail: list[Stop]) -> None:
        self.settings["trail"] = trail
        self._draw_controls()
        self._run()

    def _set(self, name: str, value: Any) -> None:
        if name in ("by", "pivot"):
            self.settings["trail"] = [*self.trail[:-1], self.trail[-1] | {name: value}]
        else:
            self.settings[name] = value
        self._run()

    def _reset(self) -> None:
        self.settings.clear()
        self._go([])

    def _run(self) -> None:
        stop, cube, settings = self.trail[-1], self.offer.cube, dict(self.settings)

        def work() -> tuple[Cube, Layout]:
            view = _narrowed(cube, stop["members"]).by(*stop["by"]).pivot(stop["pivot"])
            view = view.measure(*settings.get("measures", [])).where(*filter(None, [settings.get("where")]))
            view = view.totals(settings.get("totals", True))
            return view, view.layout

        self._blame("")
        self.desk.start("cube", work)

    def _blame(self, error: str) -> bool:
        """Mark the field of an expression that an error starts with. The message takes the place of the table."""
        for field in self.typed:
            texts = field.value if isinstance(field.value, list) else [(field.value or "").strip()]
            field.props["error"] = any(text and error.startswith(f"{text}:") for text in texts)
        return False

    def _draw_controls(self) -> None:
        stop, measures = self.trail[-1], self.settings.get("measures") or ["count(*)"]
        dimensions = list(dict.fromkeys([*self.offer.dimensions, *stop["by"], *filter(None, [stop["pivot"]])]))
        with self.controls.clear():
            select("Down the side", dimensions, stop["by"], partial(self._set, "by"), multiple=True)
            select("Across the top", dimensions, stop["pivot"], partial(self._set, "pivot"), clearable=True)
            with box("field"):
                offered = list(dict.fromkeys([*self.offer.measures, *measures]))
                measure = ui.select(
                    offered, label="Measures", value=measures, multiple=True, new_value_mode="add-unique"
                )
                measure.props("use-chips").on_value_change(lambda event: self._set("measures", event.value))
                ui.label("Choose, or type any SQL aggregate and press Enter.").classes("hint")
            with box("field"):
                where = ui.input("Only rows where", value=self.settings.get("where", "")).props("clearable")
                where.on("keydown.enter", lambda: self._set("where", where.value.strip()))
                where.on("clear", lambda: self._set("where", ""))
                ui.label("Such as  age > 30 AND city = 'Oslo', then Enter.").classes("hint")
            totals = ui.switch("Totals", value=self.settings.get("totals", True))
            totals.on_value_change(lambda event: self._set("totals", event.value))
            with box("line"):
                button("Start over", self._reset, "restart_alt", quiet=True)
            if not self.offer.dimensions:
                message("No column has classes or dates to group by. Discretize one on the Prepare page.", "warning")
        self.typed: tuple[ui.select, ui.input] = (measure, where)
        with self.crumbs.clear():
            for place, (before, here) in enumerate(zip([None, *self.trail], self.trail, strict=False)):
                new = {n: m for n, m in here["members"].items() if not before or n not in before["members"]}
                if place:
                    ui.icon("chevron_right")
                if place == len(self.trail) - 1:
                    ui.label(_in_words(new or here["members"])).classes("heading")
                else:
                    button(_in_words(new or here["members"]), partial(self._back, place), quiet=True)

    def _back(self, place: int) -> None:
        self._go(self.trail[: place + 1])

    def _show(self, found: tuple[Cube, Layout]) -> None:
        view, layout = found
        frame, labels = guard(layout.frame).with_row_index(_PLACE), len(layout.side)
        names = frame.columns[1:]

        def pick(row: int, name: str) -> None:
            members, trail = layout.members(row, column := names.index(name)), self.trail
            narrower = trail[-1]["members"] | _texts(members)
            if column < labels and members:
                self.desk.start(
                    "cube", partial(view.drill_into, members), then=lambda v: self._go([*trail, _stop(v, narrower)])
                )
            else:
                self.page.rows.open(_in_words(narrower), lambda: _narrowed(view, members).rows)

        def marks(rows: pl.DataFrame) -> dict[tuple[int, str], tuple[str, str]]:
            found: dict[tuple[int, str], tuple[str, str]] = {}
            for line, depth in enumerate(layout.depths.gather(rows[_PLACE])):
                total = "total" if depth < labels else ""
                found |= {(line, name): (total, "") for name in names if total}
                found |= {(line, name): (f"member {total}", "Drill into it") for name in names[:depth]}
            return found

        with box("line"):
            measures = ", ".join(text for _, text in view.query.measures) or "count(*)"
            ui.label(measures + " by " * bool(view.dimensions) + ", ".join(view.dimensions)).classes("caption")
            message("Click a name to drill into it, or a number to see its rows.").classes("grow")
            export_button(self.desk, layout.frame, "cube.csv")
        DataGrid(frame, size=100, pick=pick, marks=marks)
