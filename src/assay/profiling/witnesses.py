"""Signs that a value which looks misspelt is really a different thing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

import polars as pl

from assay.algorithms.slips import slip
from assay.core.table import ROWS, Table
from assay.profiling.links import Link

_MOST_WITNESSES = 6
_ENOUGH_ROWS = 10


def systematic(changes: Sequence[tuple[str, str]]) -> set[str]:
    """The old values that differ from many new ones in the very same way, as AK-1 and AK-2 from AL-1 and AL-2."""
    by_edit = defaultdict(set)
    for old, new in changes:
        edits = [(at, a, b) for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b]
        if len(old) == len(new) and len(edits) == 1 and edits[0][1].isdigit() == edits[0][2].isdigit():
            by_edit[edits[0]].add(old)
    return {old for olds in by_edit.values() if len(olds) >= max(8, 0.3 * len(changes)) for old in olds}


def vouched_for(
    table: Table,
    sample: pl.DataFrame,
    column: str,
    changes: Sequence[tuple[str, str]],
    links: Sequence[Link],
    established: Callable[[str], Collection[str]],
) -> set[str]:
    """The old values of these changes whose rows differ from the new value's rows in a column that it determines.

    "Iceland" is no slip for "Ireland" if its capital is not Dublin. A witness that looks mistyped itself is not
    heard, unless it is among the `established` values of its column.
    """
    determined = [link for link in links if link.key == column and link.agreement >= 0.8 and link.lift >= 0.2]
    # Columns with few values go first, since those with many mostly repeat one another.
    witnesses = [link.column for link in sorted(determined, key=lambda link: -link.chance)][:_MOST_WITNESSES]
    if not witnesses or not changes:
        return set()
    from_sample = table.height > sample.height
    # The sample is enough for values that are frequent in it. The rows of the others are few, and quick to fetch.
    text = pl.col(column).cast(pl.String)
    olds, news = ({change[side] for change in changes} for side in (0, 1))
    sampled = sample.filter(text.is_in(list(news - olds)) & from_sample).filter(pl.len().over(column) >= _ENOUGH_ROWS)
    wanted = pl.Series(list((olds | news) - set(sampled[column].unique().cast(pl.String))), dtype=pl.String)
    fetched = table.where(pl.col(column).is_in(wanted.cast(table.schema[column].dtype).implode()))
    counted = sampled.group_by(column, *witnesses, maintain_order=True).len(ROWS)
    groups = pl.concat([fetched.groups([column, *witnesses]), counted], how="vertical_relaxed")
    vouched = set()
    for witness in witnesses:
        seen: dict[str, Counter[str]] = defaultdict(Counter)
        tally = groups.drop_nulls(witness).group_by(column, witness, maintain_order=True).agg(pl.col(ROWS).sum())
        for value, said, rows in tally.select(pl.col(column, witness).cast(pl.String), ROWS).iter_rows():
            seen[value][said] = rows
        for old, new in changes:
            if not seen[new]:
                continue
            usual, rows = seen[new].most_common(1)[0]
            against = sum(
                times
                for said, times in seen[old].items()
                if said != usual and 10 * seen[new][said] < rows
                if not slip(said, usual) or said in established(witness)
            )
            if rows >= 0.75 * seen[new].total() and 2 * against > seen[old].total():
                vouched.add(old)
    return vouched
