"""Documents that assay writes for people to edit, and that it must then not replace."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from assay.core.errors import AssayError
from assay.io.documents import read_json


@dataclass(frozen=True)
class Editable:
    """A file in a folder, whose digest as it was written stands under `key` in the JSON file `record` beside it."""

    name: str
    record: str
    key: str

    def stamp(self, text: str) -> dict[str, str]:
        """What goes into the record when the file is written with this text."""
        return {self.key: hashlib.sha256(text.encode()).hexdigest()[:20]}

    def edited(self, folder: Path) -> Path | None:
        """The folder's file, if it is not the one that was written there."""
        if not (path := folder / self.name).is_file():
            return None
        try:
            written = {self.key: read_json(folder / self.record)[self.key]}
        except (AssayError, KeyError, TypeError):
            return path
        return None if self.stamp(path.read_text("utf-8", "replace")) == written else path
