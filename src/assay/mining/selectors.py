"""The conditions that describe subgroups, and the rows that meet each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from assay.algorithms.bitsets import Bits, scatter
from assay.algorithms.lists import Offsets
from assay.core.conditions import Condition, Rule
from assay.core.errors import AssayError, warn
from assay.core.names import plain
from assay.core.schema import Column
from assay.core.wording import count, show
from assay.mining.coded_columns import CodedColumn, binned, labelled

_MOST_BYTES = 4e9
_MOST_BYTES_OF_LABELS = 2.5e8
_MANY_LABELS = 1000


@dataclass(frozen=True)
class Selectors:
    """One column's conditions, each a span of its codes: a label, or a run of bins."""

    column: CodedColumn
    spans: list[tuple[int, int]]

    def conditions(self) -> list[Condition]:
        name, values = self.column.name, self.column.values

        def condition(first: int, end: int) -> Condition:
            if not self.column.binned:
                return Condition(name, "=", values[first])
            if first == 0:
                return Condition(name, "<=", values[end - 1])
            if end == self.column.size:
                return Condition(name, ">", values[first - 1])
            return Condition(name, "between", values[first - 1], values[end - 1])

        return [condition(*span) for span in self.spans]

    def cover(self, rows: Offsets, bits: Bits) -> None:
        """Mark in each condition's line of `bits` which of these rows meet it."""
        size, (firsts, ends) = self.column.size, np.array(self.spans).T
        # A gap has the code -1, which picks the last of these lines.
        lines = np.full(size + 1, -1, np.int32)
        if self.column.binned:
            lines[:size], marked = np.arange(1, size + 1), np.zeros((size + 1, bits.shape[1]), np.uint64)
        else:
            lines[firsts], marked = np.arange(len(firsts)), bits
        scatter(np.arange(len(rows) + 1), self.column.codes[rows], lines, marked)
        if self.column.binned:
            up_to = np.bitwise_or.accumulate(marked)
            np.bitwise_xor(up_to[ends], up_to[firsts], out=bits)


def selectors_of(frame: pl.DataFrame, columns: Iterable[Column], bins: int, least: int) -> list[Selectors]:
    """The conditions that at least `least` rows meet."""
    found = []
    for column in columns:
        coded = labelled(frame[column.name]) if column.is_label else binned(frame[column.name], bins)
        size, before = coded.size, np.cumsum(np.bincount(coded.codes + 1, minlength=coded.size + 1)).tolist()
        spans = [(code, code + 1) for code in range(size)]
        if coded.binned:  # Open intervals come first, so that they win ties.
            inner = range(1, size)
            spans = [*((0, cut) for cut in inner), *((cut, size) for cut in inner), *combinations(inner, 2)]
        spans = [(first, end) for first, end in spans if before[end] - before[first] >= least]
        if column.is_label and len(spans) > max(_MANY_LABELS, 8 * _MOST_BYTES_OF_LABELS / frame.height):
            warn(f'left out column "{plain(column.name)}": it has {count(len(spans), "label")}. Raise --min-size.')
        elif spans:
            found.append(Selectors(coded, spans))
    if (total := sum(len(own.spans) for own in found)) * frame.height / 8 > _MOST_BYTES:
        raise AssayError(
            f"{count(total, 'condition')} on {count(frame.height, 'row')} would take over {_MOST_BYTES / 1e9:g} GB. "
            "Use fewer --bins, or --exclude some columns."
        )
    return found


def covers_of(selectors: Sequence[Selectors], rows: Offsets) -> Bits:
    """For each condition, which of these rows meet it."""
    bits, start = np.zeros((sum(len(own.spans) for own in selectors), (len(rows) + 63) // 64), np.uint64), 0
    for own in selectors:
        own.cover(rows, bits[start : start + len(own.spans)])
        start += len(own.spans)
    return bits


def described(description: str, selectors: Iterable[Selectors]) -> Rule:
    """The conjunction that has this description."""
    by_text = {str(condition): condition for own in selectors for condition in own.conditions()}
    conditions, pending = [], []
    for piece in description.split(" and "):  # A name or a label may hold " and " too.
        pending.append(piece)
        if (text := " and ".join(pending)) in by_text:
            conditions.append(by_text[text])
            pending = []
    if pending:
        raise AssayError(f"{show(' and '.join(pending), 80)} is no condition of this table with these bins.")
    return Rule(tuple(conditions))
