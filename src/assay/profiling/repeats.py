"""Rows that say the same thing twice: near duplicates, keys that repeat, and sources that disagree about one key."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.algorithms.conflicts import settle
from assay.algorithms.matching import comparable, originals, similar_rows
from assay.algorithms.slips import SHORT, slip
from assay.core.findings import Finding
from assay.core.kinds import named_like_id
from assay.core.names import ROW, plain
from assay.core.table import Table
from assay.core.tallies import key_names, tally
from assay.core.wording import count, listing, percent
from assay.profiling.links import Link

_MOST_COLUMNS = 40
_MOST_ROWS = 5_000
_LEAST_SIMILARITY = 0.85
_MOST_PAIRS = 2_000


def find_near_duplicates(table: Table, sample: pl.DataFrame) -> tuple[Finding, list[str], float | None] | None:
    """Rows with the same name or the like, that differ only in ids, case, gaps and typing slips.

    It also gives the columns compared and, if one sets these rows apart from merely similar ones, a similarity.
    """
    rows = sample if sample.height <= _MOST_ROWS else table.where(pl.col(ROW) <= _MOST_ROWS).sample(_MOST_ROWS)
    names = [c.name for c in table.schema if c.role != "id" and c.kind != "other" and c.dtype != pl.Null][
        :_MOST_COLUMNS
    ]
    names = [name for name in names if not (rows[name].dtype.is_integer() and rows[name].is_unique().all())]
    texts = [rows[name] for name in names if rows[name].dtype == pl.String]
    naming = [
        c.name for c in texts if c.n_unique() >= 0.6 * len(c) and c.str.contains(r"\p{L}{3}").sum() >= 0.8 * len(c)
    ]
    if not naming or len(names) < 2 or rows.height < 6:
        return None
    everything = [c.name for c in table.schema if c.kind != "other"]
    rows = rows.unique(everything, keep="first", maintain_order=True)  # Exact repeats are another finding.
    pairs = similar_rows(rows.select(names), least=_LEAST_SIMILARITY, window=2)
    pairs = pairs.sort("similarity", descending=True, maintain_order=True).head(_MOST_PAIRS)
    compared = comparable(rows.select(names))
    same = list(map(_same_but_for_slips, compared[pairs["left"]].iter_rows(), compared[pairs["right"]].iter_rows()))
    named = compared.select(pl.any_horizontal(pl.col(naming).is_not_null())).to_series()
    found = pairs.filter(pl.Series(same, dtype=pl.Boolean) & named[pairs["left"]] & named[pairs["right"]])
    if not (repeats := originals(found)):
        return None
    least = math.floor(1000 * found["similarity"][-1]) / 1000
    examples = [f"row {rows[ROW][later]:,} like {rows[ROW][earlier]:,}" for later, earlier in repeats.items()]
    among = "" if table.height <= _MOST_ROWS else f" among the first {_MOST_ROWS:,}"
    message = (
        f"{count(len(repeats), 'row')}{among} {'repeats' if len(repeats) == 1 else 'repeat'} an earlier one "
        f"but for ids, case, gaps or a slip: {listing(examples, quote=False)}."
    )
    finding = Finding("near_duplicates", (), message, len(repeats) * len(table.schema), "consistency")
    return finding, names, least if found.height >= 0.8 * (pairs["similarity"] >= least).sum() else None


def _same_but_for_slips(one: tuple[object, ...], other: tuple[object, ...]) -> bool:
    return all(
        a is None or b is None or a == b or (isinstance(a, str) and isinstance(b, str) and _is_slip(a, b))
        for a, b in zip(one, other, strict=True)
    )


def _is_slip(a: str, b: str) -> bool:
    return (how := slip(a, b) or slip(b, a)) is not None and how.grade <= SHORT


def find_repeated_keys(table: Table, sample: pl.DataFrame) -> list[Finding]:
    """Columns that are named or declared as ids and are unique but for a few values."""
    names = [
        c.name
        for c in table.schema
        if (c.dtype == pl.String or c.dtype.is_integer()) and c.role != "target"
        if c.role == "id" or (named_like_id(c.name) and sample[c.name].n_unique() >= 0.9 * sample.height)
    ]
    distinct, gaps, found = table.distinct(names), table.missing(names), []
    for name in names:
        present = table.height - gaps[name]
        if 0 < (extra := present - distinct[name]) <= max(0.05 * present, present >= 10):
            repeated = table.counts([name], 3)[name].filter(pl.col("count") > 1)["value"]
            message = (
                f"{plain(name)} is nearly a key, but {extra:,} of {count(present, 'row')} "
                f"{'repeats' if extra == 1 else 'repeat'} an earlier value, such as {listing(repeated)}."
            )
            found.append(Finding("approximate_key", (name,), message, extra, "consistency"))
    return found


@dataclass(frozen=True)
class Conflicts:
    key: str
    source: str
    columns: list[str]
    finding: Finding


def find_conflicts(table: Table, links: Sequence[Link]) -> Conflicts | None:
    """A key that each source reports once, with columns on which the sources often agree but not always."""
    options = []
    # A column that some other key determines is not in dispute: this key is only too coarse for it.
    settled_by_others = {link.column for link in links if link.agreement >= 0.98 and link.coverage >= 0.5}
    for key in dict.fromkeys(link.key for link in links):
        own = [link for link in links if link.key == key and link.pairs >= 20]
        sources = [k.column for k in own if k.agreement <= 0.1 * k.chance and k.chance * k.pairs >= 5]
        sources = [name for name in sources if table.schema[name].dtype == pl.String]
        claims = [k for k in own if k.chance <= 0.2 and k.lift >= 0.2]
        disputed = [k for k in claims if k.agreement < 0.9 and k.column not in settled_by_others]
        if sources and len(disputed) >= 2:
            options.append((sum(k.lift for k in claims), key, sources[0], [k.column for k in claims]))
    if not options:
        return None
    _, key, source, columns = max(options)
    settled = [settle(tally(table, [key], name), key_names([key])) for name in columns]
    voters = sum(int(s["voters"].sum()) for s in settled)
    cells = voters - sum(int(s["votes"].sum()) for s in settled)
    message = (
        f"Rows with the same {plain(key)} come from different values of {plain(source)}, and disagree on "
        f"{listing(columns, 4, quote=False)}: {count(cells, 'value')} "
        f"({percent(cells / voters)}) differ from their key's most frequent one."
    )
    return Conflicts(key, source, columns, Finding("conflicts", tuple(columns), message, cells, "consistency"))
