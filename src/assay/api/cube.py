"""`cube` and `Cube`: measures by dimension, at any level."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from assay.api.facts import Facts
from assay.api.inputs import warn_of_malformed
from assay.api.outputs import Frame, Output, check_table_output, deliver
from assay.api.result import Result
from assay.core.errors import AssayError, UsageError, did_you_mean
from assay.core.names import with_row_numbers
from assay.core.wording import listing, show
from assay.evaluation.labels import label_text, matching
from assay.io import Data, ReadKeywords, ReadOptions
from assay.olap.axes import Axis
from assay.olap.hierarchies import Declared, Hierarchies, declared_chains
from assay.olap.layout import Layout, laid_out
from assay.olap.offers import measures_of
from assay.olap.query import Measure, Query, Totals, key_of
from assay.recipe.sources import Engine, Resources, is_spark_frame, open_source
from assay.report.blocks import Block, Grid, Page

Texts = str | Sequence[str]
Measures = Texts | Mapping[str, str]
_MOST_CLASSES = 12


class Cube(Result):
    """A view of a table by dimensions. Each verb gives a new view of the same rows, and `frame` is its table.

    >>> from datetime import date
    >>> days = [date(2024, 1, 15), date(2024, 3, 31), date(2024, 4, 1)]
    >>> sales = pl.DataFrame({"day": days, "region": ["N", "S", "N"], "amount": [10, 5, 7]})
    >>> view = Cube(sales, by=["day:month", "region"], measure="sum(amount) AS total")
    >>> view.roll_up("day").slice("region", "N").frame.rows()
    [('2024-Q1', 10), ('2024-Q2', 7)]
    >>> view.roll_up("day:year").pivot("region").totals().frame.rows(named=True)[0]
    {'day_year': '2024', 'N': 17, 'S': 5, 'Total': 22}
    """

    def __init__(
        self,
        data: Data,
        by: Texts = (),
        measure: Measures = (),
        *,
        hierarchy: Declared = (),
        memory_limit: int | str | None = None,
        engine: Engine | None = None,
        master: str | None = None,
        **read: Unpack[ReadKeywords],
    ) -> None:
        source = open_source(data, ReadOptions(**read), resources=Resources(memory_limit, engine=engine, master=master))
        warn_of_malformed(source.loaded.reading.source, source.loaded.malformed, source.loaded.malformed_count)
        self._facts = facts = Facts(source)
        schema = source.table.schema
        self._ways = Hierarchies(schema, declared_chains(hierarchy, schema), lambda: facts.hierarchies, facts.column)
        self.query = Query(self._axes(by), _measures(measure))

    @property
    def frame(self) -> pl.DataFrame:
        """The view as a table, sorted by dimension."""
        return self.layout.frame

    @property
    def layout(self) -> Layout:
        """The table, with the `members` that each of its cells stands for."""
        return laid_out(self.query, *self._facts.cells(self.query))

    @property
    def rows(self) -> pl.DataFrame:
        """The source's rows that are in the view, each with its number."""
        return with_row_numbers(self._facts.rows(self.query))

    @property
    def offered_dimensions(self) -> list[str]:
        """What the table can well be viewed by, the best first."""
        return [str(axis) for axis in self._facts.dimensions]

    @property
    def offered_measures(self) -> list[str]:
        """The count of rows, and the usual summaries of each column of numbers."""
        return measures_of(self._facts.schema)

    @property
    def dimensions(self) -> list[str]:
        """What the view is by, as `by` takes it."""
        return [str(axis) for axis in self.query.axes]

    @property
    def hierarchies(self) -> list[list[str]]:
        """The declared and the found chains of columns, coarsest first."""
        return [*self._ways.declared.values(), *self._facts.hierarchies]

    def overview(self) -> Cube:
        """A first view: by the best dimension, with the target's classes across the top if they are few."""
        offered, target = self._facts.dimensions, self._facts.loaded.schema.target
        few = target and Axis(target.name) in offered and self._members(Axis(target.name)).height <= _MOST_CLASSES
        across = Axis(target.name) if target and few and len(offered) > 1 else None
        return self._but(by=tuple(axis for axis in offered if axis != across)[:1], pivot=across)

    def by(self, *dimensions: str) -> Cube:
        """By these dimensions instead, each a column, `column:level` or `hierarchy:level`."""
        return self._but(by=self._axes(dimensions), pivot=None)

    def measure(self, *measures: str, **named: str) -> Cube:
        """With these SQL aggregates instead."""
        return self._but(measures=_measures(measures) + _measures(named))

    def where(self, *conditions: str) -> Cube:
        """Only the rows that meet these SQL conditions."""
        return self._but(where=(*self.query.where, *conditions))

    def slice(self, dimension: str | None = None, member: object = None, /, **members: object) -> Cube:
        """Only one member of a dimension, which leaves the view. None is the missing member."""
        chosen = members if dimension is None else {dimension: member, **members}
        diced = self.dice({name: [value] for name, value in chosen.items()})
        gone = [axis for axis, _ in diced.query.members[len(self.query.members) :]]
        return diced._showing(tuple(axis for axis in self.query.axes if axis not in gone))

    def dice(self, members: Mapping[str, object] | None = None, /, **more: object) -> Cube:
        """Only some members of each of these dimensions, which stay in the view."""
        wanted = [(self._axis(name), values) for name, values in {**(members or {}), **more}.items()]
        return self._but(members=(*self.query.members, *((axis, self._keys(axis, values)) for axis, values in wanted)))

    def roll_up(self, dimension: str | None = None) -> Cube:
        """A level coarser along a dimension (the last, unless named), or up to `dimension:level`."""
        return self._showing(self._ways.rolled_up(tuple(self.query.axes), dimension))

    def drill_down(self, dimension: str | None = None) -> Cube:
        """A level finer, or down to `dimension:level`. A dimension that is not in the view is added."""
        return self._showing(self._ways.drilled_down(tuple(self.query.axes), dimension))

    def drill_into(self, members: Mapping[str, object]) -> Cube:
        """The inside of some members: their rows, a level finer than the last, or else by another dimension."""
        view, last = self.dice({name: [member] for name, member in members.items()}), list(members)[-1]
        with suppress(UsageError):
            view = view.drill_down(last)
        fixed = [axis for axis, keys in view.query.members if len(keys) == 1]
        free = tuple(axis for axis in view.query.axes if axis not in fixed)
        if any(axis != view.query.pivot for axis in free):
            return view._showing(free)
        used = {axis.column for axis in [*free, *fixed]}
        unused = [axis for axis in self._facts.dimensions if axis.column not in used]
        return view._showing((unused[0], *free)) if unused else view

    def pivot(self, dimension: str | None) -> Cube:
        """With this dimension's members across the top. None turns them back into rows."""
        shown = tuple(self.query.axes)
        if dimension is None:
            return self._but(by=shown, pivot=None)
        axis = self._axis(dimension)
        return self._but(by=shown if axis in shown else (*shown, *self._axes(dimension)), pivot=axis)

    def totals(self, which: Totals = True) -> Cube:
        """With subtotals and a grand total; "all" gives a total for every combination of dimensions."""
        if which not in (True, False, "all"):
            raise UsageError(f'totals are True, False or "all", not {show(which)}.')
        return self._but(totals=which)

    def members(self, dimension: str) -> list[Any]:
        """The members of a dimension in the whole table, in order."""
        return self._members(self._axis(dimension))["member"].to_list()

    def brief(self) -> list[Block]:
        return [Grid(self.frame)]

    def page(self) -> Page:
        return Page("Cube", self._facts.loaded.reading.source, [Grid(self.frame, most=5_000)])

    def to_json(self) -> dict[str, Any]:
        return {"rows": (frame := self.frame).height, "columns": frame.columns, "data": frame}

    def _but(self, **changes: Any) -> Cube:
        view = copy(self)
        view.query = replace(self.query, **changes)
        return view

    def _showing(self, axes: tuple[Axis, ...]) -> Cube:
        """A pivot follows its dimension to another level."""
        pivot, before = self.query.pivot, self.query.axes
        if pivot is not None and pivot not in axes:
            pivot = next((axis for axis in reversed(axes) if axis not in before), None)
        return self._but(by=axes, pivot=pivot)

    def _axes(self, dimensions: Texts) -> tuple[Axis, ...]:
        return tuple(dict.fromkeys(axis for text in _texts(dimensions) for axis in self._ways.axes(text)))

    def _axis(self, dimension: str) -> Axis:
        """The axis named; a bare name stands for the level at which its dimension is shown."""
        shown = None if ":" in dimension else self._ways.shown(tuple(self.query.axes), dimension)
        return shown or self._ways.axes(dimension)[-1]

    def _members(self, axis: Axis) -> pl.DataFrame:
        (cells, schema), key = self._facts.cells(Query((axis,), ((f"{axis}_rows", "count(*)"),))), pl.col(key_of(0))
        return cells.sort(axis.order(key, schema), nulls_last=True).select(key=key, member=axis.member(key))

    def _keys(self, axis: Axis, wanted: object) -> tuple[Any, ...]:
        keys, members = (values.to_list() for values in self._members(axis))
        exact, found = {label_text(member): place for place, member in enumerate(members)}, []
        for value in wanted if isinstance(wanted, Collection) and not isinstance(wanted, str) else [wanted]:
            place = None if value is None else exact.get(label_text(value))
            if value is not None and (place := matching(value, members) if place is None else place) is None:
                hint = did_you_mean(str(value), list(exact)[:5_000]) or f" It has {listing(exact, 5)}."
                raise AssayError(f'"{axis}" has no member {show(value)}.{hint}')
            found.append(None if place is None else keys[place])
        return tuple(found)


def cube(
    data: Data,
    output: Output = None,
    *,
    by: Texts = (),
    measure: Measures = (),
    where: Texts | None = None,
    totals: Totals = False,
    all_totals: bool = False,
    pivot: str | None = None,
    hierarchy: Declared = (),
    memory_limit: int | str | None = None,
    engine: Engine | None = None,
    master: str | None = None,
    **read: Unpack[ReadKeywords],
) -> Frame:
    """Measures, which are SQL aggregates, by dimension. Without any, the rows are counted.

    >>> sales = pl.DataFrame({"region": ["N", "N", None], "amount": [10, 5, 7]})
    >>> cube(sales, by="region", measure="avg(amount) AS mean").rows()
    [('N', 7.5), (None, 7.0)]
    """
    check_table_output(output, data, read)
    view = Cube(data, by, measure, hierarchy=hierarchy, memory_limit=memory_limit, engine=engine, master=master, **read)
    view = view.where(*_texts(where)).pivot(pivot).totals("all" if all_totals else totals)
    cells = deliver(view.frame, output, data, view._facts.loaded)
    if not is_spark_frame(data):
        return cells
    from assay.engines.spark.delivery import sent

    return sent(cells, data.sparkSession)


def _texts(texts: Texts | None) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts or ()


def _measures(measures: Measures) -> tuple[Measure, ...]:
    return tuple(measures.items()) if isinstance(measures, Mapping) else tuple((None, t) for t in _texts(measures))
