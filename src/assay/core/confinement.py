"""Keeps reading and writing under one folder, wherever a path comes from: a form, a recipe, a flow or a cell.

The limit holds for the whole process, so that work on other threads cannot escape it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assay.core.errors import AssayError

_folders: list[Path] = []


@contextmanager
def confined(folder: Path) -> Iterator[None]:
    """Refuse every source and output that is not under `folder`, once links are followed."""
    _folders.append(folder.resolve())
    try:
        yield
    finally:
        _folders.pop()


def is_permitted(path: str | os.PathLike[str]) -> bool:
    if not _folders:
        return True
    return "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(_folders[-1])


def permitted(path: str | os.PathLike[str]) -> Path:
    """The path, if it may be read or written."""
    if not is_permitted(path):
        raise _refusal(f"{path} is outside the folder")
    return Path(path)


def refuse_if_confined(what: str) -> None:
    """For a source or an output that is not a file at all."""
    if _folders:
        raise _refusal(f"{what} is not a file in the folder")


def _refusal(cause: str) -> AssayError:
    return AssayError(
        f"{cause} that the Explorer was started in ({_folders[-1]}). Upload the data, or start the Explorer elsewhere."
    )
