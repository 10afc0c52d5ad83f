"""Rare labels that belong somewhere else: in the next column, or at another level of a hierarchy."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.table import Table
from assay.core.wording import count, listing, show
from assay.profiling.links import Link

Counts = Mapping[str, Mapping[str, int]]
"""For each column of labels, the rows of each value."""
_MOST_LABELS = 2_000
_CATCH_ALL = re.compile(
    r"(?i)\W*(others?|othr?|none|no|yes|unknown|unk|na|n/a|misc|all|missing|empty|true|false|[\d.]*|.)\W*"
)


def label_counts(table: Table, sample: pl.DataFrame, names: list[str]) -> Counts:
    """Of the columns that, in the sample, share a value with another or have codes with levels."""
    seen = {name: values for name in names if len(values := sample[name].drop_nulls().unique()) <= _MOST_LABELS}
    homes = Counter(value for values in seen.values() for value in values if not _CATCH_ALL.fullmatch(value))
    wanted = [
        name
        for name, values in seen.items()
        if any(homes[value] == 2 for value in values) or values.str.contains(r"[./>:-]\d\w*$").sum() > len(values) / 2
    ]
    return {name: dict(found.iter_rows()) for name, found in table.counts(wanted, _MOST_LABELS).items()}


def _is_rare(rows: int, among: Mapping[str, int]) -> bool:
    return rows <= max(0.02 * sum(among.values()), 1)


def find_misplaced(table: Table, counts: Counts, links: Sequence[Link]) -> list[Finding]:
    """Values that are rare in their column and common in the one above it, or in its neighbour."""
    homes = defaultdict(list)
    for name, values in counts.items():
        for value in values:
            homes[value].append(name)
    shared = defaultdict(list)
    for value, names in homes.items():
        if len(names) == 2 and not _CATCH_ALL.fullmatch(value):
            shared[names[0], names[1]].append(value)
    above = {(link.key, link.column) for link in links if link.agreement >= 0.9 and link.lift >= 0.5}
    places = {name: place for place, name in enumerate(table.schema.names)}
    found = []
    for pair, strays in shared.items():
        for name, home in (pair, pair[::-1]):
            here, there = counts[name], counts[home]
            rows = sum(here[value] for value in strays)
            # Two columns that share their common values are just two columns of one kind.
            if not _is_rare(rows, here) or any(there[value] < 5 * here[value] for value in strays):
                continue
            if (name, home) in above and len(here) > len(there):
                message = (
                    f"{plain(name)} has {count(rows, 'value')} of the level above, {plain(home)}: {listing(strays)}."
                )
                found.append(Finding("wrong_level", (name,), message, rows, "consistency"))
            elif abs(places[name] - places[home]) == 1:
                found += _slid(table, name, home, strays, [value for value, times in there.items() if times > 1])
    return found


def _slid(table: Table, name: str, home: str, values: list[str], proper: list[str]) -> list[Finding]:
    """A value slid only if its own column lacks a proper one in that row."""
    rows = table.where(pl.col(name).is_in(values) & ~pl.col(home).is_in(proper).fill_null(False)).height
    message = (
        f"In {count(rows, 'row')} a value of {plain(home)} seems to have slid into {plain(name)}: {listing(values)}."
    )
    return [Finding("slid_value", (name, home), message, 2 * rows, "accuracy")] if rows else []


def find_coarse_codes(name: str, values: Mapping[str, int]) -> Finding | None:
    """Rare codes that stop short of the level of the rest, such as E11 among E11.2 and E11.9."""
    below = defaultdict(list)
    for value in values:
        if parts := re.fullmatch(r"(\S*\d\S*?|\S+?)[./>:-]\d\w*", value):
            below[parts[1]].append(value)
    coarse = [value for value in values if len(below.get(value, ())) > 1]
    rows, finer = sum(values[value] for value in coarse), sum(values[v] for found in below.values() for v in found)
    if not coarse or not _is_rare(rows, values) or finer < 0.8 * sum(values.values()):
        return None
    if pl.Series(list(values)).cast(pl.Float64, strict=False).null_count() == 0:
        return None
    message = (
        f"{plain(name)} has {count(rows, 'code')} of a level above the others: "
        f"{show(coarse[0])} stands beside {listing(below[coarse[0]], 2)}."
    )
    return Finding("wrong_level", (name,), message, rows, "consistency")
