"""Choosing files to read and to write, all under the folder that the Explorer was started in."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from nicegui import ui

from assay.core.confinement import is_permitted, permitted
from assay.core.errors import AssayError
from assay.explorer import store
from assay.explorer.desk import Desk
from assay.explorer.parts.layout import box, button, dialog, icon_button, message
from assay.explorer.parts.running import JobView
from assay.io.sources import TABLE_SUFFIXES, check_output, files_of, suffix_of

TABLES = frozenset({*TABLE_SUFFIXES, ".txt", ".dat", ".data", ".db", ".sqlite", ".sqlite3"})
YAML = frozenset({".yaml", ".yml"})
_MOST_LISTED = 300
_SAVING = "saving"


def browser(chosen: Callable[[str], object], suffixes: Collection[str] = TABLES) -> None:
    """The folder's files to click through, and a field for a path or a pattern."""

    def typed() -> None:
        path = Path(field.value or ".")
        try:
            if os.path.isdir(permitted(path)):  # noqa: PTH112 (Path.is_dir fails on an overlong name)
                return enter(Path(os.path.relpath(path)))
            files_of(field.value)
        except AssayError as error:
            return field.props.update({"error": True, "error-message": str(error)})
        chosen(field.value)
        return None

    def enter(folder: Path) -> None:
        field.props["error"] = False
        with listing.clear():
            if folder != Path():
                above = Path() if folder.parent == store.HOME else folder.parent
                _entry("arrow_upward", f"Up from {folder}", "", partial(enter, above))
            paths = _listed(folder, suffixes)
            for path in paths[:_MOST_LISTED]:
                if path.is_dir():
                    _entry("folder", path.name, "", partial(enter, path))
                else:
                    _entry("description", path.name, _size(path), partial(chosen, str(path)))
            if not paths or len(paths) > _MOST_LISTED:
                message("There are more: type a name above." if paths else "No such files here.")

    field = ui.input("Path", placeholder="A path or a pattern, such as data/*.csv, then Enter").props("autofocus")
    field.on("keydown.enter", typed)
    listing = box("listing")
    enter(Path())


def _listed(folder: Path, suffixes: Collection[str]) -> list[Path]:
    paths = [path for path in folder.glob("*") if not path.name.startswith((".", "~$", "__"))]
    paths += store.HOME.glob("uploads*") if folder == Path() else []
    shown = [p for p in paths if is_permitted(p) and (p.is_dir() or (p.is_file() and suffix_of(p) in suffixes))]
    return sorted(shown, key=lambda path: (not path.is_dir(), path.name.casefold()))


def _size(path: Path) -> str:
    size = path.stat().st_size
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"


def _entry(icon: str, name: str, note: str, click: Callable[[], object]) -> None:
    with box("entry", "button").on("click", lambda: click()):
        ui.icon(icon)
        ui.label(name).classes("grow")
        ui.label(note).classes("muted")


def pick_file(
    chosen: Callable[[str], object], suffixes: Collection[str] = TABLES, title: str = "Choose a file"
) -> None:
    """A dialog that gives `chosen` the relative path of an existing file."""

    def done(path: str) -> None:
        window.close()
        chosen(path)

    with dialog(title) as window:
        browser(done, suffixes)


def path_field(
    label: str, value: str | None, change: Callable[[str], object], suffixes: Collection[str] = TABLES
) -> ui.input:
    """A field for the path of a file to read, with a button that browses."""
    field = ui.input(label, value=value or "", on_change=lambda event: change(event.value or ""))
    with field.add_slot("append"):
        icon_button("folder_open", "Browse", lambda: pick_file(field.set_value, suffixes, label))
    return field


def save_file(
    desk: Desk,
    title: str,
    name: str,
    write: Callable[[Path], object],
    *,
    hint: str = "",
    saved: Callable[[Path], object] | None = None,
    sent: Callable[[Path], object] | None = None,
) -> None:
    """A dialog that saves in the folder, or downloads. `write(path)` runs as a job; or `sent(path)`, for a download.

    It never replaces the open file, and replaces another only when asked twice.
    """
    inputs = [desk.bench.source] if desk.is_open else []

    def checked(replace: bool) -> Path:
        path = permitted(field.value.strip() or name)
        check_output(path, inputs)
        if path.exists() and not replace:
            raise FileExistsError
        return path

    def save(replace: bool = False) -> None:
        try:
            path = checked(replace)
        except FileExistsError:
            replacing.visible = True
        except (AssayError, OSError) as error:
            field.props.update({"error": True, "error-message": str(error)})
        else:
            desk.start(_SAVING, lambda: write(path), "Writing", then=lambda _: finish(path), lasting=True)

    def finish(path: Path) -> None:
        if saved:
            saved(path)
        if not window.is_deleted:
            with window:
                ui.notify(" ".join([f"Saved {path}.", *desk.jobs[_SAVING].warnings]))
            window.close()

    def download() -> None:
        wanted = Path(field.value.strip()).name or name
        desk.start(_SAVING, lambda: _for_download(wanted, sent or write), "Writing", then=send, lasting=True)

    def send(path: Path) -> None:
        if not window.is_deleted:
            with window:
                ui.download.file(path)
            window.close()

    def renamed() -> None:
        replacing.visible = field.props["error"] = False

    desk.drop(_SAVING)
    with dialog(title, 480) as window:
        field = (
            ui.input("File name", value=name, on_change=renamed).props("autofocus").on("keydown.enter", lambda: save())
        )
        if hint:
            message(hint)
        with box("line nowrap message warning") as replacing:
            ui.label("A file of this name exists.").classes("grow")
            button("Replace it", lambda: save(replace=True))
        replacing.visible = False
        JobView(desk, _SAVING)
        with box("line end"):
            button("Download", download, "download")
            button("Save", lambda: save(), primary=True)


def _for_download(name: str, write: Callable[[Path], object]) -> Path:
    """Only the latest download is kept. Its folder has a new name, since browsers cache by address."""
    downloads = permitted(store.HOME / "downloads")
    shutil.rmtree(downloads, ignore_errors=True)
    downloads.mkdir(parents=True, exist_ok=True)
    write(path := Path(tempfile.mkdtemp(dir=downloads), name))
    return path
