"""The frame of a page that runs one analysis: options at the side, then the result, then the rows behind it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, Literal

from nicegui import ui
from pydantic import BaseModel, Field

from assay.api.result import write_report
from assay.api.workbench import Workbench
from assay.core.errors import AssayError
from assay.core.kinds import likely_target
from assay.core.wording import show
from assay.evaluation.labels import label_text
from assay.explorer.desk import Desk
from assay.explorer.parts.files import save_file
from assay.explorer.parts.forms import Form
from assay.explorer.parts.layout import box, button, empty, heading, message
from assay.explorer.parts.rows import RowsPanel
from assay.explorer.parts.running import JobView
from assay.report.blocks import Block, Page, Text

Costs = Annotated[
    list[str],
    Field(title="Costs of errors", description="As true:predicted=cost. Others cost 1.", examples=["yes:no=5"]),
]


class Analysis:
    """`side` takes the options and `main` the result, which is the job of the page's name."""

    def __init__(self, desk: Desk, name: str, about: str, *, of_table: bool = True) -> None:
        """Unless it is `of_table`, its options and its result stay when the table changes."""
        self.desk, self.name, self._of_table = desk, name, of_table
        self.settings = desk.settings(name, per_file=of_table)
        self._form: Form | None = None
        with box("sidebar-page analysis"):
            with box("options", "aside"):
                with box("sidebar stack") as self.side, box("stack tight"):
                    heading(name.capitalize()).classes("title")
                    message(about)
                self.foot = box("foot stack tight")
            with box("outcome grow"):
                self.main = box("results stack", "section")
                self.rows = RowsPanel(desk, name)

    def form(
        self,
        model: type[BaseModel],
        *,
        choices: Mapping[str, Sequence[Any]] | None = None,
        unused: Callable[[dict[str, Any]], Collection[str]] = lambda _: (),
    ) -> None:
        """The page's options. `unused` names those that mean nothing beside the others: they are hidden and not run."""

        def follow() -> None:
            for name, control in form.controls.items():
                control.parent_slot.parent.visible = name not in unused(form.values)  # type: ignore[union-attr]

        values = self.settings.setdefault("options", {})
        for name, offered in (choices or {}).items():
            if isinstance(values.get(name), str) and values[name] not in offered:
                del values[name]
        columns = self.desk.bench.table.schema.names if self.desk.is_open else []
        with self.side:
            form = Form(model, values, columns, choices=choices, change=follow, submit=lambda: self.run())
        self._form, self._unused = form, unused
        follow()

    def action(
        self,
        text: str,
        icon: str,
        work: Callable[[dict[str, Any]], Callable[[], Any]],
        draw: Callable[[Any], object],
        *,
        target: Literal["classes", "any"] | None = None,
        idle: str = "",
    ) -> None:
        """The button that runs. `work(options)` takes what it needs from the desk, and gives the job's function.

        If the work needs a `target` and none is set, the likeliest becomes the table's target first, since the
        advisor proposes no repair that changes a target or learns from it.
        """

        def guess() -> str | None:
            return _guessed_target(self.desk.bench, target) if target and self.desk.is_open else None

        def announce() -> None:
            notice.visible = (name := guess()) is not None
            notice.text = f"This will make {show(name)} the target. Choose another at the top right."

        def start(options: dict[str, Any] | AssayError) -> None:
            job = (lambda: _raise(options)) if isinstance(options, AssayError) else work(options)
            self.desk.start(self.name, job, lasting=not self._of_table)

        def run() -> None:
            options, name = self.options(), guess()
            if name is None or isinstance(options, AssayError):
                start(options)
            else:
                self.desk.edit(lambda bench: bench.with_target(name), then=lambda: start(options))

        self.run = run
        with self.foot:
            notice = message("")
            button(text, run, "play_arrow", primary=True)
        self.desk.watch("bench", notice, announce)
        announce()
        with self.main:
            idle = idle or f'Press "{text}". The options can stay as they are.'
            JobView(self.desk, self.name, draw, idle=lambda: empty(icon, idle), failed=self._blame)

    def unsaid(self, blocks: Sequence[Block]) -> list[Block]:
        """A report's blocks without the warnings that stand above the result already."""
        said = self.desk.jobs[self.name].warnings
        return [block for block in blocks if not (isinstance(block, Text) and block.text in said)]

    def report_button(self, page: Callable[[], Page]) -> ui.button:
        def save() -> None:
            save_file(self.desk, "Save the report", f"{self.name}.html", lambda path: write_report(page(), path))

        return button("Report", save, "article", quiet=True)

    def options(self) -> dict[str, Any] | AssayError:
        """What the form holds, or what is wrong with it."""
        if (form := self._form) is None:
            return {}
        form.blame("")
        try:
            options: dict[str, Any] = form.parsed(without=(unused := self._unused(form.values))).model_dump()
        except AssayError as error:
            return error
        return {name: value for name, value in options.items() if name not in unused}

    def _blame(self, error: str) -> bool:
        """Put the error under its field too, which may be scrolled out of sight."""
        if self._form:
            self._form.blame(error)
        return False


def classes(bench: Workbench) -> list[str]:
    """The commonest classes of the target, if it has any."""
    if (target := bench.table.schema.target) is None or not target.is_label:
        return []
    return [label_text(value) for value in bench.table.counts([target.name], 200)[target.name]["value"]]


def _guessed_target(bench: Workbench, kind: str) -> str | None:
    if bench.recipe.target is not None:
        return None
    schema = bench.table.schema
    return likely_target(schema.only(n for n in schema.names if n in bench.loaded.schema), classes=kind == "classes")


def _raise(error: AssayError) -> None:
    raise error
