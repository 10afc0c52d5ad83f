"""Prepare: the attributes, the rows and the account, with the recipe beside them."""

from collections.abc import Callable

import polars as pl
from nicegui import ui

from assay.api.attributes import Attributes
from assay.api.cell_history import CellHistory
from assay.api.workbench import Workbench
from assay.core.names import ROW
from assay.core.wording import count
from assay.explorer.desk import Desk
from assay.explorer.pages.prepare_attributes import AllHistograms, AttributeView
from assay.explorer.pages.prepare_export import export_menu
from assay.explorer.pages.prepare_recipe import RecipePanel
from assay.explorer.pages.prepare_step import StepDialog
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.grid import DataGrid, Marks
from assay.explorer.parts.layout import box, empty
from assay.explorer.parts.running import JobView
from assay.report import account
from assay.report.blocks import Block, Grid, Section

_TABS = {"attributes": "Attributes", "histograms": "All histograms", "rows": "Rows", "account": "Account"}
_ACCOUNT, _CELL = "account", "cell"


def build(desk: Desk) -> None:
    _Prepare(desk)


class _Prepare:
    """Only the open tab exists. After an edit it is refreshed in place, so that it keeps its scroll and focus."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.settings = desk, desk.settings("prepare")
        self.attributes = Attributes(desk.bench.table)
        with box("prepare") as page:
            with box("work", "section"):
                with box("line nowrap tab-bar"):
                    with ui.tabs(value=self.settings.setdefault("tab", "attributes")).classes("grow") as tabs:
                        for name, title in _TABS.items():
                            ui.tab(name, title)
                    export_menu(desk)
                self.body = box("tab-body")
            RecipePanel(desk)
        tabs.on_value_change(lambda event: self._open(event.value))
        desk.watch("bench", page, self._edited)
        self._open(self.settings["tab"])
        self.tabs = tabs
        if "draft" in self.settings:
            StepDialog(desk)

    def _open(self, tab: str) -> None:
        self.settings["tab"] = tab
        with self.body.clear():
            self._refresh: Callable[[], object] = getattr(self, f"_{tab}")()

    def _edited(self) -> None:
        self.attributes = Attributes(self.desk.bench.table)
        self._refresh()

    def _attributes(self) -> Callable[[], object]:
        view = AttributeView(self.desk, self.attributes)
        return lambda: view.show(self.attributes)

    def _histograms(self) -> Callable[[], object]:
        def pick(name: str) -> None:
            self.settings["column"], self.tabs.value = name, "attributes"

        AllHistograms(self.desk, self.attributes, pick)
        return lambda: self._open("histograms")

    def _rows(self) -> Callable[[], object]:
        desk, state = self.desk, self.settings.setdefault("rows", {})

        def edit(position: int, column: str, text: str) -> None:
            row = desk.bench.table.frame[ROW][position]
            desk.edit(lambda bench: bench.with_cell(row, column, text or None), _CELL)

        def refresh() -> None:
            history = CellHistory(desk.bench)
            state["changed"] = only.value
            grid.show(desk.bench.table.frame, among=history.changed_rows if only.value else None, marks=_marks(history))

        desk.drop(_CELL)
        with box("pane stack tight"):
            grid = DataGrid(desk.bench.table.frame.clear(), filtering=True, edit=edit, state=state).classes("fill")
            with grid.tools:
                only = ui.switch("Changed rows only", value=state.get("changed", False), on_change=refresh)
            JobView(desk, _CELL)
        refresh()
        return refresh

    def _account(self) -> Callable[[], object]:
        def show(blocks: list[Block]) -> None:
            if any(isinstance(block, Section) and block.blocks for block in blocks):
                show_blocks(blocks)
            else:
                empty("task_alt", "No cell was changed, and no row was set aside.")

        def refresh() -> None:
            bench = self.desk.bench
            view.run(lambda: _account(bench), "Drawing up the account")

        with box("pane stack scrolling"):
            view = JobView(self.desk, _ACCOUNT, show)
        refresh()
        return refresh


def _marks(history: CellHistory) -> Marks:
    def marks(rows: pl.DataFrame) -> dict[tuple[int, str], tuple[str, str]]:
        return {cell: ("changed" if c.logged else "rewritten", c.story) for cell, c in history.of(rows).items()}

    return marks


def _account(bench: Workbench) -> list[Block]:
    outcome = bench.outcome()
    changes, rejects = outcome.changes, outcome.rejects
    return [
        Section("To check", account.notice_lines(outcome.notices, 15)),
        Section("Noted", account.noted_lines(outcome.findings)),
        Section(f"{count(changes.height, 'cell')} changed", [Grid(changes, most=10)] if changes.height else []),
        Section(f"{count(rejects.height, 'row')} set aside", [Grid(rejects, most=10)] if rejects.height else []),
        Section("What each step did", account.step_cards(outcome.fitted.steps)),
    ]
