"""SQL expressions over one row, and SQL aggregates, compiled to Polars. docs/expressions.md is the reference.

sqlglot only parses. Every construct is compiled here from a fixed list, so an expression can reach nothing but its row.
"""

import polars as pl

from assay.core.schema import Schema


def row_expression(text: str, schema: Schema) -> pl.Expr:
    """A value for each row. A constant gives a Polars literal, which `with_columns` and `filter` spread.

    >>> from assay.core.kinds import infer_schema
    >>> frame = pl.DataFrame({"Net Sales": [3, 4], "units": [2, 0]})
    >>> frame.select(row_expression('"net sales" / units', infer_schema(frame))).to_series().to_list()
    [1.5, None]
    """
    from assay.core.expressions.compiler import Compiler

    return Compiler(text, schema).row().expr


def row_condition(text: str, schema: Schema) -> pl.Expr:
    """True, false or missing for each row. An expression that is not a condition is refused."""
    from assay.core.expressions.compiler import Compiler

    return Compiler(text, schema).row().condition()


def aggregate_expression(text: str, schema: Schema) -> tuple[str | None, pl.Expr]:
    """The name after AS, if any, and one value for each group.

    >>> from assay.core.kinds import infer_schema
    >>> frame = pl.DataFrame({"sales": [3, 4]})
    >>> name, measure = aggregate_expression("sum(sales) / count(*) AS mean", infer_schema(frame))
    >>> name, frame.select(measure).item()
    ('mean', 3.5)
    """
    from assay.core.expressions.compiler import Compiler

    name, term = Compiler(text, schema).measure()
    return name, term.expr


def columns_of(text: str, schema: Schema) -> list[str]:
    """The columns that an expression or a measure reads, as the schema spells them, in order of appearance."""
    from assay.core.expressions.compiler import Compiler

    return list(Compiler(text, schema).columns)
