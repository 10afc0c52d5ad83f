"""Reading and parsing for the functions that have no recipe or run folder, and so tell of losses in warnings."""

from collections.abc import Collection

import polars as pl

from assay.core.errors import warn
from assay.core.findings import Finding
from assay.core.names import ROW
from assay.core.schema import Schema
from assay.core.table import Table
from assay.core.wording import count
from assay.io import Data, Expected, Loaded, ReadKeywords, ReadOptions, read
from assay.io.loaded import PREPARED
from assay.recipe.fitter import Fitter
from assay.recipe.sources import as_table


def read_table(data: Data, options: ReadKeywords, expected: Expected | None = None) -> Loaded:
    """Read a table, and name its malformed rows in a warning."""
    loaded = read(data, ReadOptions(**options), expected)
    warn_of_malformed(loaded.reading.source, loaded.malformed)
    return loaded


def warn_of_malformed(source: str, malformed: pl.DataFrame, total: int = 0) -> None:
    """`total` counts them, if these are only the first."""
    if malformed.height:
        first = malformed.head(10).select("line", "reason").iter_rows()
        lines = "; ".join(f"line {line}: {reason}" for line, reason in first)
        warn(f"{source}: set aside {count(total or malformed.height, 'malformed row')} ({lines}).")


def parsed(
    loaded: Loaded, target: str | None = None, seed: int = 0, about: Collection[str] | None = None
) -> tuple[pl.DataFrame, Schema]:
    """The table with amounts, dates and missing markers parsed and each label spelt one way, but no value mended.

    Cells that this blanks get a warning, if they are in the columns that it is `about`.
    """
    from assay.advisor.draft import Draft
    from assay.advisor.structure import advise_ids

    table: Table = as_table(loaded, seed)
    table = Fitter(table, target).table if loaded.reading.format == PREPARED else parsed_table(table, target, about)
    draft = Draft(table, target)
    advise_ids(draft)  # A row counter would otherwise make patterns.
    return draft.table.collect()[0].drop(ROW), draft.table.schema


def parsed_table(table: Table, target: str | None = None, about: Collection[str] | None = None) -> Table:
    """`parsed` on any engine."""
    from assay.advisor.propose import propose

    draft = propose(table, target, "labels")

    def worth_telling(finding: Finding) -> bool:
        if finding.status == "applied":
            return finding.step in ("mark_missing", "clean_text")
        return about is not None and finding.kind == "unparsed"  # It says why a column of amounts is still text.

    marked = [(finding.columns, finding.message) for finding in filter(worth_telling, draft.findings)]
    blanked = [((n.column,), f'column "{n.column}": {n}.') for n in draft.table.log.notices]
    for columns, message in [*marked, *blanked]:
        if about is None or set(columns) & set(about):
            warn(f"{table.schema.source}: {message}")
    return draft.table
