"""Asks a row's other cells whether a value that looks misspelt is really a different thing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

import polars as pl

from assay.algorithms.slips import slip
from assay.core.table import ROWS, Table
from assay.profiling.links import Link

_MOST_WITNESSES = 6


def vouched_for(
    table: Table,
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
    involved = pl.Series(list({value for change in changes for value in change})).cast(table.schema[column].dtype)
    groups = table.where(pl.col(column).is_in(involved.implode())).groups([column, *witnesses])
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
