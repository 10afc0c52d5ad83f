"""What a recipe did to each cell of its output."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from assay.api.workbench import Workbench
from assay.core.names import ROW, guarded, plain
from assay.core.wording import show
from assay.recipe.runner import FittedStep

_MERGING_ROWS = ("aggregate", "reduce_clusters")


class CellChange(NamedTuple):
    logged: bool
    """It was filled, capped, corrected or blanked, and not just rewritten by a formula."""
    story: str
    """Its old value, and each step that changed it with the reason."""


@dataclass
class _Lineage:
    source: str | None
    """The column as it was read; None for one that a step made."""
    logged_as: set[tuple[str, str]] = field(default_factory=set)
    """Each step and column name under which the log may hold changes to it."""
    formulas: list[str] = field(default_factory=list)


class CellHistory:
    """It follows columns through renames, and starts afresh where rows are merged."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._lineages = {name: _Lineage(name) for name in bench.loaded.schema.names}
        for fitted in bench.fitter.fitted:
            self._follow(fitted)

    def _follow(self, fitted: FittedStep) -> None:
        step, lineages = fitted.step.step, self._lineages
        if step == "rename":
            lineages |= {new: lineages.pop(old, _Lineage(None)) for old, new in fitted.state.items()}
        elif step in _MERGING_ROWS:
            lineages.clear()
        else:
            lineages |= {name: _Lineage(None) for name in fitted.added}
            written = [guarded(fitted.step.spec()["name"])] if step == "derive" else fitted.columns
            for name in written:
                lineage = lineages.setdefault(name, _Lineage(None))
                lineage.formulas += [f"{step}: {fitted.formula}"] if fitted.formula and not fitted.added else []
            for name, lineage in lineages.items():
                lineage.logged_as.add((step, plain(name)))

    @cached_property
    def changes(self) -> pl.DataFrame:
        """The log's entries for columns that are still there, each under its present name in `now`."""
        log, schema = self._bench.table.log.all_changes(), self._bench.table.schema
        pairs = [(*pair, name) for name, found in self._lineages.items() if name in schema for pair in found.logged_as]
        names = pl.DataFrame(pairs, dict.fromkeys(("step", "column", "now"), pl.String), orient="row")
        return log.join(names, on=["step", "column"], maintain_order="left")

    @cached_property
    def changed_rows(self) -> pl.Series:
        """For each row of the output, whether the log has a change to it."""
        return self._bench.table.frame[ROW].is_in(self.changes["row"].implode())

    @cached_property
    def _source(self) -> pl.DataFrame:
        return self._bench.loaded.numbered

    def of(self, rows: pl.DataFrame) -> dict[tuple[int, str], CellChange]:
        """The changed cells among a few rows of the output, by their place in `rows` and their column."""
        logged = defaultdict(list)
        for change in self.changes.filter(pl.col("row").is_in(rows[ROW].implode())).iter_rows(named=True):
            logged[change["row"], change["now"]].append(change)
        # A row that a step made up, as balancing does, has no source row.
        places = self._source[ROW].search_sorted(rows[ROW]).clip(upper_bound=max(self._source.height - 1, 0))
        source, found, numbers = self._source[places], {}, rows[ROW].to_list()
        real = (source[ROW] == rows[ROW]).to_list()
        for name in {now for _, now in logged} | {n for n, lineage in self._lineages.items() if lineage.formulas}:
            if name not in rows.columns:
                continue
            lineage = self._lineages[name]
            olds = source[lineage.source].to_list() if lineage.source else rows[name].to_list()
            for place, (row, old, new) in enumerate(zip(numbers, olds, rows[name], strict=True)):
                if changes := logged.get((row, name)):
                    was = old if lineage.source else changes[0]["old"]
                    reasons = [f"{change['step']}: {change['reason']}" for change in changes]
                    found[place, name] = CellChange(True, _story(was, reasons + lineage.formulas))
                elif real[place] and old != new:
                    found[place, name] = CellChange(False, _story(old, lineage.formulas))
        return found


def _story(old: object, reasons: list[str]) -> str:
    return " · ".join([f"Was {old if isinstance(old, float) else show(old, 200)}".removesuffix(".0"), *reasons])
