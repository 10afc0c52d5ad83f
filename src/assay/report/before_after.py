"""What a run did to each column, in charts and sample cells."""

import polars as pl

from assay.core.names import plain
from assay.core.table import Table
from assay.core.wording import listing
from assay.profiling.columns import ColumnProfile, profile_columns
from assay.recipe.fitter import CLEANING
from assay.recipe.runner import FittedStep
from assay.report.blocks import Block, Grid, Section, Text
from assay.report.charts import GREY, PALETTE
from assay.report.columns import caption, column_chart

MOST_COMPARED = 24


def comparison_blocks(
    before: Table, cleaned: Table, after: Table, steps: list[FittedStep], counts: pl.DataFrame
) -> list[Block]:
    """Cards for the columns that steps worked on, those with the most changed cells first."""
    cells = dict(counts.group_by("column").agg(pl.col("cells").sum()).iter_rows())
    touched = {name for fitted in steps for name in fitted.columns} if steps else set(before.schema.names)
    worth = [
        c.name for c in before.schema if c.name in touched and c.kind not in ("id", "other") and c.dtype != pl.Null
    ]
    names = sorted(worth, key=lambda name: (name not in after.schema, -cells.get(plain(name), 0)))[:MOST_COMPARED]
    afterwards = {p.column.name: p for p in profile_columns(after, [name for name in names if name in after.schema])}
    encoded = [name for name in names if name not in after.schema and name in cleaned.schema]
    mended = {name for fitted in steps if fitted.step.family in CLEANING for name in fitted.columns}
    between = {p.column.name: p for p in profile_columns(cleaned, [name for name in encoded if name in mended])}

    def side(table: Table, profile: ColumnProfile, when: str, colour: str) -> list[Block]:
        charts = [column_chart(table, profile, colour=colour, height=150)] if profile.distinct else []
        return [Text(caption(profile, table.height), "muted", when), *charts]

    def card(old: ColumnProfile) -> Section:
        name = old.column.name
        made = [column.name for column in after.schema if column.origin == name and column.name != name]
        blocks = side(before, old, "Before", GREY)
        if steps and name in afterwards:
            blocks += side(after, afterwards[name], "After", PALETTE[0])
        elif steps:
            blocks += side(cleaned, between[name], "Cleaned", PALETTE[0]) if name in between else []
            blocks.append(Text(f"became {listing(made, 8, quote=False)}" if made else "removed", "muted", "After"))
        return Section(name, blocks)

    cards = Section("", [card(profile) for profile in profile_columns(before, names)], tiled=True)
    more = f"These are {len(names)} of {len(worth)} columns: those with the most changed cells come first."
    return [*([Text(more, "muted")] if len(worth) > len(names) else []), cards] if names else []


def change_blocks(counts: pl.DataFrame, examples: pl.DataFrame) -> list[Block]:
    if not counts.height:
        return [Text("No cell was filled, capped, corrected or blanked.", "good")]
    return [
        Grid(counts.sort("cells", descending=True, maintain_order=True), "By step and column", 200),
        Grid(
            examples.with_columns(pl.col("old", "new").str.replace_all(r"^ | $", "␣").fill_null("(missing)")),
            "The first of each (all are in changes.parquet)",
            300,
        ),
    ]
