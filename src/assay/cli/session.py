"""Runs one command: shows its progress, warnings, result and errors, and gives the exit code."""

import json
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import polars as pl
from rich.console import Console

from assay.api.outputs import Top, wrote
from assay.api.result import Result
from assay.core.errors import AssayError, AssayWarning, StrictError, UsageError
from assay.core.progress import Task, listening
from assay.io.database.address import shown, without_passwords
from assay.recipe.sources import is_spark_frame
from assay.report.blocks import Block, Grid
from assay.report.terminal import harmless, print_blocks


def run_command(function: Callable[..., Any], options: dict[str, Any], as_json: bool) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A polite kill tidies up as Ctrl-C does.
    try:
        with warnings.catch_warnings(), _progress_bars():
            warnings.simplefilter("always", AssayWarning)
            tell_once = cache(partial(_tell, "Warning"))
            warnings.showwarning = lambda message, *_, **__: tell_once(str(message))
            try:
                result, code = function(**options), 0
            except StrictError as error:
                result, code = error.result, 3
            top = Top.of(result) if is_spark_frame(result) else result
        _show(top, options.get("output") and shown(options["output"]), as_json)
    except AssayError as error:
        _tell("Error", error)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        _tell("Stopped", "nothing was left half written.")
        return 130
    return code


def _tell(what: str, message: object) -> None:
    print(f"{what}: {harmless(without_passwords(str(message)))}", file=sys.stderr)


def _show(result: Result | pl.DataFrame | str | None, output: str | None, as_json: bool) -> None:
    if result is None:
        return
    if as_json:
        from assay.report.html import jsonable

        print(json.dumps(jsonable(_as_json(result, output)), allow_nan=False))
    elif isinstance(result, str):
        print(result)
    else:
        print_blocks(_as_blocks(result, output), Console(highlight=False, width=None if sys.stdout.isatty() else 140))


def _as_json(result: Result | pl.DataFrame | str, output: str | None) -> dict[str, Any]:
    if isinstance(result, pl.DataFrame):
        where = {"data": result} if output is None else {"output": output}
        return {"rows": result.height, "columns": result.columns, **where}
    return {"text": result} if isinstance(result, str) else result.to_json()


def _as_blocks(result: Result | pl.DataFrame, output: str | None) -> list[Block]:
    if isinstance(result, Result):
        return result.brief()
    if output is None:
        return [Grid(result, most=20)]
    return [wrote(*result.shape, output)]


@contextmanager
def _progress_bars() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.markup import escape
    from rich.progress import Progress, TaskID

    bars, shown = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False), dict[Task, TaskID]()

    def update(task: Task) -> None:
        if task.finished:
            bars.remove_task(shown.pop(task))
        elif task in shown:
            bars.update(shown[task], completed=task.done)
        else:
            shown[task] = bars.add_task(escape(harmless(task.label)), total=task.total)

    with bars, listening(update):
        yield
