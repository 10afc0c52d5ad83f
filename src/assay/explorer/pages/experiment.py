"""Data sets × recipes × models. Like Evaluate, it passes raw tables and recipes, never a prepared table."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui
from pydantic import BaseModel, Field

from assay.api.experiment import Experiment, experiment, save_design
from assay.api.workbench import Workbench
from assay.core.errors import AssayError
from assay.core.kinds import likely_target
from assay.core.names import plain
from assay.evaluation.design import ADVISOR, Score
from assay.evaluation.learners import ALL_MODELS
from assay.explorer.desk import Desk
from assay.explorer.pages.evaluate import Splits, unused_by_method
from assay.explorer.parts.analysis import Analysis
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.files import YAML, pick_file, save_file
from assay.explorer.parts.layout import box, button, icon_button, message, select
from assay.explorer.parts.rows import export_button
from assay.explorer.parts.running import JobView
from assay.io import read
from assay.report.blocks import Page

_OWN, _ADDING = "this recipe", "experiment file"


class _Contenders(BaseModel):
    models: list[str] = Field(["tree", "linear", "forest"], description="The others are tested against the first.")
    recipes: list[str] = Field([ADVISOR], title="Prepared by", description="Each is fitted anew in every split.")


class Options(Splits, _Contenders):
    score: Score | None = Field(None, description="If empty: accuracy for classes, and rmse for numbers.")
    significance: float = Field(0.05, gt=0, lt=1)


def build(desk: Desk) -> None:
    settings = desk.settings("experiment")
    files: list[dict[str, Any]] = settings.setdefault("files", [])
    if desk.is_open:
        settings.setdefault("options", {"recipes": [_OWN]})

    def design(options: dict[str, Any], folder: Path | None = None) -> dict[str, Any]:
        return _design(desk.bench if desk.is_open else None, files, options, folder)

    def work(options: dict[str, Any]) -> Callable[[], Any]:
        return partial(_run, design(options))

    def draw(found: tuple[Experiment, Page]) -> None:
        result, report = found
        summary, *details = page.unsaid(report.blocks)
        with box("line"):
            with box("grow"):
                show_blocks([summary])
            export_button(desk, result.results, "results.csv", "Export results")
            page.report_button(lambda: report)
        show_blocks(details)

    def save() -> None:
        def write(path: Path) -> None:
            if isinstance(options, AssayError):
                raise options
            save_design(design(options, path.parent), path)

        options = page.options()
        save_file(desk, "Save the experiment", "experiment.yaml", write, hint="`assay experiment` runs this file.")

    def run_saved(path: str) -> None:
        desk.start("experiment", partial(_run, path))

    page = Analysis(desk, "experiment", "Compare models and recipes on the same splits, with significance tests.")
    with page.side:
        _data_sets(desk, files)
    recipes = [*[_OWN] * desk.is_open, ADVISOR, "none"]
    page.form(Options, choices={"models": ALL_MODELS, "recipes": recipes}, unused=unused_by_method)
    with page.foot, box("line nowrap"):
        button("Save as YAML", save, "save", quiet=True)
        button("Run a file", lambda: pick_file(run_saved, YAML, "Run an experiment"), "folder_open", quiet=True)
    page.action("Run experiment", "science", work, draw, target="any")


def _data_sets(desk: Desk, files: list[dict[str, Any]]) -> None:
    """The open table, and further files with a target each."""

    def describe(path: str) -> dict[str, Any]:
        schema = read(path).schema
        target = likely_target(schema)
        return {"file": path, "columns": list(map(plain, schema.names)), "target": target and plain(target)}

    def add(path: str) -> None:
        desk.start(_ADDING, partial(describe, path), "Reading", then=files.append, lasting=True)

    def remove(place: int) -> None:
        del files[place]
        draw()

    def draw() -> None:
        with listing.clear():
            ui.label("Data sets").classes("caption")
            if desk.is_open:
                ui.label(desk.bench.loaded.reading.source).classes("file")
            for place, file in enumerate(files):
                with box("line nowrap"):
                    ui.label(file["file"]).classes("grow file")
                    icon_button("close", f"Remove {file['file']}", partial(remove, place))
                select("Its target", file["columns"], file["target"], partial(file.__setitem__, "target"))
            if not files and not desk.is_open:
                message("None yet.")

    with box("stack tight"):
        listing = box("stack tight")
        JobView(desk, _ADDING)
        with box("line"):
            button("Add a data set", lambda: pick_file(add, title="Add a data set"), "add", quiet=True)
    desk.watch(_ADDING, listing, draw)
    draw()


def _design(
    bench: Workbench | None, files: list[dict[str, Any]], options: dict[str, Any], folder: Path | None
) -> dict[str, Any]:
    """The experiment's document: to run as it is, or to be saved in `folder`."""

    def path(file: str) -> str:
        return file if folder is None else os.path.relpath(file, folder)

    data = [{"name": file["file"], "file": path(file["file"]), "target": file["target"]} for file in files]
    recipes = list(options["recipes"])
    if bench:
        source = {"file": bench.loaded} if folder is None else {"file": path(bench.source), **bench.read_keywords()}
        data.insert(0, {"name": bench.loaded.reading.source, **source, "target": bench.recipe.target})
        recipes = [{"name": _OWN, **bench.recipe.spec()} if name == _OWN else name for name in recipes]
    given = {name: value for name, value in options.items() if value is not None}
    return {"data": data, **given, "recipes": recipes}


def _run(design: dict[str, Any] | str) -> tuple[Experiment, Page]:
    if isinstance(design, dict) and not design["data"]:
        raise AssayError("Open a table, or add a data set.")
    result = experiment(design)
    return result, result.page()
