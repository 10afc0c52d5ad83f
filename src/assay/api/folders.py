"""What the folders of a run and of a merge have in common: their name, and that nothing of the user's is lost."""

import json
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from assay.core.errors import AssayError
from assay.io import Data
from assay.io.atomic import reading_whole
from assay.io.destination import Destination, beside
from assay.io.editable import Editable
from assay.io.sources import check_output

CHANGES, REJECTS, REPORT = "changes.parquet", "rejects.csv", "report.html"
MERGE = "merge.json"
"""The summary that marks a folder as a merge's."""


def folder_of(output: Destination) -> Path:
    """The folder beside an output.

    >>> folder_of(Path("clean.parquet")).name
    'clean.assay'
    """
    return beside(output, ".assay")


def check_folder(folder: Path, inputs: Sequence[Data], editable: Editable, given: Path | None, command: str) -> None:
    """Refuse a folder that holds an input, or an edited document other than the one `given` to `command`."""
    check_output(folder, inputs)
    if folder.is_file():
        raise in_the_way(folder)
    with reading_whole(folder):
        edited = editable.edited(folder)
    if edited and not (given and given.exists() and edited.samefile(given)):
        raise AssayError(
            f"{edited} was edited by hand, and this run would replace it. "
            f"Use it with `{command} {edited}`, or choose another name for the output."
        )


def in_the_way(path: Path) -> AssayError:
    return AssayError(f"{path} is in the way. Choose another name for the output.")


def write_summary(summary: dict[str, Any], path: Path) -> None:
    from assay.report.html import jsonable

    path.write_text(json.dumps(jsonable(summary), ensure_ascii=False, indent=1), "utf-8")


def carry_over(old: Path, new: Path, ours: Collection[str], editable: Editable) -> None:
    """Copy the user's own files, and the document if they edited it, into the folder that replaces `old`."""
    own = [path for path in old.iterdir() if path.name not in ours] if old.is_dir() else []
    for path in own + ([edited] if (edited := editable.edited(old)) else []):
        (new / path.name).unlink(missing_ok=True)
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, new / path.name, symlinks=True)
        else:
            shutil.copy2(path, new / path.name, follow_symlinks=False)
