"""What a result has to show, as plain data. The same blocks become an HTML page, terminal text or an Explorer view."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from assay.core.wording import show

Tone = Literal["plain", "muted", "good", "warning"]


@dataclass(frozen=True)
class Text:
    """A paragraph. `lead` is set in bold before it."""

    text: str
    tone: Tone = "plain"
    lead: str = ""


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Figures:
    """Headline numbers, by label."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Grid:
    """The first `most` rows of a table, saying how many more there are."""

    frame: pl.DataFrame
    caption: str = ""
    most: int = 50


@dataclass(frozen=True)
class Chart:
    """A Plotly figure (`data` and `layout`), built with `assay.report.charts`. A terminal leaves it out."""

    figure: Mapping[str, Any]
    title: str = ""
    height: int = 300


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. `tiled` sets them side by side as cards; `folded` hides them until clicked."""

    title: str
    blocks: Sequence[Block]
    tiled: bool = False
    folded: bool = False


Block = Text | Code | Figures | Grid | Chart | Section


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    blocks: Sequence[Block]


def cell_text(value: object) -> str:
    """A cell of a grid, for people."""
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    if isinstance(value, str):
        return value if len(value) <= 300 else f"{value[:299]}…"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else show(value)
