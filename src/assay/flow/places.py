"""Where the paths in a flow, and in the recipes that it names, lead."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from assay.core.confinement import permitted, refuse_if_confined
from assay.core.errors import AssayError
from assay.core.step import Step
from assay.io.database.address import Address, is_database, shown, source_address
from assay.io.sources import files_of

Place = Path | str
"""An absolute path or glob, or a database URL."""


@dataclass(frozen=True)
class Places:
    """Paths start at `folder`."""

    folder: Path

    def path(self, written: str) -> Path:
        if is_database(written) or written.strip() in ("", "-") or "\0" in written:
            raise AssayError(f'"{shown(written)}" is not the name of a file.')
        return permitted(self.folder / os.path.expanduser(written))  # noqa: PTH111 (a name may start with ~$)

    def place(self, written: str) -> Place:
        """A path or a database, which need not exist."""
        if not is_database(written):
            return self.path(written)
        address = Address.of(written)
        if address.file is None:
            refuse_if_confined(shown(written))
            return written
        _, mark, parameters = written.partition("?")
        return f"sqlite:///{quote(str(permitted(self.folder / address.file)))}{mark}{parameters}"

    def files(self, place: Place) -> list[Path]:
        """The files that are read for a table. They exist, and can be read twice."""
        if isinstance(place, str):
            file = Address.of(place).file
            return [] if file is None else self.files(file)
        found = [permitted(file) for file in files_of(place) if file is not None]
        if odd := [file for file in found if not file.is_file()]:
            raise AssayError(f"{odd[0]} is a pipe or a device, which cannot be read again. Save it as a file first.")
        return found

    def shown(self, place: Place) -> str:
        """A place as the flow would write it."""
        if isinstance(place, str):
            return shown(place).replace(quote(f"{self.folder}{os.sep}"), "", 1)
        return str(place.relative_to(self.folder) if place.is_relative_to(self.folder) else place)

    def shortened(self, message: object) -> str:
        """A message with its paths as the flow would write them."""
        return str(message).replace(f"{self.folder}{os.sep}", "") if self.folder.name else str(message)

    def rebased(self, step: Step) -> Step:
        """The step with what it names found from this folder."""
        if isinstance(table := getattr(step, "table", None), str):
            return step.model_copy(update={"table": str(self.place(table))})
        if isinstance(folder := getattr(step, "folder", None), str):
            return step.model_copy(update={"folder": str(self.path(folder))})
        return step


@dataclass(frozen=True)
class Reads:
    """What a node reads from outside the flow."""

    places: tuple[Place, ...] = ()
    files: tuple[Path, ...] = ()
    unknown: bool = False
    """It also reads what cannot be compared beforehand: a database, or files that cells name."""
    parsed: tuple[Path, ...] = ()
    """Those of the files whose bytes do not count: databases, and recipes, whose steps are in the job already."""

    def __add__(self, other: "Reads") -> "Reads":
        places, files = dict.fromkeys(self.places + other.places), dict.fromkeys(self.files + other.files)
        return Reads(tuple(places), tuple(files), self.unknown or other.unknown, self.parsed + other.parsed)

    @classmethod
    def table(cls, place: Place, places: Places) -> "Reads":
        files, database = tuple(places.files(place)), source_address(place) is not None
        return cls((place,), files, database, files if database else ())

    @classmethod
    def file(cls, path: Path) -> "Reads":
        if not os.path.isfile(permitted(path)):  # noqa: PTH113 (Path.is_file fails on an overlong name)
            files_of(path)  # It names the nearest file.
            raise AssayError(f"{path} is not a file.")
        return cls((path,), (path,))

    @classmethod
    def steps(cls, steps: Sequence[Step], places: Places) -> "Reads":
        """What steps that have been rebased name."""
        found = cls()
        for step in (step for step in steps if step.enabled):
            if isinstance(table := getattr(step, "table", None), str):
                found += cls.table(places.place(table), places)
            elif hasattr(step, "folder"):
                found = replace(found, unknown=True)
        return found
