"""The flow that is being edited, and what is known of it."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.workbench import Workbench
from assay.core.confinement import permitted
from assay.core.errors import AssayError, collecting_warnings, located
from assay.core.names import unguard
from assay.core.wording import count, listing
from assay.flow import editing
from assay.flow.graph import Graph
from assay.flow.node import Ref
from assay.flow.nodes.sources import Source
from assay.flow.run import run_graph
from assay.flow.runner import Status
from assay.flow.work import file_name
from assay.io import ReadOptions, batches
from assay.io.documents import read_text

MOST_ROWS = 10_000
_FIRST_BYTES = 1 << 18


class Draft:
    """A view of the page's settings: the `document`, the `path` of its file, that file's `text`, and the `selected`."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        if "document" not in settings:
            self.clear()
        elif self.path and not self.changed and self.changed_outside:
            try:
                self.open(self.path)
            except AssayError:  # It is gone or broken, so this copy is all that is left.
                settings.update(path=None, text="")

    @property
    def document(self) -> editing.Document:
        document: editing.Document = self.settings["document"]
        return document

    @property
    def nodes(self) -> dict[str, dict[str, Any]]:
        nodes: dict[str, dict[str, Any]] = self.document["nodes"]
        return nodes

    @property
    def path(self) -> str | None:
        return self.settings.get("path")

    @property
    def file(self) -> Path:
        return Path(self.path or "flow.yaml")

    @property
    def selected(self) -> str:
        return self.settings["selected"] if self.settings.get("selected") in self.nodes else next(iter(self.nodes), "")

    @property
    def changed(self) -> bool:
        text = self.settings["text"]
        return editing.editable(text, "") != self.document if text else bool(self.nodes)

    @property
    def changed_outside(self) -> bool:
        try:
            return bool(read_text(self.file) != self.settings["text"])
        except AssayError:
            return True

    def clear(self) -> None:
        self.settings.update(document=editing.blank(), path=None, text="", selected="")

    def open(self, path: str) -> None:
        with located(path):
            document = editing.editable(text := read_text(Path(path)), path)
        self.settings.update(document=document, path=os.path.relpath(path), text=text)

    def start_from(self, bench: Workbench) -> None:
        """The open table with its recipe."""
        source = editing.add(self.document, "source")
        self.nodes[source] |= {"file": self.written(str(bench.source)), **bench.read_keywords()}
        name = self.settings["selected"] = editing.add(self.document, "prepare", source)
        recipe = {key: value for key, value in bench.recipe.spec().items() if key != "format"}
        self.nodes[name]["recipe"] = recipe

    def written(self, path: str) -> str:
        """A path from the start folder, as the flow writes it."""
        return Path(os.path.relpath(path, self.file.parent)).as_posix()

    def text_for(self, path: Path) -> str:
        return editing.text_of(editing.moved(self.document, self.file.parent, path.parent), self.settings["text"])


@dataclass(frozen=True)
class Known:
    """A flow as it was last checked or run."""

    graph: Graph
    statuses: dict[str, Status]
    columns: dict[str, list[str]]
    """Of the table that each node takes, where that exists."""
    previews: dict[str, pl.DataFrame]
    """Of the sources."""
    summary: str = ""
    """Of a run that came to its end."""


def checked(document: editing.Document, file: Path) -> Known:
    graph = Graph.of(document, file)
    try:
        return _known(graph, run_graph(graph, check=True).statuses)
    except AssayError:
        if not graph.problems:
            raise
        return _known(graph, {})


def ran(document: editing.Document, file: Path, only: list[str]) -> Known:
    """A node that fails is marked as faulty, beside those that had finished."""
    graph = Graph.of(document, file)
    if set(only) - set(graph.jobs) if only else graph.problems:
        return checked(document, file)
    try:
        with collecting_warnings([]):  # They are shown at their nodes.
            result = run_graph(graph, only)
    except AssayError:
        if not graph.problems:
            raise
        return _known(graph, checked(document, file).statuses)
    known = _known(graph, (checked(document, file).statuses if only else {}) | result.statuses)
    warned = [name for name, record in result.records.items() if record.warnings]
    see = f" There are warnings at {listing(warned, 6)}." * bool(warned)
    return replace(known, summary=f"Ran {count(len(result.ran), 'node')}; {len(result.unchanged):,} unchanged.{see}")


def _known(graph: Graph, statuses: dict[str, Status]) -> Known:
    previews = {}
    for name, job in graph.jobs.items():
        if isinstance(job.node, Source):
            with graph.blaming(name):
                times = tuple(file.stat().st_mtime_ns for file in job.reads.files)
                previews[name] = _preview(job.reads.places[0], ReadOptions(**job.node.given("file")), times)

    def columns(ref: Ref) -> list[str]:
        if ref.node in previews:
            return previews[ref.node].columns
        table = stored(graph, Ref(ref.node, ref.port or "table"))
        return list(pl.read_parquet_schema(table)) if table and table.suffix == ".parquet" else []

    taken = {name: columns(graph.inputs(name)[0][1]) for name in graph.entries if graph.inputs(name)}
    return Known(graph, statuses, taken, previews)


@lru_cache(16)
def _preview(place: Path | str, options: ReadOptions, _times: tuple[int, ...]) -> pl.DataFrame:
    return unguard(next(batches(place, options, None, _FIRST_BYTES)).frame.head(MOST_ROWS))


def stored(graph: Graph, ref: Ref) -> Path | None:
    """The file of a result, if the node has ever made it."""
    job = graph.jobs.get(ref.node)
    path = graph.folder / ref.node / file_name(job, ref.port) if job and ref.port in job.node.gives else None
    return permitted(path) if path and path.exists() else None
