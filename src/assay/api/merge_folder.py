"""The output of a merge and the folder beside it, which are written together or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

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
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.integration.plan import FORMAT, PLAN
from assay.io import Data, ReadOptions, write
from assay.io.destination import Destination, check_free, writing_with
from assay.io.editable import Editable
from assay.recipe.storage import FITTED

if TYPE_CHECKING:
    from assay.api.integrate import Merge

_ALWAYS = {
    "provenance.parquet": "provenance",
    "links.parquet": "links",
    "conflicts.csv": "conflicts",
    "unmatched.csv": "unmatched",
}
_IF_ANY = {"suggestions.csv": "suggestions", CHANGES: "changes", REJECTS: "rejects"}
_OURS = {*_ALWAYS, *_IF_ANY, REPORT, PLAN, MERGE}
_EDITABLE_PLAN = Editable(PLAN, MERGE, "plan_digest")


def check_merge_destination(
    place: Destination, inputs: Sequence[Data], options: ReadOptions, plan_file: Path | None
) -> None:
    """Refuse, before any work, to write where something of the user's would be lost."""
    folder = folder_of(place)
    for data in [*inputs, plan_file]:
        check_free(place, data, options)
    if isinstance(place, Path) and place.is_dir():
        raise in_the_way(place)
    check_folder(folder, inputs, _EDITABLE_PLAN, plan_file, "assay integrate --plan")
    if (folder / FITTED).exists():
        raise AssayError(f"{folder} holds a fitted recipe. Choose another name for the output.")


def write_merge(merge: Merge, place: Destination, *, report: bool) -> None:
    """Write the table and its folder. The user's own files in the folder, and an edited plan, stay."""
    from assay.report.html import write_page

    folder = folder_of(place)
    merge.output, merge.folder = place if isinstance(place, Path) else str(place), folder
    with task("Writing"), writing_with([merge.frame], place, None, folder) as (run,):
        run.mkdir()
        for name, attribute in (_ALWAYS | _IF_ANY).items():
            if (frame := getattr(merge, attribute)).height or name in _ALWAYS:
                write(frame, run / name)
        (run / PLAN).write_text(plan := merge.plan.to_yaml(), "utf-8")
        # An edited plan stays the user's, even if it reads the same as the one that ran.
        stamp = {_EDITABLE_PLAN.key: None} if _EDITABLE_PLAN.edited(folder) else _EDITABLE_PLAN.stamp(plan)
        write_summary({"format": FORMAT, **merge.to_json(), **stamp}, run / MERGE)
        if report:
            write_page(merge.page(), run / REPORT)
        carry_over(folder, run, _OURS, _EDITABLE_PLAN)
