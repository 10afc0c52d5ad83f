"""The results that a flow keeps between runs: a folder for each node, with a record of all that it depended on."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, ValidationError

from assay import __version__
from assay.core.confinement import permitted
from assay.core.errors import AssayError
from assay.flow.graph import Graph
from assay.flow.node import Job, Ref
from assay.flow.nodes.output import Output
from assay.flow.work import file_name
from assay.io import read
from assay.io.database.address import Address
from assay.recipe.storage import RECIPE

RECORD = "node.json"
_EDITABLE = (f"recipe.assay/{RECIPE}", "plan.yaml")
_WHY = {
    "version": "assay was upgraded",
    "options": "its options changed",
    "files": "a file that it reads changed",
    "inputs": "an input changed",
}


class Record(BaseModel):
    """How a node last ran."""

    key: dict[str, str]
    files: dict[str, str] = {}
    """The digest of each file in its folder."""
    written: str | None = None
    """Of an output."""
    brief: list[dict[str, Any]] = []
    warnings: list[str] = []


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    try:
        with permitted(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AssayError(f"{path}: {(error.strerror or 'cannot be read').lower()}.") from None


def folder_digests(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / RECORD)
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in files}


class Store:
    """The records of one flow. Everything is compared by content, never by time."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.folder = graph, permitted(graph.folder)
        self.records: dict[str, Record] = {}
        """Of the nodes that are known to be up to date."""
        self._read: dict[Path, str] = {}

    def last(self, name: str) -> Record | None:
        try:
            return Record.model_validate_json(permitted(self.folder / name / RECORD).read_bytes())
        except (OSError, ValidationError):
            return None

    def key(self, job: Job) -> dict[str, str]:
        """A recipe counts by its steps, so that editing a comment in its file reruns nothing."""
        recipes = [str(recipe) if isinstance(recipe, Ref) else recipe.spec() for recipe in job.recipes]
        seed = job.seed if "seed" in type(job.node).model_fields else None
        files = [file for file in job.reads.files if file not in job.reads.parsed]
        self._read |= {file: file_digest(file) for file in files if file not in self._read}
        parts = {
            "version": [__version__, pl.__version__],
            "options": [job.node.named(), job.node.given(), seed, job.target, recipes],
            "files": [(self.graph.places.shown(file), self._read[file]) for file in files],
            "inputs": [(str(ref), self._content(ref)) for ref in job.needed],
        }
        return {name: _digest(part) for name, part in parts.items()}

    def _content(self, ref: Ref) -> object:
        record, name = self.records[ref.node], file_name(self.graph.jobs[ref.node], ref.port)
        own = [digest for file, digest in record.files.items() if file.startswith(f"{Path(name).stem}.")]
        return own or record.key  # A source's files are read where they are.

    def why_run(self, job: Job, key: Mapping[str, str], last: Record | None) -> str | None:
        """Nothing, if what is kept is what the job would make."""
        if last is None:
            return "it has no result yet"
        if changed := next((why for part, why in _WHY.items() if key[part] != last.key.get(part)), None):
            return changed
        if job.reads.unknown:
            return "it reads a database or images"
        if folder_digests(self.folder / job.name) != last.files:
            return "its result was deleted or altered"
        if isinstance(job.node, Output) and (now := self.written(job.node)) != last.written:
            return f"its file was {'altered' if now else 'deleted'}"
        return None

    def written(self, output: Output) -> str | None:
        """The digest of what is in an output's place."""
        place = output.place(self.graph.places)
        if isinstance(place, Address):
            try:
                frame = read(self.graph.places.place(output.file)).frame
            except AssayError:
                return None
            return _digest([frame.schema.names(), int(frame.hash_rows().sum())])
        return _digest(folder_digests(place)) if place.is_dir() else file_digest(place) if place.is_file() else None

    def edited(self, name: str, last: Record | None) -> Path | None:
        """A recipe or a plan in a node's folder that someone has changed."""
        paths = ((self.folder / name / file, last.files.get(file) if last else None) for file in _EDITABLE)
        return next((path for path, made in paths if made and path.is_file() and file_digest(path) != made), None)

    def tidy(self) -> None:
        """Remove the results of nodes that have left the flow."""
        kept = {name.casefold() for name in self.graph.entries}
        for folder in self.folder.iterdir():
            gone = folder.name.casefold() not in kept and folder.is_dir() and not folder.is_symlink()
            if gone and (last := self.last(folder.name)) and folder_digests(folder) == last.files:
                shutil.rmtree(folder)
