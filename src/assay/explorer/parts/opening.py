"""Opening a file: from the folder, by upload or by dropping it, and the way that it is read."""

from pathlib import Path
from typing import Any, Literal

from nicegui import events, ui
from pydantic import BaseModel, Field

from assay.core.errors import AssayError
from assay.explorer import store
from assay.explorer.desk import OPENING, Desk
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.files import browser
from assay.explorer.parts.forms import Form
from assay.explorer.parts.layout import box, button, dialog, heading, icon_button, message
from assay.explorer.parts.running import JobView
from assay.io.atomic import replacing
from assay.report.account import reading_blocks
from assay.report.blocks import Grid, Section

_DROPPING = """<script>
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
const hovering = (on) => document.body.classList.toggle("dropping", on);
addEventListener("dragover", (event) => hasFiles(event) && (event.preventDefault(), hovering(true)));
addEventListener("dragleave", (event) => event.relatedTarget || hovering(false));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  hovering(false);
  runMethod(%d, "addFiles", [[event.dataTransfer.files[0]]]);
});
</script>"""
_PICK = "() => document.querySelector('.uploader input[type=file]').click()"


class Overrides(BaseModel):
    delimiter: str | None = Field(None, description="A character, tab or space.")
    encoding: str | None = Field(None, description="Such as utf-8, cp1252 or shift_jis.")
    header_row: int | None = Field(None, ge=1, description="The line with the names.")
    sheet: str | None = Field(None, description="Of a workbook: name or number.", coerce_numbers_to_str=True)
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="How to read 03/04/05.")
    table: str | None = Field(None, description="Of a SQLite file.")
    query: str | None = Field(None, description="Instead, a query on it.")
    no_header: bool = Field(False, description="The file has no names.")


def drop_zone(desk: Desk) -> None:
    """Makes the whole window take a dropped file."""

    async def receive(event: events.UploadEventArguments) -> None:
        upload.reset()
        try:
            with replacing(path := store.upload_path(event.file.name)) as temporary:
                await event.file.save(temporary)
        except AssayError as error:
            ui.notify(str(error), type="negative")
        else:
            desk.open(str(path))

    upload = ui.upload(auto_upload=True, on_upload=receive).classes("uploader")
    ui.add_body_html(_DROPPING % upload.id)


def _upload_button() -> ui.button:
    return button("Upload a file", None, "upload").on("click", js_handler=_PICK)


def welcome(desk: Desk) -> None:
    """What a page shows while no file is open."""

    def follow() -> None:
        choosing.visible = not desk.busy

    with box("welcome stack") as choosing:
        heading("Open a table").classes("title")
        message("Choose a CSV, Excel, Parquet, JSON or ARFF file, or drop one on this window.")
        with box("card stack"):
            browser(desk.open)
        with box("line"):
            _upload_button()
    desk.watch(OPENING, choosing, follow)
    follow()


def open_dialog(desk: Desk) -> None:
    def chosen(path: str) -> None:
        window.close()
        desk.open(path)

    with dialog("Open a table") as window:
        browser(chosen)
        with box("line nowrap"):
            message("You can also drop a file anywhere. Each file keeps its own recipe.").classes("grow")
            _upload_button().on_click(window.close)


def opening_strip(desk: Desk) -> None:
    """The progress of opening a file, or why it did not open."""

    def another_way() -> None:
        with dialog(f"Read {Path(desk.asked[0]).name} another way", 720) as window:
            _overrides(desk, window, *desk.asked)

    def failed(error: str) -> bool:
        with box("line nowrap"):
            message(error, "error").classes("grow")
            button("Read it another way", another_way)
            icon_button("close", "Dismiss", lambda: desk.drop(OPENING))
        return True

    JobView(desk, OPENING, failed=failed).classes("strip")


def reading_dialog(desk: Desk) -> None:
    """Every guess that reading made, the lines that it left out, and a form to overrule it."""
    loaded = desk.bench.loaded
    with dialog("How it was read", 720) as window:
        with box("stack tight"):
            show_blocks(reading_blocks(loaded.reading, *loaded.frame.shape))
            if loaded.malformed.height:
                show_blocks([Section("Malformed rows, set aside", [Grid(loaded.malformed.drop("row"), most=5)])])
        heading("Read it another way")
        _overrides(desk, window, desk.bench.source, desk.bench.read_keywords())


def _overrides(desk: Desk, window: ui.dialog, path: str, given: dict[str, Any]) -> None:
    def again() -> None:
        try:
            options = form.parsed().model_dump(exclude_defaults=True)
        except AssayError as error:
            form.blame(str(error))
        else:
            window.close()
            desk.open(path, options)

    form = Form(Overrides, dict(given), submit=again).classes("columns")
    with box("line end"):
        button("Read again", again, primary=True)
