"""Progress of long work. The library announces tasks; a face that wants to show or cancel them listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(eq=False)
class Task:
    """One piece of work. `total` is None when its size is not known."""

    label: str
    total: int | None = None
    done: int = 0
    finished: bool = False


Listener = Callable[[Task], None]
"""Called when a task starts, advances and ends. It may raise `Cancelled` unless the task has finished."""

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda _: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of all work inside to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def task(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Announce a task, and give a function that advances it by one or by a given amount."""
    listener, current = _listener.get(), Task(label, total)

    def advance(amount: int = 1) -> None:
        current.done += amount
        listener(current)

    listener(current)
    try:
        yield advance
    finally:
        current.finished = True
        listener(current)
