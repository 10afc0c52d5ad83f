"""What one step would do, before it is put in a recipe."""

from dataclasses import replace

import polars as pl

from assay.api.attributes import Attributes
from assay.core.log import Log
from assay.core.names import ROW, plain
from assay.core.step import Step
from assay.core.wording import count, listing
from assay.engines.local import LocalTable
from assay.recipe.fitter import Fitter
from assay.recipe.runner import differs
from assay.report.account import notice_lines
from assay.report.blocks import Block, Grid, Section, Text

MOST_ROWS = 20_000
_COLUMNS, _ROWS = 3, 6


def preview(table: LocalTable, step: Step, most: int = MOST_ROWS) -> list[Block]:
    """Before and after. Past `most` rows, the step is fitted and run on a sample, and the first block says so."""
    before = replace(table, log=Log(), notes=[])
    before = replace(before, frame=before.sample(most), notes=[])
    (fitter := Fitter(before)).add(step.model_copy(update={"enabled": True}))
    after, (fitted,) = fitter.table, fitter.fitted
    assert isinstance(after, LocalTable)
    sampled = f"This preview uses a sample of {before.height:,} of {table.height:,} rows. The recipe uses them all."
    old, new = _aligned(before.frame, after.frame)
    kept = [name for name in before.schema.names if name in after.schema]
    differing = {name: found for name in kept if (found := differs(old[name], new[name])).any()}
    added = [name for name in after.schema.names if name not in before.schema]
    removed = [name for name in before.schema.names if name not in after.schema]
    retyped = [name for name in kept if before.schema[name].kind != after.schema[name].kind]
    cells = sum(int(found.sum()) for found in differing.values())
    effects = {
        f"Changes {count(cells, 'cell')} in {listing(differing, 5, quote=False)}.": differing,
        f"Adds {listing(added, 5, quote=False)}.": added,
        f"Removes {listing(removed, 5, quote=False)}.": removed,
        f"Changes the kind of {listing(retyped, 5, quote=False)}.": retyped and not differing,
        f"Goes from {count(before.height, 'row')} to {after.height:,}.": before.height != after.height,
    }
    summary = " ".join(words for words, holds in effects.items() if holds) or "Changes nothing."
    blocks: list[Block] = [Text(sampled, "warning")] if before.height < table.height else []
    blocks += [Text("", lead=summary), *(Text(note, "muted") for note in fitted.notes)]
    blocks += notice_lines(after.log.notices, 3)
    if differing or added:
        used = [name for name in fitted.columns if name in before.schema]
        blocks += _charts(before, after, next(iter([*differing, *used]), None), [*differing, *added][0])
        blocks.append(_examples(old, new, differing, used, added))
    rejects = after.log.all_rejects().select("row", "reason")
    return blocks + ([Grid(rejects, "Rows set aside", _ROWS)] if rejects.height else [])


def _aligned(before: pl.DataFrame, after: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that are in both, in the same order."""
    if before[ROW].equals(after[ROW]):
        return before, after
    old, new = (frame.unique(ROW, keep="first") for frame in (before, after))
    return old.join(new, on=ROW, how="semi").sort(ROW), new.join(old, on=ROW, how="semi").sort(ROW)


def _charts(before: LocalTable, after: LocalTable, old: str | None, new: str) -> list[Block]:
    sides = [("Before", Attributes(before), old), ("After", Attributes(after), new)]
    charts = [
        replace(chart, title=f"{when}: {plain(name)}")
        for when, side, name in sides
        if name and (chart := side.histogram(name, height=190))
    ]
    return [Section("", charts, tiled=True)]


def _examples(
    old: pl.DataFrame, new: pl.DataFrame, differing: dict[str, pl.Series], used: list[str], added: list[str]
) -> Grid:
    names = list(differing)[:_COLUMNS]
    sides = [(name, when, frame) for name in names for when, frame in (("before", old), ("after", new))]
    sides += [] if names else [(name, "before", old) for name in used[:_COLUMNS]]
    sides += [(name, "after", new) for name in added[: 2 * _COLUMNS]]
    frame = pl.DataFrame([old[ROW], *(side[name].alias(f"{plain(name)}, {when}") for name, when, side in sides)])
    return Grid(frame.filter(pl.any_horizontal(differing[name] for name in names)) if names else frame, most=_ROWS)
