"""The output table and the run folder beside it, which are written together or not at all."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from assay.api.folders import (
    CHANGES,
    MERGE,
    REJECTS,
    REPORT,
    carry_over,
    check_folder,
    folder_of,
    in_the_way,
    write_summary,
)
from assay.api.outcome import Outcome
from assay.api.outputs import is_in_the_way, with_decimals
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.io import Data, ReadOptions, write, write_batches
from assay.io.destination import check_free, destination, writing_with
from assay.io.sources import check_output
from assay.recipe.storage import ARRAYS, EDITABLE_RECIPE, FITTED, RECIPE, write_into

SKIPPED, SUMMARY = "skipped.csv", "run.json"
_OURS = {ARRAYS, FITTED, RECIPE, CHANGES, REJECTS, SKIPPED, REPORT, SUMMARY}


def check_destination(
    output: str | PathLike[str], inputs: Sequence[Data], options: ReadOptions, recipe_file: Path | None = None
) -> None:
    """Refuse, before any work, to write where something of the user's would be lost. The first input is the table."""
    place = destination(output, options)
    check_free(place, inputs[0], options)
    folder = folder_of(place)
    if isinstance(place, Path):
        check_output(place, [*inputs[1:], recipe_file])
        if is_in_the_way(place, output):
            raise in_the_way(place)
    check_folder(folder, inputs, EDITABLE_RECIPE, recipe_file, "assay prepare --recipe")
    if (folder / MERGE).exists():
        raise AssayError(f"{folder} holds the account of a merge. Choose another name for the output.")


def write_run(outcome: Outcome, output: str | PathLike[str], *, report: bool) -> None:
    """Write the output and its run folder. The user's own files in the folder, and an edited recipe, stay."""
    place, table = destination(output, outcome.applied.reading.options), outcome.applied.table
    folder = folder_of(place)
    outcome.output, outcome.folder = place if isinstance(place, Path) else str(place), folder
    frames = (table if isinstance(place, Path) else with_decimals(table)).batches()
    with task("Writing"), writing_with(frames, place, table.schema, folder) as (run,):
        run.mkdir()
        _write_account(outcome, run, report)
        carry_over(folder, run, _OURS, EDITABLE_RECIPE)


def _write_account(outcome: Outcome, run: Path, report: bool) -> None:
    from assay.report.html import write_page

    write_into(run, outcome.fitted)
    write_batches(outcome.applied.change_frames(), run / CHANGES)
    if outcome.applied.reject_count:
        write_batches(outcome.applied.reject_frames(), run / REJECTS)
    if outcome.applied.skipped.height:
        write(outcome.applied.skipped, run / SKIPPED)
    write_summary(outcome.to_json(), run / SUMMARY)
    if report:
        write_page(outcome.page(), run / REPORT)
