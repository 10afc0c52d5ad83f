"""All that the Explorer holds: the open table with its recipe, the pages' settings, and the jobs. Tabs share it."""

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from assay.api.workbench import Workbench
from assay.core.confinement import permitted
from assay.core.errors import AssayError, located
from assay.explorer import store
from assay.explorer.jobs import Job
from assay.io import ReadOptions

OPENING, EDITING = "opening", "editing"
"""The names of the jobs that replace the workbench."""
UNCHANGED, REFUSED = "unchanged", "refused"
"""Topics: an edit came to nothing, so controls should go back; and it did so because another was running."""


class Watcher(Protocol):
    @property
    def is_deleted(self) -> bool: ...


class Desk:
    """Use it on the event loop only. Work for a job should take what it needs, such as `bench`, beforehand."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._bench: Workbench | None = None
        self._shared = store.shared_document()
        self._own: store.Document | None = None
        self._watchers: list[tuple[str, Watcher, Callable[[], object]]] = []
        self._lasting = {OPENING, EDITING}
        self._edit: Job | None = None
        self.asked: tuple[str, dict[str, Any]] = ("", {})
        """The file that was last asked for, with its reading options, whether or not it opened."""
        self.jobs: dict[str, Job] = {}
        """The latest job of each name."""

    @property
    def is_open(self) -> bool:
        return self._bench is not None

    @property
    def bench(self) -> Workbench:
        """The open table and its recipe."""
        if self._bench is None:
            raise AssayError("open a file first.")
        return self._bench

    @property
    def recent(self) -> list[str]:
        """The files that were opened here, latest first."""
        return list(self._shared.values.get("recent", []))

    @property
    def unsaved(self) -> str:
        """Why work cannot be kept on disk, if it cannot."""
        return self._shared.error or (self._own.error if self._own else "")

    def settings(self, page: str, *, per_file: bool = True) -> dict[str, Any]:
        """A page's own JSON data. Change it in place: it is saved within a second, and comes back after a restart."""
        document = self._own if per_file and self._own else self._shared
        found: dict[str, Any] = document.values.setdefault("settings", {}).setdefault(page, {})
        return found

    def save(self) -> None:
        for document in filter(None, (self._own, self._shared)):
            document.save()

    def watch(self, topic: str, element: Watcher, react: Callable[[], object]) -> None:
        """While the element lives, react to "file" (one is opened), "bench" (it is edited), or a job's name."""
        self._watchers = [*(w for w in self._watchers if not w[1].is_deleted), (topic, element, react)]

    def _tell(self, topic: str) -> None:
        for watched, element, react in self._watchers:
            if watched == topic and not element.is_deleted:
                react()

    def start(
        self,
        name: str,
        work: Callable[[], Any],
        label: str = "Working",
        *,
        then: Callable[[Any], object] | None = None,
        lasting: bool = False,
    ) -> Job:
        """Run `work` on a thread, instead of any job of this name, and give its result to `then` on the event loop.

        A job and its result are dropped when the table or the recipe changes, unless it is `lasting`.
        """

        def ended(job: Job) -> None:
            job.settle()
            if job.state == "done" and then:
                then(job.result)
            if self.jobs.get(name) is job:
                self._tell(name)
            if job is self._edit and job.state == "failed":
                self._tell(UNCHANGED)

        if name in self.jobs:
            self.jobs[name].cancel()
        self._lasting |= {name} if lasting else set()
        self.jobs[name] = job = Job(work, label, lambda job: self._loop.call_soon_threadsafe(ended, job))
        self._tell(name)
        return job

    def drop(self, name: str) -> None:
        """Cancel a job, or forget its result."""
        if job := self.jobs.pop(name, None):
            stops_edit = job is self._edit and job.running
            job.cancel()
            self._tell(name)
            if stops_edit:
                self._tell(UNCHANGED)

    @property
    def busy(self) -> bool:
        """Whether the workbench is about to be replaced."""
        return any(job.running for job in (self.jobs.get(OPENING), self._edit) if job)

    def open(self, path: str, options: dict[str, Any] | None = None) -> None:
        """Open a file with the recipe that it had last time, or else with a proposed one."""

        def opened(found: tuple[Workbench, store.Document]) -> None:
            self.save()
            bench, self._own = found
            self._shared.values["recent"] = list(dict.fromkeys([bench.source, *self.recent]))[:8]
            self.drop(EDITING)
            self._adopt(bench, "file")

        self.save()
        self.asked = (path, options or {})
        self.start(OPENING, lambda: _restored(path, options), f"Opening {Path(path).name}", then=opened)

    def edit(
        self, change: Callable[[Workbench], Workbench], name: str = EDITING, then: Callable[[], object] | None = None
    ) -> None:
        """Replace the workbench by `change(bench)`. The job of this name shows the progress and any error."""
        bench = self.bench

        def edited(changed: Workbench) -> None:
            if self._bench is bench:
                self._adopt(changed, "bench")
                if then:
                    then()

        if self.busy:  # The edit was meant for a recipe that is about to change.
            self._tell(REFUSED)
            self._tell(UNCHANGED)
        else:
            self.drop(EDITING)
            self._edit = self.start(name, lambda: change(bench), "Running the recipe", then=edited, lasting=True)

    def _adopt(self, bench: Workbench, topic: str) -> None:
        self._bench = bench
        assert self._own is not None
        self._own.values.update(source=bench.source, read=bench.read_keywords())
        if topic == "bench":
            self._own.values["work"] = bench.stored()
        self.save()
        for name in self.jobs.keys() - self._lasting:
            self.drop(name)
        self._tell(topic)


def _restored(path: str, options: dict[str, Any] | None) -> tuple[Workbench, store.Document]:
    source = os.path.relpath(permitted(os.path.expanduser(path)))  # noqa: PTH111 (as `files_of` reads it)
    document = store.document_of(source)
    kept = document.values
    bench = Workbench.open(source, ReadOptions(**(kept.get("read", {}) if options is None else options)))
    # A proposal that nobody has touched is made anew, since the file or the way it is read may have changed.
    if "work" not in kept:
        return bench.proposed(), document
    with located(str(document.path)):
        return bench.restored(kept["work"]), document
