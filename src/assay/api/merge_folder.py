"""The output of a merge and the folder beside it, which are written together or not at all."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from assay.api.run_folder import CHANGES, MERGE, REJECTS, REPORT, folder_of
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.integration.plan import FORMAT, PLAN
from assay.io import Data, ReadOptions, write
from assay.io.atomic import reading_whole
from assay.io.destination import Destination, check_free, writing_with
from assay.io.documents import read_json
from assay.io.sources import check_output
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


def check_merge_destination(
    place: Destination, inputs: Sequence[Data], options: ReadOptions, plan_file: Path | None
) -> None:
    """Refuse, before any work, to write where something of the user's would be lost."""
    folder = folder_of(place)
    for data in [*inputs, plan_file]:
        check_free(place, data, options)
    check_output(folder, inputs)
    if folder.is_file() or (isinstance(place, Path) and place.is_dir()):
        raise AssayError(f"{folder if folder.is_file() else place} is in the way. Choose another name for the output.")
    with reading_whole(folder):
        edited = _edited_plan(folder)
    if (folder / FITTED).exists():
        raise AssayError(f"{folder} holds a fitted recipe. Choose another name for the output.")
    if edited and not (plan_file and edited.samefile(plan_file)):
        raise AssayError(
            f"{edited} was edited by hand, and this run would replace it. "
            f"Use it with `assay integrate --plan {edited}`, or choose another name for the output."
        )


def write_merge(merge: Merge, place: Destination, *, report: bool) -> None:
    """Write the table and its folder. The user's own files in the folder, and an edited plan, stay."""
    from assay.report.html import jsonable, write_page

    folder = folder_of(place)
    merge.output, merge.folder = place if isinstance(place, Path) else str(place), folder
    with task("Writing"), writing_with([merge.frame], place, None, folder) as (run,):
        if folder.is_dir():
            ours = {*_ALWAYS, *_IF_ANY, REPORT}
            shutil.copytree(folder, run, symlinks=True, ignore=lambda at, _: ours if Path(at) == folder else ())
        run.mkdir(exist_ok=True)
        for name, attribute in (_ALWAYS | _IF_ANY).items():
            if (frame := getattr(merge, attribute)).height or name in _ALWAYS:
                write(frame, run / name)
        edited = _edited_plan(folder)
        if not edited:
            (run / PLAN).unlink(missing_ok=True)
            (run / PLAN).write_text(merge.plan.to_yaml(), "utf-8")
        summary = {"format": FORMAT, **merge.to_json(), "plan_digest": None if edited else _digest(run / PLAN)}
        (run / MERGE).write_text(json.dumps(jsonable(summary), ensure_ascii=False, indent=1), "utf-8")
        if report:
            write_page(merge.page(), run / REPORT)


def _edited_plan(folder: Path) -> Path | None:
    """The folder's plan, if it is not the one that was written there."""
    if not (folder / PLAN).is_file():
        return None
    try:
        written = read_json(folder / MERGE)["plan_digest"]
    except (AssayError, KeyError, TypeError):
        written = None
    return None if _digest(folder / PLAN) == written else folder / PLAN


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_text("utf-8", "replace").encode()).hexdigest()[:20]
