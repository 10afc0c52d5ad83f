"""A job on the page: its progress with a Cancel button, then its error or its warnings and result."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.explorer.desk import Desk
from assay.explorer.jobs import Job
from assay.explorer.parts.layout import box, button, icon_button, message


class JobView(ui.element):
    """Shows the desk's job of this name, so a reload finds the work still running, or its result.

    `show(result)` draws the result, and `idle()` what stands before there is one. `failed(message)` may put an error
    beside its cause, as `Form.blame` does, and returns whether it did.
    """

    def __init__(
        self,
        desk: Desk,
        name: str,
        show: Callable[[Any], object] | None = None,
        *,
        idle: Callable[[], object] | None = None,
        failed: Callable[[str], bool] | None = None,
    ) -> None:
        super().__init__()
        self.classes("job stack")
        self._desk, self._name, self._show, self._idle, self._failed = desk, name, show, idle, failed
        desk.watch(name, self, self._draw)
        self._draw()

    def run(self, work: Callable[[], Any], label: str = "Working", *, lasting: bool = False) -> None:
        """Run `work` on a thread. It must not touch the page. See `Desk.start`."""
        self._desk.start(self._name, work, label, lasting=lasting)

    def reset(self) -> None:
        """Cancel the job or forget its result, and show `idle`."""
        self._desk.drop(self._name)
        self._draw()

    def _draw(self) -> None:
        job = self._desk.jobs.get(self._name)
        self.props["aria-busy"] = bool(job and job.running)
        with self.clear():
            if job and job.running:
                self._progress(job)
            elif job and job.state == "done":
                self._result(job)
            elif job and job.error and not (self._failed and self._failed(job.error)):
                with box("dismissable"):
                    message(job.error, "error")
                    icon_button("close", "Dismiss", lambda: self._desk.drop(self._name))
            elif self._idle:
                self._idle()

    def _result(self, job: Job) -> None:
        if job.warnings:
            with box("warnings message warning").props("tabindex=0"):
                for warning in job.warnings:
                    ui.label(plain(warning))
        try:
            if self._show:
                self._show(job.result)
        except AssayError as error:
            message(str(error), "error")

    def _progress(self, job: Job) -> None:
        def follow() -> None:
            label.text, share = job.progress
            bar.value, bar.props["indeterminate"] = share or 0, share is None

        with box("progress line nowrap"):
            with box("grow"):
                label = ui.label().classes("muted")
                bar = ui.linear_progress(show_value=False, size="4px").props("rounded")
            button("Cancel", lambda: self._desk.drop(self._name))
        follow()
        ui.timer(0.2, follow, immediate=False)
