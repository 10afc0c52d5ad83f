"""Frames that are on other machines."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl


class Remote(Iterator[pl.DataFrame]):
    """Iterating fetches the frames. A writer has them written where they are instead."""

    @abstractmethod
    def write(self, path: Path, write: Callable[[Iterable[pl.DataFrame], Path], None]) -> None:
        """Have the machines that hold the frames call `write`."""

    @abstractmethod
    def native(self) -> Any:
        """The frames as one table of the library that holds them."""
