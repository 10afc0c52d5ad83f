"""Compiles a measure as `Compiler` does, but leaves each aggregate in it to be worked out elsewhere."""

from dataclasses import replace

import polars as pl

from assay.core.expressions.calls import PICKING, Call
from assay.core.expressions.compiler import Compiler
from assay.core.expressions.parsing import Node
from assay.core.expressions.terms import Term, finite, in_order, narrowed
from assay.core.names import HIDDEN, ROW
from assay.core.schema import Schema

_TYPES = {"count": pl.Int64(), "whole_sum": pl.Decimal(38, 0)}


class CallCompiler(Compiler):
    def __init__(self, text: str, schema: Schema, calls: dict[str, Call]) -> None:
        super().__init__(text, schema)
        self._calls = calls

    def _aggregate(self, name: str, node: Node, only: Node | None) -> pl.Expr:
        dtype = self._empty.select(super()._aggregate(name, node, only)).collect_schema().dtypes()[0]
        terms, kept, distinct = self._arguments(name, node, only)
        if kept is not None:
            terms = [replace(term, expr=pl.when(kept).then(term.expr)) for term in terms]
        x = terms[0]

        def result(function: str, *inputs: pl.Expr, share: float = 0.5) -> pl.Expr:
            self._calls[key := f"{HIDDEN}call{len(self._calls)}"] = Call(function, inputs, distinct, share)
            taken = self._empty.select(inputs[0]).collect_schema().dtypes()[0]
            given = taken if function in PICKING else _TYPES.get(function, pl.Float64())
            self._empty = self._empty.with_columns(pl.lit(None, given).alias(key))
            return pl.col(key)

        match name:
            case "count":
                return result("count", x.expr if distinct else pl.when(x.expr.is_not_null()).then(True))
            case "count_if":
                return result("count", pl.when(x.condition()).then(True))
            case "sum" if x.is_whole:
                return narrowed(result("whole_sum", x.expr.cast(pl.Int64)).cast(pl.Int128))
            case "avg" | "median" if x.type == "a date":
                moment = x.expr.cast(dtype).to_physical().cast(pl.Float64)
                return result("avg" if name == "avg" else "quantile", moment).cast(pl.Int64).cast(dtype)
            case "median" | "quantile":
                return result("quantile", x.number(), share=float(terms[1].constant) if terms[1:] else 0.5)
            case "min" | "max":
                found = result(name, in_order([x])[0])
                return found.replace_strict(range(len(x.levels)), x.levels, default=None) if x.levels else found
            case "mode":
                return result("min" if distinct else name, x.expr)
            case "corr":
                return finite(result(name, *map(Term.number, terms)))
            case "first" | "last":
                return result(name, x.expr, pl.col(ROW))
            case "bool_and" | "bool_or":
                return result("min" if name == "bool_and" else "max", x.condition())
        return result(name, x.number())
