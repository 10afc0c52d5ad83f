"""The errors and warnings that users meet."""

import importlib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from types import ModuleType
from typing import Any


class AssayError(ValueError):
    """Bad data or a bad recipe. The message names the place, the cause and the fix."""


class UsageError(AssayError):
    """Options that are out of range or do not go together."""


class StrictError(AssayError):
    """With `strict`, a row was set aside or a value could not be read. `result` is whole, and has been written."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class Cancelled(BaseException):
    """The user stopped the work. Like Ctrl-C, it passes through `except Exception`."""


class AssayWarning(UserWarning):
    """Something that the user should know about a result that is still right."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting_warnings(messages: list[str]) -> Iterator[None]:
    """Put the warnings of the work inside into a list, each once, instead of telling them. Other threads' are left."""
    token = _collected.set(messages)
    try:
        yield
    finally:
        _collected.reset(token)


def warn(message: str) -> None:
    """Tell the user something: a Python warning in the library, standard error on the command line."""
    if (collected := _collected.get()) is None:
        warnings.warn(message, AssayWarning, stacklevel=3)
    elif message not in collected:
        collected.append(message)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest choice; empty if none is near.

    >>> did_you_mean("salry", ["age", "Salary"])
    ' Did you mean "Salary"?'
    """
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any AssayError raised inside."""
    try:
        yield
    except AssayError as error:
        if str(error).startswith(f"{place}:"):
            raise
        raise type(error)(f"{place}: {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an optional extra provides, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise AssayError(
            f'This needs {error.name}, from the "{extra}" extra. In your copy of assay, run: pip install ".[{extra}]"'
        ) from None
