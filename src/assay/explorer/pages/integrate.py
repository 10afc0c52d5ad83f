"""Merge sources, review the plan, and export. Every decision is an edit of the plan, which then runs again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui
from pydantic import BaseModel, Field

from assay.api.integrate import Merge, integrate
from assay.core.errors import AssayError
from assay.core.names import unique_name
from assay.explorer.desk import Desk
from assay.explorer.pages.integrate_review import Review
from assay.explorer.parts.analysis import Analysis
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.files import YAML, pick_file, save_file
from assay.explorer.parts.layout import box, button, icon_button, message
from assay.integration.plan import Plan
from assay.integration.review import with_suggestions
from assay.io import Data
from assay.io.destination import beside
from assay.report.integration import merge_summary

_NAME = "integrate"


class Options(BaseModel):
    key: list[str] = Field(
        [], description="The column that identifies a row. If empty, it is found.", examples=["id, or id=Cust #"]
    )


def build(desk: Desk) -> None:
    Integrate(desk)


class Integrate:
    """The plan is kept with the files and the key that it was made for, and holds only for those."""

    def __init__(self, desk: Desk) -> None:
        self.page = page = Analysis(desk, _NAME, "Merge files about the same things into one table.", of_table=False)
        self.desk, self.settings = desk, page.settings
        self.files: list[str] = self.settings.setdefault("files", [])
        if desk.is_open and not self.files:
            self.files.append(desk.bench.source)
        with page.side, box("stack tight"):
            self.listing = box("stack tight")
            with box("line"):
                button("Add a source", lambda: pick_file(self._add, title="Add a source"), "add", quiet=True)
        page.form(Options)
        with page.foot, box("line nowrap"):
            button("Use a plan", lambda: pick_file(self._load, YAML, "Use a saved plan"), "folder_open", quiet=True)
            button("Start over", self._forget, "restart_alt", quiet=True)
        page.action("Merge", "join_inner", self._work, self._show, idle='With two or more sources, press "Merge".')
        with page.main:
            self.review = Review(self.settings, self._decided)
        desk.watch(_NAME, self.review, self._follow)
        self._list()
        self._follow()

    @property
    def _basis(self) -> list[Any]:
        return [list(self.files), self.settings["options"].get("key", [])]

    @property
    def _plan(self) -> Plan | None:
        return Plan.of(self.settings["plan"]) if self.settings.get("basis") == self._basis else None

    def _keep(self, plan: Plan, basis: list[Any]) -> None:
        self.settings.update(plan=plan.spec(), basis=basis)

    def _sources(self) -> dict[str, Data]:
        """By name. The open file is taken as it was read, without its recipe."""
        named: dict[str, Data] = {}
        for file in self.files:
            is_open = self.desk.is_open and self.desk.bench.source == file and self.desk.bench.read_keywords()
            named[unique_name(beside(Path(file), "").name, named)] = self.desk.bench.loaded if is_open else file
        return named

    def _work(self, options: dict[str, Any]) -> Callable[[], Any]:
        sources, plan, basis = self._sources(), self._plan, self._basis

        def merge() -> tuple[Merge, dict[str, Data], list[Any]]:
            if len(sources) < 2:
                raise AssayError("Add at least two sources.")
            return integrate(sources, plan=plan, key=() if plan else options["key"]), sources, basis

        return merge

    def _decided(self, plan: Plan) -> None:
        self._keep(plan, self._basis)
        self.page.run()

    def _load(self, path: str) -> None:
        self.desk.start(_NAME, partial(Plan.of, path), then=self._decided, lasting=True)

    def _forget(self) -> None:
        self.settings.pop("basis", None)
        self._changed()

    def _follow(self) -> None:
        job, merge = self.desk.jobs.get(_NAME), None
        if job and job.state == "done":
            merge, _, basis = job.result
            self._keep(with_suggestions(merge.plan, merge.suggestions), basis)
        self.review.show(self._plan, merge)

    def _show(self, found: tuple[Merge, dict[str, Data], list[Any]]) -> None:
        merge, sources, _ = found

        def export() -> None:
            hint = "A folder beside it gets the plan, the conflicts, the source of each value and a report."
            write = partial(integrate, sources, plan=merge.plan)
            save_file(self.desk, "Export the merged table", "merged.csv", write, hint=hint)

        def save_plan() -> None:
            hint = "`assay integrate --plan` replays it on new files."
            save_file(self.desk, "Save the plan", "plan.yaml", merge.plan.save, hint=hint)

        figures, *lines = merge_summary(merge.account, merge.plan)
        show_blocks([figures])
        with box("line nowrap summary"):
            with box("grow"):
                show_blocks(lines)
            button("Save plan", save_plan, "save", quiet=True)
            self.page.report_button(merge.page)
            button("Export", export, "download", quiet=True)

    def _add(self, file: str) -> None:
        self.files.append(file)
        self._changed()

    def _move(self, place: int, to: int | None) -> None:
        file = self.files.pop(place)
        if to is not None:
            self.files.insert(to, file)
        self._changed()

    def _changed(self) -> None:
        self.desk.drop(_NAME)
        self._list()
        self._follow()

    def _list(self) -> None:
        with self.listing.clear():
            ui.label("Sources").classes("caption")
            for place, file in enumerate(self.files):
                with box("line nowrap source"):
                    ui.label(file).classes("grow file")
                    if place:
                        icon_button("arrow_upward", f"Move {file} up", partial(self._move, place, place - 1))
                    icon_button("close", f"Remove {file}", partial(self._move, place, None))
            message("The first says what a row is, and earlier ones win conflicts.")
