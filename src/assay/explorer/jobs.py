"""Long work on a thread, with progress, warnings and cancelling. A job belongs to the server, so it outlives a tab."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

from assay.core.errors import AssayError, AssayWarning, Cancelled
from assay.core.progress import Task, listening

_current: ContextVar["Job | None"] = ContextVar("job", default=None)


class Job:
    """Starts at once. `ended` is called on the job's own thread, unless it was cancelled."""

    def __init__(self, work: Callable[[], Any], label: str, ended: Callable[["Job"], object]) -> None:
        self.label = label
        self.state: Literal["running", "done", "failed", "cancelled"] = "running"
        self.result: Any = None
        self.error = ""
        self.warnings: list[str] = []
        self._tasks: list[Task] = []
        threading.Thread(target=self._run, args=(work, ended), daemon=True).start()

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def progress(self) -> tuple[str, float | None]:
        """What it is doing, and the share that is done, if that is known."""
        tasks = list(self._tasks)
        share = next((task.done / task.total for task in tasks if task.total and task.total > 1), None)
        return (tasks[-1].label if tasks else self.label), share

    def cancel(self) -> None:
        """The work stops when it next reports progress. Its result is dropped in any case."""
        if self.running:
            self.state = "cancelled"

    def settle(self) -> None:
        if self.running:
            self.state = "failed" if self.error else "done"

    def _listen(self, task: Task) -> None:
        if task.finished:
            self._tasks = [other for other in self._tasks if other is not task]
        elif not self.running:
            raise Cancelled
        elif task not in self._tasks:
            self._tasks.append(task)

    def _run(self, work: Callable[[], Any], ended: Callable[["Job"], object]) -> None:
        _current.set(self)
        try:
            with listening(self._listen):
                self.result = work()
        except Cancelled:
            return
        except AssayError as error:
            self.error = str(error)
        except BaseException as error:  # A panic in Polars is not an Exception.
            logging.getLogger("assay").exception("%s failed", self.label)
            self.error = f"This is a fault in assay, and nothing was changed: {type(error).__name__}: {error}"
        ended(self)


@contextmanager
def warnings_to_jobs() -> Iterator[None]:
    """Give each of assay's warnings to the job that raised it."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", AssayWarning)
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
            if (job := _current.get()) is None or category is not AssayWarning:
                usual(message, category, *rest, **more)
            elif str(message) not in job.warnings:
                job.warnings.append(str(message))

        warnings.showwarning = show
        yield
