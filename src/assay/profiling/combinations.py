"""Pairs of common labels that occur together in only a row or two, such as a pregnant man."""

from itertools import combinations

import polars as pl

from assay.algorithms.combinations import odd_pairs
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.table import Table
from assay.core.wording import count, show

EXPECTED, SHARE = 20, 0.05
"""Chance alone would give an odd pair at least this many rows, and it has at most this share of them."""
_LOOKED_AT = 4_000
_MOST_LEVELS = 6
_MOST_VALUES = 120
_MOST_CHECKED = 8
_MOST_FOUND = 2


def find_odd_combinations(table: Table, sample: pl.DataFrame, names: list[str]) -> list[Finding]:
    """The clearest few, among columns with a handful of values."""
    found = []
    for first, second in _suspects(sample.select(names).gather_every(1 + sample.height // _LOOKED_AT)):
        tally = table.groups([first, second])
        odd = odd_pairs(tally, EXPECTED, SHARE).filter(pl.col("rows") > 0)
        # Where pairs of all frequencies occur, the rarest are merely rare. A rule is broken by next to none.
        if odd.height and (odd["rows"].sum() <= max(3, table.height // 2_000)):
            value, other, rows, expected = odd.row(0)
            message = (
                f"{plain(first)} {show(value)} occurs with {plain(second)} {show(other)} in only {count(rows, 'row')}, "
                f"where chance would give {expected:,.0f}."
            )
            finding = Finding("odd_combination", (first, second), message, int(odd["rows"].sum()), "believability")
            found.append((-expected / rows, finding))
    return [finding for _, finding in sorted(found, key=lambda entry: entry[0])[:_MOST_FOUND]]


def _suspects(some: pl.DataFrame) -> list[tuple[str, str]]:
    """Pairs of columns in which two common values hardly meet. Each value's rows are the bits of one integer."""
    if some.height < 4 * EXPECTED or not some.width:
        return []
    covers: dict[str, list[int]] = {}
    codes = some.select(pl.all().rank("dense").fill_null(0))
    few = [c.name for c in codes.max() if 2 <= c.item() <= _MOST_LEVELS]
    for name, digits in codes.select(pl.col(few).cast(pl.String).str.join()).to_dict().items():
        if sum(map(len, covers.values())) < _MOST_VALUES:
            text, levels = digits.item(), "0123456789"[: _MOST_LEVELS + 1]
            bits = (int(text.translate({ord(d): "01"[d == level] for d in levels}), 2) for level in levels[1:])
            covers[name] = [cover for cover in bits if cover.bit_count() >= EXPECTED]
    ranked = []
    for first, second in combinations(covers, 2):
        meetings = (
            ((a & b).bit_count(), a.bit_count() * b.bit_count() / some.height)
            for a in covers[first]
            for b in covers[second]
        )
        odd = [
            (not rows, -expected) for rows, expected in meetings if expected >= EXPECTED and rows <= SHARE * expected
        ]
        if odd:
            ranked.append((min(odd), first, second))
    return [(first, second) for _, first, second in sorted(ranked)[:_MOST_CHECKED]]
