"""The output table and the run folder beside it, which are written together or not at all."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from assay.api.outcome import Outcome
from assay.api.tables import stem
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.io import Data, check_writable, write, write_batches
from assay.io.atomic import reading_whole, replacing_all
from assay.io.sources import check_output
from assay.recipe.storage import ARRAYS, FITTED, RECIPE, edited_recipe, write_into

CHANGES, REJECTS, SKIPPED, REPORT, SUMMARY = "changes.parquet", "rejects.csv", "skipped.csv", "report.html", "run.json"
_OURS = {ARRAYS, FITTED, RECIPE, CHANGES, REJECTS, SKIPPED, REPORT, SUMMARY}


def folder_of(output: Path) -> Path:
    """The run folder of an output.

    >>> folder_of(Path("clean.parquet")).name
    'clean.assay'
    """
    return output.with_name(f"{stem(output)}.assay")


def check_destination(output: Path, inputs: Iterable[Data], recipe_file: Path | None = None) -> None:
    """Refuse, before any work, to write where something of the user's would be lost."""
    folder, inputs = folder_of(output), list(inputs)
    check_writable(output)
    check_output(output, [*inputs, recipe_file])
    check_output(folder, inputs)
    if output.is_dir() or folder.is_file():
        raise AssayError(f"{output if output.is_dir() else folder} is in the way. Choose another name for the output.")
    with reading_whole(folder):
        edited = edited_recipe(folder)
    if edited and not (recipe_file and recipe_file.exists() and edited.samefile(recipe_file)):
        raise AssayError(
            f"{edited} was edited by hand, and this run would replace it. "
            f"Use it with `assay prepare --recipe {edited}`, or choose another name for the output."
        )


def write_run(outcome: Outcome, output: Path, *, report: bool) -> None:
    """Write the output and its run folder. The user's own files in the folder, and an edited recipe, stay."""
    folder = folder_of(output)
    outcome.output, outcome.folder = output, folder
    with task("Writing"), replacing_all(output, folder) as (table, run):
        run.mkdir()
        write_batches(outcome.applied.table.batches(), table, outcome.applied.schema)
        _write_account(outcome, run, report)
        _carry_over(folder, run)


def _write_account(outcome: Outcome, run: Path, report: bool) -> None:
    from assay.report.html import jsonable, write_page

    write_into(run, outcome.fitted)
    write_batches(outcome.applied.log.change_frames(), run / CHANGES)
    if outcome.applied.reject_count:
        write_batches(outcome.applied.reject_frames(), run / REJECTS)
    if outcome.applied.skipped.height:
        write(outcome.applied.skipped, run / SKIPPED)
    (run / SUMMARY).write_text(json.dumps(jsonable(outcome.to_json()), ensure_ascii=False, indent=1), "utf-8")
    if report:
        write_page(outcome.page(), run / REPORT)


def _carry_over(old: Path, new: Path) -> None:
    own = [path for path in old.iterdir() if path.name not in _OURS] if old.is_dir() else []
    for path in own + ([edited] if (edited := edited_recipe(old)) else []):
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, new / path.name, symlinks=True)
        else:
            shutil.copy2(path, new / path.name, follow_symlinks=False)
