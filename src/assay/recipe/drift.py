"""How a replayed file differs from the training file: new gaps, unseen levels and shifted distributions.

A shift is measured by the population stability index (PSI) over the training deciles, or over the commonest levels.
It is reported when the index is at least 0.2 and a sample of this size would hardly reach it by chance.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from assay.core.log import EXAMPLES, Notice
from assay.core.names import plain
from assay.core.stored import Value
from assay.core.table import Table
from assay.core.wording import percent, show

SAMPLE = 20_000
MOST_LEVELS = 200
_COMMONEST = 20
_LARGE_SHIFT = 0.2
_FEWEST_ROWS = 30


@dataclass(frozen=True)
class Spread:
    """One training column. `counts` are of the bins between `cuts`, or of the first `levels` and then all others."""

    missing: int
    counts: list[int] = field(default_factory=list)
    cuts: list[float] | None = None
    levels: list[Value] | None = None


@dataclass(frozen=True)
class Baseline:
    """The training table as it was after its first `after` fitted steps."""

    after: int
    rows: int
    columns: dict[str, Spread]


def measure_baseline(table: Table, after: int) -> Baseline:
    """Summarise the features and the target. Levels are exact; distributions come from a sample."""
    columns = [c for c in table.schema if c.role in ("feature", "target") and c.dtype != pl.Null]
    names = [column.name for column in columns]
    gaps, sample = table.missing(names), table.sample(SAMPLE, names)
    labels = [c.name for c in columns if c.is_label and sample[c.name].n_unique() <= MOST_LEVELS]
    tallies = table.counts(labels, MOST_LEVELS + 1)

    def spread(name: str) -> Spread:
        if name in tallies and tallies[name].height <= MOST_LEVELS:
            levels = tallies[name]["value"].to_list()
            return Spread(gaps[name], _level_counts(tallies[name], levels), levels=levels)
        if table.schema[name].kind != "numeric":
            return Spread(gaps[name])
        values = _sorted(sample[name])
        deciles = {values[len(values) * tenth // 10] for tenth in range(1, 10) if values}
        cuts = sorted(filter(math.isfinite, deciles))
        return Spread(gaps[name], _bin_counts(values, cuts), cuts=cuts)

    return Baseline(after, table.height, {name: spread(name) for name in names})


def compare(baseline: Baseline, table: Table) -> list[Notice]:
    """What differs between the baseline and a new table at the same point of the recipe."""
    known = {name: old for name, old in baseline.columns.items() if name in table.schema}
    gaps = table.missing(list(known))
    tallies = table.counts([name for name, old in known.items() if old.levels is not None], 10 * MOST_LEVELS)
    numbers = [name for name, old in known.items() if old.cuts and table.schema[name].is_number]
    sample = table.sample(SAMPLE, numbers if table.height >= _FEWEST_ROWS else [])
    notices: list[Notice] = []
    for name, old in known.items():
        notices += _new_gaps(name, old.missing, baseline.rows, gaps[name], table.height)
        if old.levels is not None:
            notices += _unseen(name, tallies[name], old.levels)
            if table.height >= _FEWEST_ROWS:
                notices += _shift(name, old.counts, _level_counts(tallies[name], old.levels), "the mix of levels")
        elif name in sample.columns and old.cuts and len(values := _sorted(sample[name])):
            medians = f"median {show(old.cuts[len(old.cuts) // 2])} in training, now {show(values[len(values) // 2])}"
            what = f"the distribution ({medians})" if len(old.cuts) == 9 else "the distribution"
            notices += _shift(name, old.counts, _bin_counts(values, old.cuts), what)
    return notices


def _new_gaps(name: str, old: int, old_rows: int, new: int, new_rows: int) -> Iterator[Notice]:
    if new and not old:
        yield Notice("replay", plain(name), "gaps", "missing, where training had none", new)
    elif new:
        before, now = old / old_rows, new / new_rows
        if now - before > max(0.1, 4 * math.sqrt(before * (1 - before) / new_rows)):
            message = f"missing: {percent(now)} of the rows, against {percent(before)} in training"
            yield Notice("replay", plain(name), "gaps", message, new)


def _unseen(name: str, tally: pl.DataFrame, levels: list[Value]) -> Iterator[Notice]:
    seen = set(levels)
    if new := {str(value): count for value, count in tally.iter_rows() if value not in seen}:
        examples = dict(list(new.items())[:EXAMPLES])
        yield Notice("replay", plain(name), "unseen", "not seen in training", sum(new.values()), examples)


def _shift(name: str, old: list[int], new: list[int], what: str) -> Iterator[Notice]:
    n, m = sum(old), sum(new)
    if min(n, m) < _FEWEST_ROWS:
        return
    shares = [((a + 0.5) / (n + len(old) / 2), (b + 0.5) / (m + len(old) / 2)) for a, b in zip(old, new, strict=True)]
    index = sum((p - q) * math.log(p / q) for p, q in shares)
    # Without a shift, the index is about (1/n + 1/m) times a chi-square with one degree less than there are bins.
    degrees = len(old) - 1
    if index >= max(_LARGE_SHIFT, (1 / n + 1 / m) * (degrees + 6 * math.sqrt(2 * degrees))):
        yield Notice("replay", plain(name), "drift", f"{what} has shifted (PSI {index:.2f})")


def _sorted(values: pl.Series) -> list[float]:
    return values.cast(pl.Float64).sort().slice(values.null_count()).to_list()


def _bin_counts(ordered: list[float], cuts: list[float]) -> list[int]:
    ends = [*(bisect_right(ordered, cut) for cut in cuts), len(ordered)]
    return [end - start for start, end in zip([0, *ends], ends, strict=False)]


def _level_counts(tally: pl.DataFrame, levels: list[Value]) -> list[int]:
    found = dict(tally.iter_rows())
    common = [found.get(level, 0) for level in levels[:_COMMONEST]]
    return [*common, sum(found.values()) - sum(common)]
