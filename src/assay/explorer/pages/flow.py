"""Flow: build, see and run a graph of operations, saved as the file that `assay run` takes."""

import shlex
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import groupby
from pathlib import Path

from nicegui import ui

from assay.core.errors import AssayError
from assay.core.wording import listing
from assay.explorer.desk import Desk
from assay.explorer.pages.flow_draft import Draft, Known, checked, ran
from assay.explorer.pages.flow_editor import Editor
from assay.explorer.pages.flow_result import show_node
from assay.explorer.parts.files import YAML, pick_file, save_file
from assay.explorer.parts.layout import box, button, code, dialog, empty, heading, icon_button, message
from assay.explorer.parts.running import JobView
from assay.flow import editing
from assay.flow.nodes import NODES
from assay.flow.picture import picture

_CHECKING, _RUNNING = "flow check", "flow"
_PAUSE = 0.3
"""Seconds between checks while the user types."""
_CHOSEN = """(event) => {
  const node = event.target.closest("[data-node]");
  if (node && (event.type === "click" || event.key === "Enter" || event.key === " ")) {
    event.preventDefault();
    emit(node.dataset.node, event.type !== "click");
  }
}"""


def build(desk: Desk) -> None:
    FlowPage(desk)


class FlowPage:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.draft = desk, Draft(desk.settings("flow", per_file=False))
        self.known: Known | None = None
        self.editor: Editor | None = None
        self.stale = True
        with box("strip line nowrap"):
            button("Add node", self.offer_nodes, "add")
            self.title = ui.label().classes("heading grow flow-title")
            button("New", partial(self.unless_unsaved, self.new), quiet=True)
            button(
                "Open a flow",
                partial(self.unless_unsaved, lambda: pick_file(self.open, YAML, "Open a flow")),
                quiet=True,
            )
            button("Save", self.save, quiet=True)
            button("Save as", self.save_as, quiet=True)
            icon_button("code", "Show the file and its command", self.show_text)
            button("Run", partial(self.run, []), "play_arrow", primary=True)
        with box("sidebar-page"):
            self.side = box("sidebar stack", "aside")
            with box("flow-main", "section"):
                # The picture escapes all of the user's text.
                self.canvas = ui.html("", sanitize=False).classes("flow-canvas")
                for event in ("click", "keydown"):
                    self.canvas.on(event, lambda event: self.select(*event.args), js_handler=_CHOSEN)
                with box("results stack"):
                    JobView(desk, _RUNNING, _show_run)
                    self.result = box("stack flow-result")
        desk.watch(_CHECKING, self.canvas, partial(self.learn, _CHECKING))
        desk.watch(_RUNNING, self.canvas, partial(self.learn, _RUNNING))
        ui.timer(_PAUSE, self.check)
        self.rebuild()

    @property
    def running(self) -> bool:
        return _RUNNING in self.desk.jobs and self.desk.jobs[_RUNNING].running

    def edited(self) -> None:
        self.stale = True
        if not self.running:
            self.desk.drop(_RUNNING)
        self.draw_title()

    def check(self) -> None:
        if self.stale:
            self.stale = False
            self.desk.start(_CHECKING, partial(checked, deepcopy(self.draft.document), self.draft.file), lasting=True)

    def learn(self, name: str) -> None:
        """Take in what a check or a run found."""
        job = self.desk.jobs.get(name)
        if job is None or (job.error and name == _RUNNING):
            self.stale = True
        elif job.error:
            with self.result.clear():
                message(job.error, "error")
        elif job.state == "done" and job.result.graph.entries != self.draft.nodes:
            self.stale = True
        elif job.state == "done":
            self.known = job.result
            if name == _RUNNING:
                self.desk.drop(_CHECKING)
                self.stale = False
                if (faulty := list(job.result.graph.problems)) and self.draft.selected not in faulty:
                    self.select(faulty[0])
            self.draw()

    def rebuild(self) -> None:
        with self.side.clear():
            self.editor = Editor(self.draft, self.edited, self.restructured) if self.draft.nodes else None
        self.side.visible = self.canvas.visible = bool(self.draft.nodes)
        self.draw()

    def restructured(self) -> None:
        self.edited()
        self.rebuild()
        self.check()

    def draw_title(self) -> None:
        self.title.text = (self.draft.path or "New flow") + " (not saved)" * self.draft.changed

    def draw(self) -> None:
        known, name = self.known, self.draft.selected
        self.draw_title()
        self.canvas.content = picture(known.graph, known.statuses, name) if known else ""
        with self.result.clear():
            if not self.draft.nodes:
                self.welcome()
            elif known and name in known.graph.entries:
                with box("line nowrap"):
                    heading(name).classes("grow title")
                    button("Run up to here", partial(self.run, [name]), "play_arrow", quiet=True)
                show_node(known, name)
        if known and self.editor:
            self.editor.know(known.columns.get(name, []))

    def welcome(self) -> None:
        def start() -> None:
            self.draft.start_from(self.desk.bench)
            self.restructured()

        empty("account_tree", "A flow repeats a whole analysis with one command, and reruns only what has changed.")
        with box("line flow-start"):
            if self.desk.is_open:
                button("Start from the open table and its recipe", start, primary=True)
            button("Add a source", partial(self.add, "source"))

    def select(self, name: str, by_keyboard: bool = False) -> None:
        self.draft.settings["selected"] = name
        self.rebuild()
        if by_keyboard:
            ui.run_javascript("setTimeout(() => document.querySelector('.flow [aria-pressed=true]')?.focus(), 50)")

    def offer_nodes(self) -> None:
        def chosen(node: str) -> None:
            window.close()
            self.add(node)

        with dialog("Add a node", 900) as window, box("flow-palette"):
            for family, members in groupby(NODES.items(), lambda item: item[1].family):
                with box():
                    heading(family)
                    for node, model in members:
                        with box("entry", "button").on("click", partial(chosen, node)) as entry:
                            entry.props["aria-label"] = node
                            ui.label(node).classes("lead")
                            ui.label((model.__doc__ or "").partition(". ")[0].rstrip(".")).classes("muted")

    def add(self, node: str) -> None:
        self.draft.settings["selected"] = editing.add(self.draft.document, node, self.draft.selected)
        self.restructured()

    def unless_unsaved(self, go_on: Callable[[], object]) -> None:
        def discard() -> None:
            window.close()
            go_on()

        if not self.draft.changed:
            go_on()
            return
        with dialog("This flow has changes that are not saved", 440) as window, box("line end"):
            button("Keep editing", window.close)
            button("Discard them", discard, primary=True)

    def new(self) -> None:
        self.draft.clear()
        self.known = None
        self.restructured()

    def open(self, path: str) -> None:
        try:
            self.draft.open(path)
        except AssayError as error:
            with dialog("This flow cannot be opened"):
                message(str(error), "error")
        else:
            self.known = None
            self.restructured()

    def save(self, then: Callable[[], object] | None = None) -> None:
        draft = self.draft
        if draft.path is None:
            self.save_as(then)
        elif not draft.changed:
            if draft.changed_outside:
                self.open(draft.path)
            if then and not draft.changed_outside:
                then()
        elif draft.changed_outside:
            self.save_as(then, f"{draft.path} was changed outside the Explorer. Replace it, or choose another name.")
        else:
            try:
                editing.save(text := draft.text_for(draft.file), draft.file)
            except AssayError as error:
                self.save_as(then, str(error))
                return
            draft.settings["text"] = text
            self.draw_title()
            if then:
                then()

    def save_as(self, then: Callable[[], object] | None = None, hint: str = "") -> None:
        def saved(path: Path) -> None:
            self.draft.open(str(path))
            self.restructured()
            if then:
                then()

        hint = hint or "Its results are kept in a folder beside it."
        copy = Draft(deepcopy(self.draft.settings))
        name = str(self.draft.file)
        save_file(self.desk, "Save the flow", name, lambda p: editing.save(copy.text_for(p), p), hint=hint, saved=saved)

    def run(self, only: list[str]) -> None:
        """What runs is always what is saved, so the command line gives the same."""

        def start() -> None:
            work = partial(ran, deepcopy(self.draft.document), self.draft.file, only)
            self.stale = False
            self.desk.start(_RUNNING, work, "Running the flow", lasting=True)

        if self.draft.nodes:
            self.save(start)

    def show_text(self) -> None:
        with dialog(str(self.draft.file), 720):
            code(self.draft.text_for(self.draft.file))
            code(shlex.join(["assay", "run", str(self.draft.file)]))


def _show_run(known: Known) -> None:
    if known.summary:
        message(known.summary, "good")
    else:
        message(f"The flow stopped at {listing(known.graph.problems)}.", "warning")
