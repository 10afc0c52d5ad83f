"""The output table and the run folder beside it, which are written together or not at all."""

import json
import shutil
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from assay.api.outcome import Outcome
from assay.api.tables import is_in_the_way, with_decimals
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.io import Data, ReadOptions, write, write_batches
from assay.io.atomic import reading_whole
from assay.io.destination import Destination, beside, check_free, destination, writing_with
from assay.io.sources import check_output
from assay.recipe.storage import ARRAYS, FITTED, RECIPE, edited_recipe, write_into

CHANGES, REJECTS, SKIPPED, REPORT, SUMMARY = "changes.parquet", "rejects.csv", "skipped.csv", "report.html", "run.json"
MERGE = "merge.json"
"""The summary in the folder of a merge, which has the same kind of name."""
_OURS = {ARRAYS, FITTED, RECIPE, CHANGES, REJECTS, SKIPPED, REPORT, SUMMARY}


def folder_of(output: Destination) -> Path:
    """The run folder of an output.

    >>> folder_of(Path("clean.parquet")).name
    'clean.assay'
    """
    return beside(output, ".assay")


def check_destination(
    output: str | PathLike[str], inputs: Sequence[Data], options: ReadOptions, recipe_file: Path | None = None
) -> None:
    """Refuse, before any work, to write where something of the user's would be lost. The first input is the table."""
    place = destination(output, options)
    check_free(place, inputs[0], options)
    folder = folder_of(place)
    if isinstance(place, Path):
        check_output(place, [*inputs[1:], recipe_file])
    check_output(folder, inputs)
    if folder.is_file() or (isinstance(place, Path) and is_in_the_way(place, output)):
        raise AssayError(f"{folder if folder.is_file() else place} is in the way. Choose another name for the output.")
    with reading_whole(folder):
        edited = edited_recipe(folder)
    if (folder / MERGE).exists():
        raise AssayError(f"{folder} holds the account of a merge. Choose another name for the output.")
    if edited and not (recipe_file and recipe_file.exists() and edited.samefile(recipe_file)):
        raise AssayError(
            f"{edited} was edited by hand, and this run would replace it. "
            f"Use it with `assay prepare --recipe {edited}`, or choose another name for the output."
        )


def write_run(outcome: Outcome, output: str | PathLike[str], *, report: bool) -> None:
    """Write the output and its run folder. The user's own files in the folder, and an edited recipe, stay."""
    place, table = destination(output, outcome.applied.reading.options), outcome.applied.table
    folder = folder_of(place)
    outcome.output, outcome.folder = place if isinstance(place, Path) else str(place), folder
    frames = (table if isinstance(place, Path) else with_decimals(table)).batches()
    with task("Writing"), writing_with(frames, place, table.schema, folder) as (run,):
        run.mkdir()
        _write_account(outcome, run, report)
        _carry_over(folder, run)


def _write_account(outcome: Outcome, run: Path, report: bool) -> None:
    from assay.report.html import jsonable, write_page

    write_into(run, outcome.fitted)
    write_batches(outcome.applied.change_frames(), run / CHANGES)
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
