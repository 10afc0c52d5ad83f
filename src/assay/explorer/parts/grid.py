"""A grid that pages, sorts and filters a frame of any size on the server."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl
from nicegui import ui

from assay.api.paging import Pages
from assay.core.errors import AssayError
from assay.core.names import ROW, plain
from assay.explorer.parts.layout import box, icon_button
from assay.report.blocks import cell_text

Marks = Callable[[pl.DataFrame], Mapping[tuple[int, str], tuple[str, str]]]
"""From the rows of a page to a CSS class and a tooltip for some of its cells, by place on the page and column."""
_MOST_COLUMNS = 60
_SHORT_NUMBER, _LONG_TEXT = 12, 48


class _Cells(ui.element, component="grid.js"):
    pass


class DataGrid(ui.element):
    """If the frame has `ROW`, that is shown as each row's number. Add the class `fill` to take all the height there is.

    `pick(position, column)` is called on a click or Enter, and `edit(position, column, text)` when a cell is typed
    over; a position is the row's place in the frame as it was given. `state` keeps the sort and filter.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        *,
        size: int = 50,
        filtering: bool = False,
        pick: Callable[[int, str], object] | None = None,
        edit: Callable[[int, str, str], object] | None = None,
        marks: Marks | None = None,
        state: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.classes("data-grid")
        self._size, self._marks, self._state = size, marks, {} if state is None else state
        self._start = self._first_column = self._requests = 0
        self._picked: int | None = None
        self._among: pl.Series | None = None
        self._pages = Pages.of(frame)
        with self:
            self.tools = box("line tools")
            """Beside the filter, for a page's own controls."""
            with self.tools:
                self._filter = self._filter_box() if filtering else None
            self._cells = _Cells()
            self._footer()
        self._cells.props.update(editable=edit is not None, pickable=pick is not None)
        self._cells.on("sort", lambda event: self._sort(self._names[event.args]))
        self._cells.on("turn", lambda event: self._turn(event.args))
        if pick:
            self._cells.on("pick", lambda event: self._pick(pick, *event.args))
        if edit:
            self._cells.on("edit", lambda event: edit(*self._cell(*event.args[:2]), event.args[2]))
        self.show(frame)

    def show(self, frame: pl.DataFrame, *, among: pl.Series | None = None, marks: Marks | None = None) -> None:
        """Show another frame, or only the rows that `among` marks, keeping the page, the sort and the filter."""
        self._requests += 1
        self._pages, self._among, self._marks = Pages.of(frame), among, marks or self._marks
        self._adopt(*self._arranged())

    def _arranged(self) -> tuple[Pages, str | None]:
        pages, state = self._pages, self._state
        by = state.get("by") if state.get("by") in pages.schema else None
        try:
            where, descending = state.get("where") or "", state.get("descending", False)
            return pages.arranged(where=where, by=by, descending=descending, among=self._among), None
        except AssayError as error:
            return Pages(pages.frame), str(error)

    async def _rearrange(self, **changes: Any) -> None:
        self._state.update(changes)
        self._requests = request = self._requests + 1
        found = await asyncio.to_thread(self._arranged)
        if request == self._requests and not self.is_deleted:
            self._start = 0
            self._adopt(*found)

    def _adopt(self, pages: Pages, error: str | None) -> None:
        self._pages = pages
        if self._filter:
            self._filter.props.update({"error": bool(error), "error-message": error})
        self._turn(0)

    async def _sort(self, name: str) -> None:
        """Ascending, then descending, then as given."""
        again, descending = self._state.get("by") == name, self._state.get("descending", False)
        await self._rearrange(by=None if again and descending else name, descending=again and not descending)

    def _filter_box(self) -> ui.input:
        field = ui.input(
            placeholder="Filter rows, such as  age > 30 AND city = 'Oslo'", value=self._state.get("where", "")
        )
        field.props('clearable aria-label="Filter rows"').classes("grow")
        field.on("keydown.enter", lambda: self._rearrange(where=field.value))
        return field.on("clear", lambda: self._rearrange(where=""))

    def _footer(self) -> None:
        with box("line footer nowrap") as self._foot:
            with box("line nowrap") as self._sideways:
                icon_button("chevron_left", "Earlier columns", lambda: self._turn(0, -1))
                self._column_span = ui.label().classes("muted")
                icon_button("chevron_right", "Later columns", lambda: self._turn(0, 1))
            self._span = ui.label().classes("muted span")
            self._back = [
                icon_button("first_page", "First page", lambda: self._turn(-self._pages.height)),
                icon_button("chevron_left", "Previous page", lambda: self._turn(-1)),
            ]
            self._forth = [
                icon_button("chevron_right", "Next page", lambda: self._turn(1)),
                icon_button("last_page", "Last page", lambda: self._turn(self._pages.height)),
            ]

    def _turn(self, pages: int, sideways: int = 0) -> None:
        height, total, names = self._pages.height, self._pages.frame.height, self._pages.schema.names
        self._start = start = _stepped(self._start, pages, self._size, height)
        self._first_column = first = _stepped(self._first_column, sideways, _MOST_COLUMNS, len(names))
        self._names = names[first : first + _MOST_COLUMNS]
        end = min(start + self._size, height)
        self._span.text = f"Rows {min(start + 1, end):,}–{end:,} of {height:,}" + f" (from {total:,})" * (
            total != height
        )
        self._column_span.text = f"Columns {first + 1:,}–{first + len(self._names):,} of {len(names):,}"
        self._sideways.visible = len(names) > _MOST_COLUMNS
        self._foot.visible = total > self._size or self._filter is not None or self._sideways.visible
        for control in self._back + self._forth:
            control.enabled = start > 0 if control in self._back else end < height
        self._cells.props["page"] = self._page()

    def _page(self) -> dict[str, Any]:
        rows, positions = self._pages.rows(self._start, self._size), self._pages.positions(self._start, self._size)
        values, places = [rows[name].to_list() for name in self._names], {n: c for c, n in enumerate(self._names)}
        texts = [list(map(_text, column)) for column in values]
        marks = self._marks(rows) if self._marks else {}
        order = "descending" if self._state.get("descending") else "ascending"
        return {
            "columns": [
                {
                    "name": plain(name),
                    "number": rows[name].dtype.is_numeric(),
                    "long": any(len(text or "") > _LONG_TEXT for text in column),
                    "sort": order if name == self._state.get("by") else None,
                }
                for name, column in zip(self._names, texts, strict=True)
            ],
            "rows": [list(row) for row in zip(*texts, strict=True)],
            "full": {
                f"{r},{c}": str(value)
                for c, column in enumerate(values)
                for r, value in enumerate(column)
                if isinstance(value, float | str) and texts[c][r] not in (value, str(value).removesuffix(".0"))
            },
            "labels": rows[ROW].to_list() if ROW in rows.columns else None,
            "marks": {f"{r},{places[name]}": mark for (r, name), mark in marks.items() if name in places},
            "picked": None if self._picked is None else positions.index_of(self._picked),
            "view": f"{self._start} {self._state}",
        }

    def _cell(self, row: int, column: int) -> tuple[int, str]:
        return self._pages.positions(self._start, self._size)[row], self._names[column]

    def _pick(self, pick: Callable[[int, str], object], row: int, column: int) -> object:
        self._picked, name = self._cell(row, column)
        self._turn(0)
        return pick(self._picked, name)


def _stepped(start: int, steps: int, size: int, total: int) -> int:
    return max(0, min(start // size + steps, (total - 1) // size)) * size


def _text(value: Any) -> str | None:
    if isinstance(value, float) and len(exact := repr(value).removesuffix(".0")) <= _SHORT_NUMBER and abs(value) >= 1:
        return exact
    return None if value is None else cell_text(value)
