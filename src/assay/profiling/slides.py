"""Values that were typed into the next column, after or before that column's own value."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from assay.algorithms.joined import MOST_VALUES, Side, taken_apart
from assay.core.findings import Finding
from assay.core.names import HIDDEN, plain
from assay.core.table import Table
from assay.core.wording import count, show

_SLID, _REST = f"{HIDDEN}slid", f"{HIDDEN}rest"
_LOOKED_AT = 1_000


@dataclass(frozen=True)
class Slide:
    """Cells of `column` hold, at one `side`, the value that is missing from `to`."""

    column: str
    to: str
    side: Side
    certain: bool
    finding: Finding


def find_slides(table: Table, sample: pl.DataFrame, names: list[str]) -> list[Slide]:
    """Look at each of these text columns that has gaps, and at its neighbours among them."""
    gaps, wanted = table.missing(names), set(names)
    pairs = [(a, b) for a, b in pairwise(table.schema.names) if a in wanted and b in wanted]
    sides: list[tuple[str, str, Side]] = [(a, b, "end") for a, b in pairs] + [(b, a, "start") for a, b in pairs]
    found = (_slide(table, sample, *pair) for pair in sides if 0 < gaps[pair[1]] <= table.height / 2)
    return [slide for slide in found if slide]


def _slide(table: Table, sample: pl.DataFrame, column: str, to: str, side: Side) -> Slide | None:
    suspects = table.where(pl.col(to).is_null() & pl.col(column).str.contains(r"\S[\s,;]+\S"))
    if not suspects.height:
        return None
    values = table.counts([to], MOST_VALUES)[to]["value"].to_list()
    rest, slid = taken_apart(pl.col(column), values, side)
    moved = suspects.derive({_REST: rest, _SLID: slid}).where(pl.col(_SLID).is_not_null())
    if not moved.height:
        return None
    # If rows that have both cells are written the same way ("New York" in NY, "Ford Focus" by Ford), nothing slid.
    whole = sample.select(column, to).drop_nulls()
    if (whole.head(_LOOKED_AT).select(slid.is_not_null().mean()).item() or 0) > 0.02:
        return None
    cases = moved.sample(_LOOKED_AT, [column, _REST, _SLID])
    cases = cases.with_columns(pl.col(column).is_in(whole[column].implode()).alias(HIDDEN))
    confirmed = cases.join(whole.unique(), left_on=[_REST, _SLID], right_on=[column, to], how="semi").height
    if cases[HIDDEN].any() or (not confirmed and moved.height < max(3, suspects.height / 2)):
        return None
    cell, left, value = cases.row(0)[:3]
    message = (
        f"In {count(moved.height, 'row')} {plain(to)} is empty and its value stands at the {side} of {plain(column)}: "
        f"{show(cell)} is {show(left)} and {show(value)}."
    )
    certain = confirmed >= cases.height / 2 or (moved.height >= 10 and moved.height >= 0.8 * suspects.height)
    return Slide(column, to, side, certain, Finding("slid_value", (column, to), message, 2 * moved.height, "accuracy"))
