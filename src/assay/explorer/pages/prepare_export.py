"""Prepare's exports: the data, the recipe, the report, and the same work as a command or a program."""

from pathlib import Path

from nicegui import ui

from assay.api.run_folder import check_destination, write_run
from assay.api.workbench import Workbench
from assay.core.errors import AssayError
from assay.explorer.desk import Desk
from assay.explorer.parts.files import save_file
from assay.explorer.parts.layout import box, button, code, dialog, heading, message
from assay.io import ReadOptions, write_batches
from assay.io.destination import beside
from assay.recipe.recipe import Recipe

_FORMATS = "The extension gives the format: .csv, .parquet, .xlsx, .arff, .jsonl and others."


def export_menu(desk: Desk) -> None:
    with button("Export", None, "file_download"), ui.menu():
        ui.menu_item("Data…", lambda: _data(desk))
        ui.menu_item("Recipe…", lambda: _recipe(desk))
        ui.menu_item("Report…", lambda: _report(desk))
        ui.menu_item("Command or Python…", lambda: _as_code(desk))


def _named(bench: Workbench, ending: str) -> str:
    return beside(Path(bench.loaded.reading.source.replace("*", "all")), ending).name


def _data(desk: Desk) -> None:
    bench = desk.bench

    def with_account(path: Path) -> None:
        check_destination(path, [bench.source], ReadOptions())
        write_run(bench.outcome(), path, report=True)

    def alone(path: Path) -> None:
        write_batches(bench.whole().table.batches(), path, bench.table.schema)

    hint = f"{_FORMATS} Saving also writes the run folder beside it, with the account and all that `assay apply` needs."
    save_file(
        desk, "Export the data", _named(bench, "-clean.csv"), with_account, hint=hint.replace("`", ""), sent=alone
    )


def _recipe(desk: Desk, then_code: bool = False) -> None:
    bench, settings, page = desk.bench, desk.settings("prepare"), ui.context.client

    def saved(path: Path) -> None:
        settings["recipe_file"] = str(path)
        if then_code and not page.is_deleted:
            with page:
                _as_code(desk)

    name = settings.get("recipe_file", _named(bench, "-recipe.yaml"))
    save_file(desk, "Export the recipe", name, bench.recipe.save, saved=saved)


def _report(desk: Desk) -> None:
    bench, hint = desk.bench, "One offline page: findings, steps, and charts before and after."
    name = _named(bench, "-report.html")
    save_file(desk, "Export the report", name, lambda path: bench.outcome().save_report(path), hint=hint)


def _is_saved(recipe: Recipe, path: str) -> bool:
    try:
        return Recipe.of(path).spec() == recipe.spec()
    except AssayError:
        return False


def _as_code(desk: Desk) -> None:
    bench = desk.bench
    path = desk.settings("prepare").get("recipe_file", _named(bench, "-recipe.yaml"))

    def save() -> None:
        window.close()
        _recipe(desk, then_code=True)

    with dialog("Make the same table without the Explorer", 760) as window:
        heading("Command")
        if not _is_saved(bench.recipe, path):
            with box("line nowrap message warning"):
                ui.label(f"The command reads the recipe from {path}, which does not hold it yet.").classes("grow")
                button("Save the recipe", save)
        code(bench.command(path, _named(bench, "-clean.csv")))
        heading("Python")
        code(bench.python())
        message("Run either in the folder that the Explorer was started in.")
