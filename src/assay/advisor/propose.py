"""The advisor: each part looks at the table as the parts before it left it."""

from collections.abc import Collection
from typing import Literal

from assay.advisor.draft import Draft
from assay.core.table import Table

Depth = Literal["parse", "clean", "model"]
"""How far to go. `parse` only reads notation and missing markers; the other two are the goals."""


def propose(table: Table, target: str | None, depth: Depth, keep: Collection[str] = ()) -> Draft:
    """Propose a recipe, fitting it on the way."""
    return Draft(table, target, keep)
