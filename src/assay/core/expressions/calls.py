"""A measure taken apart, for an engine that has aggregates of its own.

`sum(a * b) / count(*)` becomes two calls on values of one row, and a formula over their results.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from assay.core.schema import Schema

PICKING = ("min", "max", "mode", "first", "last")
"""These give one of their input's values."""


@dataclass(frozen=True, eq=False)
class Call:
    """One aggregate, which skips missing values."""

    function: str
    """count, sum, whole_sum, avg, quantile, min, max, mode, stddev, stddev_pop, variance, var_pop, corr, first or last.

    The last two take the row number as their second input.
    """
    inputs: tuple[pl.Expr, ...]
    distinct: bool = False
    share: float = 0.5


def taken_apart(measures: Mapping[str, str], schema: Schema) -> tuple[dict[str, Call], list[pl.Expr]]:
    """The calls in some measures, and each measure, under its name, as a formula over columns named as the calls are.

    >>> from assay.core.kinds import infer_schema
    >>> calls, (mean,) = taken_apart({"mean": "sum(x) / count(*)"}, infer_schema(pl.DataFrame({"x": [0.5]})))
    >>> [call.function for call in calls.values()], pl.DataFrame(dict(zip(calls, [[6.0], [4]]))).select(mean).item()
    (['sum', 'count'], 1.5)
    """
    from assay.core.expressions.call_compiler import CallCompiler

    calls: dict[str, Call] = {}
    return calls, [CallCompiler(text, schema, calls).measure()[1].expr.alias(name) for name, text in measures.items()]
