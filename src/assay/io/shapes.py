"""What cells and columns look like, which is the evidence for a table's layout. No value is parsed here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

Shape = Literal["missing", "figure", "word"]
"""A figure is a number, an amount, a date or a time."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
FIGURE = re.compile(
    r"(?i)[-+−(<>~]?[$€£¥₹]? ?[-+]?[.,]?\d[\d.,'’ \xa0\u202f:/+-]*(?:e[-+]?\d+|[kmb%$€£]|[ap]m)?[)+]?"
    r"|[-+]?inf(?:inity)?"
    rf"|\d{{4}}-\d\d-\d\dT[\d:.,+Z-]+|(?:\d\d?(?:st|nd|rd|th)?[ -])?{_MONTH}[ -]\d[\d ,:-]*"
)
_MISSING = re.compile(r"(?i)|[?.–—-]|--|n/?a|n\.a\.|nan|null|none|nil|unknown|missing|\\N|#[A-Z/0]+[!?]|#N/A")
_RULE = re.compile(r"[-=_+|:\s]*")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|//|%(?: |%|$)|```|--\s|/\*")
_MOSTLY = 0.8


@dataclass(frozen=True)
class Record:
    """One row as it was written. `fault` says why its cells cannot be trusted."""

    line: int
    cells: Sequence[str]
    text: str
    fault: str = ""

    @cached_property
    def filled(self) -> dict[int, str]:
        """The cells that hold something, trimmed, by position."""
        return {index: text for index, cell in enumerate(self.cells) if (text := cell.strip())}

    @property
    def first(self) -> str:
        return next(iter(self.filled.values()), "")

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return max(self.filled, default=-1) + 1

    @property
    def is_comment(self) -> bool:
        return _COMMENT.match(self.first) is not None

    @property
    def is_rule(self) -> bool:
        """Whether it is a line drawn in dashes, as under the header of a printed table."""
        return ("---" in self.text or "===" in self.text) and all(map(_RULE.fullmatch, self.cells))


@lru_cache(maxsize=4096)
def _short_shape(cell: str) -> Shape:
    return "missing" if _MISSING.fullmatch(cell) else "figure" if FIGURE.fullmatch(cell) else "word"


def shape_of(cell: str) -> Shape:
    """The shape of a trimmed cell.

    >>> [shape_of(cell) for cell in ("$1,200.50", "31 Jan 2024", "n/a", "Q1", "2nd")]
    ['figure', 'figure', 'missing', 'word', 'word']
    """
    return _short_shape(cell) if len(cell) <= 40 else "word"


class Sample:
    """Some rows of data, column by column."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = [record for record in records if record.filled]
        self.columns: dict[int, list[str]] = {}
        for record in self.records:
            for index, cell in record.filled.items():
                self.columns.setdefault(index, []).append(cell)

    @cached_property
    def shapes(self) -> dict[int, Shape]:
        """The shape of each column that mostly has one."""
        found: dict[int, Shape] = {}
        for index, cells in self.columns.items():
            shapes = list(map(shape_of, cells))
            figures, words = shapes.count("figure"), shapes.count("word")
            if figures and figures >= _MOSTLY * (figures + words):
                found[index] = "figure"
            elif words and not figures:
                found[index] = "word"
        return found

    @cached_property
    def levels(self) -> dict[int, set[str]]:
        return {index: set(cells) for index, cells in self.columns.items()}

    def over_figures(self, record: Record, shape: Shape) -> list[str]:
        """The cells of a record that have this shape and lie in columns of figures."""
        cells = record.filled.items()
        return [cell for index, cell in cells if self.shapes.get(index) == "figure" and shape_of(cell) == shape]

    def misfit(self, record: Record) -> int | None:
        """The position of the first cell that does not belong in its column."""
        for index, cell in record.filled.items():
            shape = shape_of(cell)
            if shape == "missing" or cell in self.levels.get(index, ()):
                continue
            if self.shapes.get(index, shape) != shape:
                return index
            if shape == "word" and cell in self.levels.get(index + 1, ()):
                return index
        return None
