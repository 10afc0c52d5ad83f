"""Something noticed about a table, with its evidence."""

from dataclasses import dataclass
from typing import Literal

Dimension = Literal["accuracy", "completeness", "consistency", "timeliness", "believability", "interpretability"]


@dataclass(frozen=True)
class Finding:
    """`kind` is a short fixed name, such as "sentinel"; `message` is a sentence with counts and examples."""

    kind: str
    columns: tuple[str, ...]
    message: str
    cells: int = 0
    """How many cells it concerns."""
    dimension: Dimension | None = None
    """The quality score that it counts against."""
    status: Literal["applied", "suggested", "noted"] = "noted"
    """Whether a step deals with it, a disabled step would, or none does."""
    step: str | None = None
