"""What the Explorer keeps between starts, in a hidden folder where it was started."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from assay.core.errors import AssayError
from assay.core.names import unique_name
from assay.io.atomic import replace_text
from assay.io.documents import read_json

HOME = Path(".assay-explorer")
FORMAT = 1


class Document:
    """A JSON object on disk. Change `values` freely; `save` writes them if they differ from the file's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: dict[str, Any] = read_json(path) if path.exists() else {"format": FORMAT}
        if not isinstance(self.values, dict) or self.values.get("format") != FORMAT:
            raise AssayError(f"{path} is not in a format that this assay reads. Upgrade assay, or delete the file.")
        self._saved = self._text()
        self.error = ""

    def _text(self) -> str:
        return json.dumps(self.values, default=str)

    def save(self) -> None:
        if (text := self._text()) == self._saved:
            return
        try:
            replace_text(self.path, text)
            self._saved, self.error = text, ""
        except AssayError as error:
            if not self.error:
                logging.getLogger("assay").warning("Your work will not outlast this run: %s", error)
            self.error = str(error)


def shared_document() -> Document:
    """The open file, the theme, and the settings of pages that are not about one file."""
    return Document(HOME / "explorer.json")


def document_of(source: str) -> Document:
    """The recipe's history and the pages' settings for one file."""
    return Document(HOME / "files" / f"{hashlib.sha256(source.encode(errors='replace')).hexdigest()[:16]}.json")


def upload_path(name: str) -> Path:
    """A free place for an upload. It keeps its name, in a folder of its own if that is taken."""
    name = Path(name.replace("\\", "/")).name.lstrip(".") or "upload"
    taken = {path.name for path in HOME.glob("uploads*") if (path / name).exists()}
    return HOME / unique_name("uploads", taken) / name
