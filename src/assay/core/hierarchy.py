"""Concept hierarchies that users write: labels under broader labels, or ranges of numbers under named bins."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import polars as pl

from assay.core.cells import try_cell
from assay.core.errors import AssayError
from assay.core.wording import show

MOST_LEVELS = 20
_TOO_DEEP = f"the hierarchy has more than {MOST_LEVELS} levels."
_NUMBER = r"\s*([-+]?(?:inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?))\s*"
_RANGE = re.compile(rf"([\[(]){_NUMBER},{_NUMBER}([\])])", re.IGNORECASE)


@dataclass(eq=False)
class _Concept:
    name: Any
    parent: _Concept | None
    height: int = 0
    """The number of steps down to its farthest leaf."""

    def line(self) -> Iterator[_Concept]:
        """Itself, and then each concept above it."""
        concept: _Concept | None = self
        while concept:
            yield concept
            concept = concept.parent

    def at(self, level: int) -> str:
        found = next(c for c in self.line() if c.height >= level or c.parent is None)
        return _text(found.name)


@dataclass
class Hierarchy:
    """Level 0 is the leaves, level 1 their parents, and so on. A value at or above the level asked for stays.

    >>> places = Hierarchy.of({"Europe": {"France": ["Paris", "Lyon"]}})
    >>> places.mapping(1)
    {'Europe': 'Europe', 'France': 'France', 'Paris': 'France', 'Lyon': 'France'}
    """

    concepts: dict[str, _Concept] = field(default_factory=dict)

    @classmethod
    def of(cls, nested: Mapping[Any, Any]) -> Hierarchy:
        """From parents to their children: a list, a single value, or again such a mapping."""
        hierarchy = cls()
        hierarchy._add(nested, None, 0)
        hierarchy.ranges(0)
        return hierarchy

    def _add(self, children: Any, parent: _Concept | None, depth: int) -> None:
        if depth > 2 * MOST_LEVELS:
            raise AssayError(_TOO_DEEP)
        if isinstance(children, Mapping):
            for name, below in children.items():
                self._add(below, self._concept(name, parent), depth + 1)
        elif isinstance(children, list | tuple):
            for child in children:
                self._add(child, parent, depth + 1)
        elif children is not None:
            self._concept(children, parent)

    def _concept(self, name: Any, parent: _Concept | None) -> _Concept:
        known = self.concepts.get(_text(name))
        if known and (parent is None or known.parent is parent):
            return known
        if known and parent and known is not parent and known in parent.line():
            raise AssayError(f"the hierarchy puts {show(name)} under itself.")
        if known and parent and known is not parent and known.parent:
            homes = f"under {show(known.parent.name)} and under {show(parent.name)}"
            raise AssayError(f"the hierarchy has {show(name)} {homes}. Give it one place.")
        # A city may share its state's name; a value then means the city.
        concept = known if known and known is not parent else _Concept(name, parent)
        concept.parent, self.concepts[_text(name)] = parent, concept
        for height, above in enumerate(concept.line(), concept.height):
            above.height = max(above.height, height)
            if height > MOST_LEVELS:
                raise AssayError(_TOO_DEEP)
        return concept

    def mapping(self, level: int) -> dict[str, str]:
        """From every name in the hierarchy to its concept at a level."""
        return {name: concept.at(level) for name, concept in self.concepts.items()}

    def ranges(self, level: int) -> list[tuple[float, float, str]]:
        """The leaves that are written like "[0, 18)", in order: from, below, and the concept at a level."""
        found = []
        for name, concept in self.concepts.items():
            if concept.height == 0 and (match := _RANGE.fullmatch(name.strip())):
                low, high = float(match[2]), float(match[3])
                low = math.nextafter(low, math.inf) if match[1] == "(" and math.isfinite(low) else low
                high = math.nextafter(high, math.inf) if match[4] == "]" else high
                if low >= high:
                    raise AssayError(f"the range {name} holds no number. Put its lower end first.")
                found.append((low, high, name))
        for (_, end, first), (start, _, second) in pairwise(found := sorted(found)):
            if start < end:
                raise AssayError(f"the ranges {first} and {second} overlap. A number can have only one place.")
        return [(low, high, self.concepts[name].at(level)) for low, high, name in found]

    def concept_of(self, values: pl.Expr, dtype: pl.DataType, level: int) -> pl.Expr:
        """Each value's concept at a level, as text; missing where the hierarchy does not list it."""
        listed = {try_cell(name, dtype): concept for name, concept in self.mapping(level).items()}
        listed.pop(None, None)
        if dtype.is_integer():
            listed = {cell: name for cell, name in listed.items() if isinstance(cell, int) and abs(cell) < 2**63}
        keys = pl.Series(list(listed), dtype=pl.Int64 if dtype.is_integer() else dtype, strict=False)
        named = values.cast(keys.dtype, strict=False).replace_strict(
            keys, pl.Series(list(listed.values()), dtype=pl.String), default=None
        )
        if not dtype.is_numeric() or not (ranges := self.ranges(level)):
            return named
        ends = pl.Series([end for low, high, _ in ranges for end in (low, high)])
        names = pl.Series([None, *(part for _, _, name in ranges for part in (name, None))], dtype=pl.String)
        within = pl.lit(names).gather(pl.lit(ends).search_sorted(values.cast(pl.Float64), side="right"))
        return pl.when(values.is_not_null()).then(named.fill_null(within))


def _text(name: Any) -> str:
    return str(try_cell(name, pl.String()))
