"""Moving up and down dimensions: along the calendar, or along a chain of columns such as country, state, city."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from assay.core.errors import AssayError, UsageError, did_you_mean
from assay.core.names import guarded, loose, plain
from assay.core.schema import Column, Schema
from assay.olap.axes import CALENDAR, Axis, calendar_of, is_dated

Declared = Mapping[str, Sequence[str]] | Sequence[str] | str
"""Chains of columns, coarsest first: `{"place": ["country", "city"]}`, or texts like "place=country,city"."""
Axes = tuple[Axis, ...]
_SIDE_STEPS = {("week", -1): "year", ("week", 1): "day", ("weekday", -1): None, ("weekday", 1): "day"}


def declared_chains(declared: Declared, schema: Schema) -> dict[str, list[str]]:
    """Chains by name, with their columns as the schema spells them."""
    if not isinstance(declared, Mapping):
        texts = [text.rpartition("=") for text in ([declared] if isinstance(declared, str) else declared)]
        declared = {name.strip() or chain: chain for name, _, chain in texts}
    chains = {}
    for name, chain in declared.items():
        columns = [part.strip() for part in re.split("[,>]", chain)] if isinstance(chain, str) else chain
        chains[name] = list(dict.fromkeys(map(schema.find, columns)))
        if len(chains[name]) < 2:
            raise UsageError(f'hierarchy "{name}" needs two columns or more, coarsest first: place=country,city.')
    return chains


@dataclass(frozen=True)
class Hierarchies:
    """The ways up and down in one table. `found` and `typed` take work, and are called only when they are needed."""

    schema: Schema
    declared: dict[str, list[str]]
    found: Callable[[], list[list[str]]]
    typed: Callable[[str], Column]

    def axes(self, text: str) -> Axes:
        """What DIM or DIM:LEVEL stands for. A level of a declared hierarchy comes with those above it."""
        if column := self._column(text):
            return (Axis(column),)
        if "," in text and not self._column(text.rpartition(":")[0]):
            return tuple(axis for part in text.split(",") for axis in self.axes(part.strip()))
        name, _, level = (part.strip() for part in (text.rpartition(":") if ":" in text else (text, "", "")))
        if chain := self.declared.get(name):
            place = self._place(level, chain, name) if level else 0
            return tuple(map(Axis, chain[: place + 1]))
        column = self.schema.find(name)
        if (unit := level.lower().removesuffix("s")) in CALENDAR and (self._dated(column) or not self._column(level)):
            return (Axis(column, unit),)
        if self._dated(column):
            levels = calendar_of(self.typed(column))
            hint = did_you_mean(level, levels) or f" It has {', '.join(levels)}."
            raise UsageError(f'the calendar has no level "{level}".{hint}')
        chain = self._chain(column, self._column(level))
        return (Axis(chain[self._place(level, chain, name)]),)

    def rolled_up(self, by: Axes, text: str | None) -> Axes:
        """One level coarser, or to the level named; past the top, the dimension goes."""
        if (axis := self.shown(by, text)) is None:
            raise UsageError(f'"{text or ""}" is not a dimension here. There are: {", ".join(map(str, by)) or "none"}.')
        if text and self._names_level(text, axis):
            wanted = self.axes(text)
            finer = self._below(wanted[-1].column) if wanted[-1].level is None else []
            return tuple(kept for kept in _replaced(by, axis, wanted) if kept.column not in finer)
        if self._dated(axis.column):
            level = self._next_level(axis, -1)
            return _replaced(by, axis, [Axis(axis.column, level)] if level else [])
        chain = self._chain(axis.column)
        return _replaced(by, axis, [Axis(parent) for parent in chain[: chain.index(axis.column)][-1:]])

    def drilled_down(self, by: Axes, text: str | None) -> Axes:
        """One level finer, or to the level named. A dimension that is not shown yet is added."""
        axis = self.shown(by, text)
        if text and (axis is None or self._names_level(text, axis)):
            wanted = self.axes(text)
            if axis is None:
                return tuple(dict.fromkeys([*by, *wanted]))
            return _replaced(by, axis, wanted if axis.column == wanted[-1].column else [axis, *wanted])
        if axis is None:
            raise UsageError("name the dimension to drill down into.")
        if self._dated(axis.column):
            if level := self._next_level(axis, 1):
                return _replaced(by, axis, [Axis(axis.column, level)])
        elif finer := [Axis(column) for column in self._below(axis.column) if Axis(column) not in by]:
            return _replaced(by, axis, [axis, finer[0]])
        raise UsageError(f'"{axis}" has no finer level. Declare a hierarchy, or drill down into another column.')

    def shown(self, by: Axes, text: str | None) -> Axis | None:
        """The finest axis of `by` that belongs to the dimension named; without a name, the last."""
        if text is None:
            return by[-1] if by else None
        if named := [axis for axis in by if loose(axis.name) == loose(text)]:
            return named[-1]
        name = text if self._column(text) or ":" not in text else text.rpartition(":")[0].strip()
        columns = self.declared.get(name) or [self.schema.find(name)]
        return max(
            (a for a in reversed(by) if a.column in columns), key=lambda a: columns.index(a.column), default=None
        )

    def _names_level(self, text: str, axis: Axis) -> bool:
        return ":" in text and not self._column(text) and self.axes(text)[-1] != axis

    def _column(self, text: str) -> str | None:
        known = guarded(text) in self.schema or any(loose(name) == loose(text) for name in self.schema.names)
        return self.schema.find(text) if known else None

    def _dated(self, column: str) -> bool:
        return is_dated(self.typed(column))

    def _chain(self, column: str, other: str | None = None) -> list[str]:
        """The hierarchy that holds a column: a declared one, a found one, or else the column alone."""

        def holding(chains: Iterable[list[str]]) -> list[str] | None:
            return next((chain for chain in chains if column in chain and (other is None or other in chain)), None)

        return holding(self.declared.values()) or holding(self.found()) or [column]

    def _below(self, column: str) -> list[str]:
        chain = self._chain(column)
        return chain[chain.index(column) + 1 :]

    def _place(self, level: str, chain: list[str], name: str) -> int:
        if (column := self._column(level)) not in chain:
            known = f"Its levels are {', '.join(map(plain, chain))}." if len(chain) > 1 else "None was found for it."
            raise AssayError(f'"{name}" has no level "{level}". {known} Declare one with --hierarchy NAME=TOP,...')
        return chain.index(column)

    def _next_level(self, axis: Axis, step: int) -> str | None:
        if axis.level and (axis.level, step) in _SIDE_STEPS:
            return _SIDE_STEPS[axis.level, step]
        column = self.typed(axis.column)
        levels = [level for level in calendar_of(column) if (level, 1) not in _SIDE_STEPS]
        if "hour" in levels and axis.level is None:
            return "day" if step < 0 else None
        place = levels.index(axis.level or levels[-1]) + step
        return levels[place] if 0 <= place < len(levels) else None


def _replaced(by: Axes, old: Axis, new: Sequence[Axis]) -> Axes:
    return tuple(dict.fromkeys(axis for shown in by for axis in (new if shown == old else [shown])))
