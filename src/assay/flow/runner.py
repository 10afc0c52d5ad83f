"""Runs the nodes of a checked flow that are not up to date. Outputs come last, and only if all else succeeded."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assay.core.errors import AssayError, collecting_warnings, warn
from assay.core.progress import task
from assay.flow.graph import Graph
from assay.flow.node import Job
from assay.flow.nodes.output import Output
from assay.flow.pages import block_documents
from assay.flow.store import RECORD, Record, Store, file_digest, folder_digests
from assay.flow.work import Work
from assay.io.atomic import replacing
from assay.io.database.address import Address
from assay.recipe.storage import RECIPE

State = Literal["ran", "unchanged", "to run"]


@dataclass(frozen=True)
class Status:
    state: State
    why: str = ""
    seconds: float | None = None


class Runner:
    def __init__(self, graph: Graph, *, force: bool = False) -> None:
        self.graph, self.store, self.force = graph, Store(graph), force
        self.statuses: dict[str, Status] = {}
        self._told: set[str] = set()

    def foresee(self, jobs: list[Job]) -> None:
        """Find what would run, and change nothing."""
        for job in jobs:
            with self._blaming(job):
                if waiting := [ref.node for ref in job.needed if ref.node not in self.store.records]:
                    self.statuses[job.name] = Status("to run", f"if {waiting[0]} gives something new")
                    if self.store.last(job.name) is None:
                        self.statuses[job.name] = Status("to run", "it has no result yet")
                else:
                    self._due(job)

    def run(self, jobs: list[Job]) -> None:
        outputs = [job for job in jobs if isinstance(job.node, Output)]
        with task("Running the flow", len(jobs)) as advance:
            for job in jobs:
                if not isinstance(job.node, Output):
                    with self._blaming(job), task(job.name):
                        self._compute(job)
                    advance()
            self._write(outputs)
        self.store.tidy()

    def _due(self, job: Job) -> Record | None:
        """The start of a new record, if the job has to run."""
        key, last = self.store.key(job), self.store.last(job.name)
        if (why := "forced" if self.force else self.store.why_run(job, key, last)) is None:
            assert last is not None
            self.store.records[job.name], self.statuses[job.name] = last, Status("unchanged")
            return None
        if edited := self.store.edited(job.name, last):
            option = "recipe" if edited.name == RECIPE else "plan"
            raise AssayError(
                f"{edited} was edited by hand, and this run would replace it. "
                f"Move it beside the flow, and name it in this node's `{option}`."
            )
        self.statuses[job.name] = Status("to run", why)
        return Record(key=key)

    def _compute(self, job: Job) -> None:
        if record := self._due(job):
            with self._timed(job, record), replacing(self.store.folder / job.name) as folder:
                folder.mkdir()
                with collecting_warnings(record.warnings):
                    job.node.run(work := self._work(job, folder))
                record.brief, record.files = block_documents(work.brief), folder_digests(folder)
                (folder / RECORD).write_text(record.model_dump_json(), "utf-8")
        self._tell(job)

    def _write(self, jobs: list[Job]) -> None:
        """Files take their places together. Databases go first, since they are the likelier to refuse."""
        due = []
        for job in jobs:
            assert isinstance(job.node, Output)
            with self._blaming(job):
                if record := self._due(job):
                    self._spare_edits(job, job.node)
                    due.append((job, job.node, record))
        tables = [entry for entry in due if isinstance(entry[1].place(self.graph.places), Address)]
        for group in [*([entry] for entry in tables), [entry for entry in due if entry not in tables]]:
            with ExitStack() as together:
                for job, output, record in group:
                    with (
                        self._blaming(job),
                        task(job.name),
                        self._timed(job, record),
                        collecting_warnings(record.warnings),
                    ):
                        output.write(self._work(job, self.store.folder), together)
            for job, output, record in group:
                record.written = self.store.written(output)
                with replacing(self.store.folder / job.name) as folder:
                    folder.mkdir()
                    (folder / RECORD).write_text(record.model_dump_json(), "utf-8")
        for job in jobs:
            self._tell(job)

    def _spare_edits(self, job: Job, output: Output) -> None:
        if not output.editable or (now := self.store.written(output)) is None:
            return
        stored, last = self._work(job, self.store.folder).stored(job.needed[0]), self.store.last(job.name)
        if now not in (last and last.written, file_digest(stored / RECIPE if stored.is_dir() else stored)):
            raise AssayError(
                f"{output.file} was written or edited by hand, and this run would replace it. "
                "To use it, name it in the node that proposed it, and remove this output. To have it anew, delete it."
            )

    def _work(self, job: Job, folder: Path) -> Work:
        return Work(job, self.graph.jobs, self.graph.places, self.store.folder, folder)

    def _tell(self, job: Job) -> None:
        """A warning holds for as long as its result does."""
        for message in self.store.records[job.name].warnings:
            if message not in self._told:
                self._told.add(message)
                warn(f"{job.name}: {message}")

    @contextmanager
    def _timed(self, job: Job, record: Record) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.store.records[job.name] = record
        self.statuses[job.name] = Status("ran", self.statuses[job.name].why, time.perf_counter() - start)

    @contextmanager
    def _blaming(self, job: Job) -> Iterator[None]:
        try:
            yield
        except AssayError as error:
            cause = self.graph.problems[job.name] = self.graph.places.shortened(error)
            raise AssayError(f'node "{job.name}": {cause}') from None
