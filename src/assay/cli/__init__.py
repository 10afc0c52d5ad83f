"""The command line: a thin face on the library. Nothing heavy is imported until a command runs."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
from io import TextIOWrapper

import typer

from assay.cli import commands
from assay.cli.app import build


def application() -> typer.Typer:
    """The `assay` command, with the commands of every module in `assay.cli.commands`."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return build()


def main() -> None:
    atexit.register(gc.freeze)  # Python's last search for garbage would add a tenth of a second to every command.
    gc.set_threshold(20_000)  # Imports make many objects, and none of them is garbage.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")  # Or NumPy's idle threads spin on the cores of Polars.
    if isinstance(sys.stdout, TextIOWrapper):  # A locale may lack the letters of a table, or even "×".
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    application()()
