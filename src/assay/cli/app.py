"""Turns functions into commands, and gives them what all commands share: reading options, `--json` and exit codes."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import assay
from assay.cli.options import READING, Json

PANELS = {
    "Preparing": ("prepare", "apply", "profile", "explain", "convert", "steps", "integrate"),
    "Mining": ("rules", "predict", "itemsets", "associations", "subgroups"),
    "Evaluating": ("evaluate", "metrics", "split", "experiment"),
    "Exploring": ("explore", "cube", "sample", "project", "run"),
}
_commands: dict[str, Callable[..., Any]] = {}


def command(function: Callable[..., Any]) -> Callable[..., Any]:
    """Register a command. It calls the library and returns the result: a `Result`, a frame, text or None.

    If it has `**read`, it gets the reading options. If it returns a frame and has `output`, that was written.
    """
    _commands[function.__name__] = function
    return function


def _runnable(function: Callable[..., Any]) -> Callable[..., None]:
    def run(as_json: bool, **options: Any) -> None:
        from assay.cli.session import run_command

        given = {name: value for name, value in options.items() if name not in READING or value is not None}
        raise typer.Exit(run_command(function, given, as_json))

    def keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

    own = inspect.signature(function, eval_str=True).parameters
    shared = [keyword(name, *option) for name, option in READING.items() if "read" in own and name not in own]
    parameters = [*(p for name, p in own.items() if name != "read"), keyword("as_json", Json, False), *shared]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = function.__doc__
    return run


def _print_version(asked: bool) -> None:
    if asked:
        print(f"assay {assay.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version)] = False,
) -> None:
    """Prepare messy tables, account for every change, and mine rules from them."""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A complaint about usage quotes the words that were typed, and one may be a URL with a password."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if "://" in getattr(error, "message", ""):
                from assay.io.database.address import without_passwords

                vars(error)["message"] = without_passwords(vars(error)["message"])
            raise


def build() -> typer.Typer:
    """The application, with every registered command."""
    app = typer.Typer(name="assay", cls=_Commands, callback=_root, no_args_is_help=True, pretty_exceptions_enable=False)
    for panel, names in PANELS.items():
        for name in filter(_commands.__contains__, names):
            app.command(name, rich_help_panel=panel)(_runnable(_commands[name]))
    return app
