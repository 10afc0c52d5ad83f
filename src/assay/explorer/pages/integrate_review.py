"""The review of a merge. Its matches come from the plan, so they can be mended even when the merge fails."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import polars as pl
from nicegui import ui

from assay.algorithms.conflicts import Policy
from assay.api.integrate import Merge
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, ROW, guard, guarded
from assay.core.wording import count
from assay.explorer.parts.forms import Form
from assay.explorer.parts.grid import DataGrid
from assay.explorer.parts.layout import box, button, code, dialog, icon_button, message, select
from assay.integration.plan import ColumnPlan, DropPlan, PairPlan, Plan
from assay.integration.review import Decision, column_decisions, pair_decisions
from assay.report.integration import changes_of

_POLICIES = get_args(Policy)
_OF_THE_PLAN = ("Columns", "Doubtful rows")
_OF_THE_MERGE = ("Conflicts", "Unmatched rows", "Result")
_MOST_POLICIES = 12
_PLACE = f"{HIDDEN}place"


class Review(ui.element):
    """`decided(plan)` is called after each change to the plan."""

    def __init__(self, settings: dict[str, Any], decided: Callable[[Plan], object]) -> None:
        super().__init__()
        self.classes("review stack")
        self._settings, self._decided = settings, decided
        self._plan: Plan | None = None
        self._merge: Merge | None = None
        self._views: dict[str, Callable[..., None]] = {
            "Columns": self._columns,
            "Doubtful rows": self._pairs,
            "Conflicts": self._conflicts,
            "Unmatched rows": self._unmatched,
            "Result": self._result,
            "Plan": lambda plan: code(plan.to_yaml()),
        }
        with self:
            with ui.tabs() as self._tabs:
                for title in self._views:
                    ui.tab(title)
            self._tabs.set_value(settings.get("tab") if settings.get("tab") in self._views else _OF_THE_PLAN[0])
            self._tabs.on_value_change(self._draw)
            self._body = box("stack tight")

    def show(self, plan: Plan | None, merge: Merge | None) -> None:
        """A list that has not changed is left alone, so that it keeps the keyboard's place."""
        same = bool(plan and self._plan and plan.spec() == self._plan.spec())
        self._plan, self._merge, self.visible = self._plan if same else plan, merge, plan is not None
        if not (same and self._tabs.value in _OF_THE_PLAN):
            self._draw()

    def _draw(self) -> None:
        self._settings["tab"] = tab = str(self._tabs.value)
        with self._body.clear():
            if self._plan:
                self._views[tab](self._plan)
                if self._merge is None and tab in _OF_THE_MERGE:
                    message("The rows appear here once the merge has run.")

    def _columns(self, plan: Plan) -> None:
        decisions = column_decisions(plan)
        apart = [d for d in decisions if isinstance(d.entry, ColumnPlan) and d.entry.into is None]
        for decision in (d for d in decisions if not any(d is other for other in apart)):
            self._line(plan, decision)
        if apart:
            with ui.expansion(f"{count(len(apart), 'column')} with no match").props("dense"):
                for decision in apart:
                    self._line(plan, decision)

    def _pairs(self, plan: Plan) -> None:
        decisions = pair_decisions(plan)
        message("Accept two rows that are one thing. Until then they stay apart." if decisions else "None is in doubt.")
        for decision in decisions:
            self._line(plan, decision)

    def _line(self, plan: Plan, decision: Decision) -> None:
        def decide(accepted: bool) -> None:
            decision.decide(accepted)
            self._decided(plan)

        entry = decision.entry
        with box("line nowrap decision"):
            ui.label(decision.source or "Leave out").classes("muted origin")
            with box("grow"):
                for text in _texts(entry):
                    ui.label(text).classes("match")
                message(entry.reason)
            if decision.needed:
                message("Rows are matched by it")
            elif not isinstance(entry, ColumnPlan) or entry.into is not None:
                choices = {True: "Accept", False: "Decline"}
                ui.toggle(choices, value=decision.accepted, on_change=lambda event: decide(event.value))
            if isinstance(entry, ColumnPlan):
                icon_button("edit", f"Edit the match of {entry.column}", partial(self._edit, plan, decision, entry))

    def _edit(self, plan: Plan, decision: Decision, entry: ColumnPlan) -> None:
        def apply() -> None:
            try:
                edited = form.parsed()
            except AssayError as error:
                form.blame(str(error))
                return
            for name in form.controls:
                setattr(entry, name, getattr(edited, name))
            decision.decide(True)
            window.close()
            self._draw()
            self._decided(plan)

        before = plan.sources[: [source.name for source in plan.sources].index(decision.source)]
        targets = [other.into or other.column for source in before for other in source.columns if other.enabled]
        values, choices = entry.model_dump(exclude_defaults=True), {"into": list(dict.fromkeys(targets))}
        with dialog(f"{decision.source}: {entry.column}", 640) as window:
            form = Form(_Match, values, choices=choices, skip=("column", "enabled", "reason"), submit=apply)
            form.classes("columns")
            with box("line end"):
                button("Apply", apply, primary=True)

    def _conflicts(self, plan: Plan) -> None:
        def change(name: str, value: Any) -> None:
            setattr(plan, name, value)
            self._decided(plan)

        def settle(column: str, policy: Policy | None) -> None:
            others = {name: kept for name, kept in plan.policies.items() if name != column}
            change("policies", others | ({column: policy} if policy else {}))

        names = [source.name for source in plan.sources]
        trusted = plan.priority or names
        disputed = self._merge.conflicts["column"].unique(maintain_order=True).to_list() if self._merge else []
        with box("form columns"):
            select("Settle conflicts by", _POLICIES, plan.policy, partial(change, "policy"))
            select(
                "Trust most",
                names,
                trusted[0],
                lambda first: change("priority", list(dict.fromkeys([first, *trusted]))),
            )
            for column in dict.fromkeys([*plan.policies, *disputed[:_MOST_POLICIES]]):
                select(
                    f"Settle {column} by", _POLICIES, plan.policies.get(column), partial(settle, column), clearable=True
                )
        if self._merge:
            message("Each line is a value that lost to the one kept.")
            DataGrid(self._merge.conflicts, filtering=True)

    def _unmatched(self, _: Plan) -> None:
        if self._merge:
            message("Rows that met no row of another source.")
            DataGrid(self._merge.unmatched, filtering=True)

    def _result(self, _: Plan) -> None:
        if (merge := self._merge) is None:
            return

        def marks(rows: pl.DataFrame) -> dict[tuple[int, str], tuple[str, str]]:
            lines = {place + 1: line for line, place in enumerate(rows[_PLACE])}
            found = {
                (line, guarded(name)): ("", f"From {source}")
                for line, origins in enumerate(merge.provenance[rows[_PLACE]].iter_rows(named=True))
                for name, source in origins.items()
                if source
            }
            for lost in merge.conflicts.filter(pl.col("row").is_in(list(lines))).iter_rows(named=True):
                note = found.get(cell := (lines[lost["row"]], guarded(lost["column"])), ("", ""))[1]
                found[cell] = ("changed", f"{note}; {lost['source']} has {lost['value']}")
            return found

        message("Point at a cell to see its source. Marked cells had a conflict.")
        numbered = guard(merge.frame).with_row_index(_PLACE).with_columns((pl.col(_PLACE) + 1).alias(ROW))
        DataGrid(numbered, filtering=True, marks=marks)


class _Match(ColumnPlan):
    column: str = ""


def _texts(entry: ColumnPlan | PairPlan | DropPlan) -> list[str]:
    if isinstance(entry, PairPlan):
        return [entry.this, entry.that]
    if isinstance(entry, DropPlan):
        return [entry.column + f", a copy of {entry.same_as}" * bool(entry.same_as)]
    return [entry.column if entry.into is None else f"{entry.column} → {entry.into}{changes_of(entry)}"]
