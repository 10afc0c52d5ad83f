"""The dialog that adds or edits a step: a search of all steps, the step's form, and a preview."""

from __future__ import annotations

from functools import partial
from typing import Any

from nicegui import ui

from assay.api.catalogue import description, search_steps, summary
from assay.api.preview import preview
from assay.api.workbench import Workbench
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.step import Step
from assay.explorer.desk import Desk
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.forms import Form
from assay.explorer.parts.layout import ARROW_KEYS, box, button, dialog, empty, heading, message
from assay.explorer.parts.running import JobView
from assay.steps import step_class

_PREVIEW, _SAVING = "preview", "step"
_PAUSE = 0.3


class StepDialog:
    """Works on `draft` in the page's settings, so that a half-filled form survives a reload."""

    @classmethod
    def adding(cls, desk: Desk, column: str | None = None) -> StepDialog:
        desk.settings("prepare")["draft"] = {"column": column and plain(column)}
        return cls(desk)

    @classmethod
    def editing(cls, desk: Desk, place: int) -> StepDialog:
        spec = desk.bench.recipe.steps[place].spec()
        desk.settings("prepare")["draft"] = {"place": place, "was": spec, "step": spec["step"], "values": dict(spec)}
        return cls(desk)

    def __init__(self, desk: Desk) -> None:
        self.desk, settings = desk, desk.settings("prepare")
        self.draft: dict[str, Any] = settings["draft"]
        self.place: int | None = self.draft.get("place")
        self._pause: ui.timer | None = None
        desk.drop(_PREVIEW)
        desk.drop(_SAVING)
        with dialog("Add a step" if self.place is None else f"Edit step {self.place + 1}", 1120) as self.window:
            self.body = box("step-dialog")
        self.window.props("no-backdrop-dismiss").on_value_change(lambda: settings.pop("draft", None))
        self._form() if "step" in self.draft else self._catalogue()

    def _catalogue(self) -> None:
        def fill() -> None:
            found, family = search_steps(search.value or ""), None
            with listing.clear():
                for step in found:
                    if not search.value and family != step.family:
                        heading((family := step.family).capitalize())
                    with box("entry", "button").on("click", partial(self._choose, step), []):
                        ui.label(step.step).classes("step-name")
                        ui.label(summary(step).replace("`", "")).classes("grow muted")
                if not found:
                    empty("search_off", "No step has these words in its name or description.")

        def first() -> None:
            if found := search_steps(search.value or ""):
                self._choose(found[0])

        with self.body.clear(), box("stack grow").on("keydown", js_handler=ARROW_KEYS):
            search = ui.input(placeholder="Search, such as: fill gaps, bins, normalise", on_change=fill)
            search.props('autofocus aria-label="Search steps"').on("keydown.enter", first)
            listing = box("listing")
        fill()

    def _choose(self, step: type[Step]) -> None:
        column = self.draft.get("column")
        self.draft.update(step=step.step, values={"columns": [column]} if column and step.takes_columns else {})
        self._form()

    def _back(self) -> None:
        del self.draft["step"]
        self._catalogue()

    def _form(self) -> None:
        step, bench, values = step_class(self.draft["step"]), self.desk.bench, self.draft["values"]
        skip = ["enabled", *([] if step.takes_columns or "columns" in values else ["columns"])]
        names = bench.names_before(self.place)
        self.desk.drop(_PREVIEW)
        with self.body.clear():
            with box("settings stack"):
                with box("stack scrolling grow"):
                    with box():
                        heading(step.step)
                        message(" ".join(description(step).replace("`", "").split()))
                    self.form = Form(
                        step, values, names, skip=skip, last=["reason"], change=self._changed, submit=self._save
                    )
                    self.form.focus()
                JobView(self.desk, _SAVING, failed=self.form.blame)
                with box("line"):
                    if self.place is None:
                        button("All steps", self._back, "arrow_back", quiet=True)
                    box("grow")
                    button("Add to recipe" if self.place is None else "Save step", self._save, primary=True)
            with box("preview stack scrolling"):
                heading("Preview")
                self.preview = JobView(self.desk, _PREVIEW, show_blocks, idle=self._waiting)
        self._preview()

    def _waiting(self) -> None:
        try:
            self.form.parsed()
        except AssayError as error:
            empty("edit_note", f"The preview waits for the form: {str(error).removeprefix(self.draft['step'] + ': ')}")

    def _changed(self) -> None:
        if self._pause and not self._pause.is_deleted:
            self._pause.cancel()
        self.desk.drop(_SAVING)
        with self.body:
            self._pause = ui.timer(_PAUSE, self._preview, once=True)

    def _preview(self) -> None:
        bench, place = self.desk.bench, self.place
        try:
            step = self.form.parsed()
        except AssayError:
            self.preview.reset()
        else:
            self.preview.run(lambda: preview(bench.before(place), step), "Trying the step")

    def _save(self) -> None:
        form, place, was = self.form, self.place, self.draft.get("was", {})

        def change(bench: Workbench) -> Workbench:
            if place is not None and [step.spec() for step in bench.recipe.steps[place : place + 1]] != [was]:
                raise AssayError("the recipe has changed in another tab. Close this, and edit the step again.")
            step = form.parsed()
            return bench.with_step(
                step if was.get("enabled", True) else step.model_copy(update={"enabled": False}), place
            )

        self.desk.edit(change, _SAVING, then=self._done)

    def _done(self) -> None:
        self.desk.settings("prepare").pop("draft", None)
        if not self.window.is_deleted:
            self.window.close()
