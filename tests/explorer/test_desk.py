import asyncio
import json
import threading
from pathlib import Path

import pytest

from assay import steps
from assay.core.errors import AssayError, warn
from assay.core.progress import task
from assay.explorer.desk import EDITING, OPENING, REFUSED, Desk
from assay.explorer.jobs import warnings_to_jobs


class Element:
    is_deleted = False


async def ended(job):
    while job.running:
        await asyncio.sleep(0.005)
    return job


async def opened(name):
    desk = Desk(asyncio.get_running_loop())
    desk.open(name)
    await ended(desk.jobs[OPENING])
    return desk


@pytest.fixture
def run(folder):
    """Runs a coroutine on a thread of its own, since Playwright may be using this one's event loop."""
    from concurrent.futures import ThreadPoolExecutor

    Path("a.csv").write_text("x,y\n1,2\n3,5\n")
    Path("b.csv").write_text("z\n1\n")
    with ThreadPoolExecutor(1) as pool:
        yield lambda coroutine: pool.submit(asyncio.run, asyncio.wait_for(coroutine, 60)).result()


def test_a_running_edit_shows_progress_refuses_another_and_can_be_cancelled(run):
    started, go, stopped, refusals = threading.Event(), threading.Event(), [], []

    def slow(bench):
        with task("Slow", 4) as advance:
            advance()
            started.set()
            go.wait(60)
            try:
                advance()
            except BaseException as error:
                stopped.append(type(error).__name__)
                raise
        return bench.with_step(steps.ScaleMinmax())

    async def scene():
        desk = await opened("a.csv")
        before = desk.bench
        desk.watch(REFUSED, Element(), lambda: refusals.append(1))
        desk.edit(slow)
        await asyncio.to_thread(started.wait)
        assert desk.jobs[EDITING].progress == ("Slow", 0.25)
        desk.edit(lambda bench: bench.undone())
        desk.drop(EDITING)
        go.set()
        while not stopped:
            await asyncio.sleep(0.005)
        assert desk.bench is before and not desk.busy

    run(scene())
    assert (stopped, refusals) == (["Cancelled"], [1])


def test_each_file_keeps_its_work_and_results_do_not_outlive_their_table(run):
    async def scene():
        desk = await opened("a.csv")
        desk.settings("page")["k"] = 3
        await ended(desk.start("result", lambda: 1))
        desk.edit(lambda bench: bench.with_step(steps.ScaleMinmax()))
        await ended(desk.jobs[EDITING])
        assert "result" not in desk.jobs
        desk.open("b.csv")
        await ended(desk.jobs[OPENING])
        assert desk.settings("page") == {} and desk.recent == ["b.csv", "a.csv"]
        again = await opened("./a.csv")
        assert again.bench.table.frame["y"].to_list() == [0, 1] and again.settings("page") == {"k": 3}

    run(scene())


def test_warnings_and_errors_go_to_their_job(run):
    def fail():
        raise AssayError("no")

    async def scene():
        desk = await opened("a.csv")
        warned, failed = desk.start("a", lambda: warn("careful")), desk.start("b", fail)
        return await ended(warned), await ended(failed)

    with warnings_to_jobs():
        warned, failed = run(scene())
    assert (warned.state, warned.warnings) == ("done", ["careful"])
    assert (failed.state, failed.error, failed.warnings) == ("failed", "no", [])


def test_work_in_a_later_format_is_refused_and_left_alone(run):
    run(opened("a.csv"))
    (kept,) = Path(".assay-explorer/files").iterdir()
    kept.write_text(later := json.dumps({"format": 99}))
    assert "Upgrade assay" in run(opened("a.csv")).jobs[OPENING].error and kept.read_text() == later
