"""From sqlglot's tree to a Polars expression. Whatever is not listed here is refused."""

import inspect
import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime
from functools import reduce
from typing import Any

import polars as pl
from sqlglot import exp

from assay.core.errors import AssayError, did_you_mean
from assay.core.expressions import dates, operators
from assay.core.expressions.functions import AGGREGATES, FUNCTIONS, SYNONYMS, Function
from assay.core.expressions.parsing import Node, column_name, function_name, parse, written
from assay.core.expressions.terms import Term, alike, in_order, literal
from assay.core.schema import Schema

_REPEATING = (exp.Anonymous, exp.Filter, exp.Case, exp.Between, exp.In, exp.Mod)
_MOST_BYTES = 2_000_000
"""These may repeat an argument, so nesting them could otherwise double the compiled size at each level."""


def _equality(compare: operators.Binary) -> Function:
    return lambda left, right: compare(*(term.expr for term in alike([left, right])))


def _ordering(compare: operators.Binary) -> Function:
    def compared(left: Term, right: Term) -> pl.Expr:
        if isinstance(left.node, exp.Predicate):
            raise AssayError("comparisons do not chain. Write a < b AND b < c, or b BETWEEN a AND c.")
        return compare(*in_order([left, right]))

    return compared


_BINARY: dict[Any, Function] = {
    exp.Add: operators.add,
    exp.Sub: operators.subtract,
    exp.Mul: operators.multiply,
    exp.Div: operators.divide,
    exp.IntDiv: operators.quotient,
    exp.Mod: operators.remainder,
    exp.Pow: operators.power,
    exp.DPipe: lambda left, right: left.spelt() + right.spelt(),
    exp.And: lambda left, right: left.condition() & right.condition(),
    exp.Or: lambda left, right: left.condition() | right.condition(),
    exp.EQ: _equality(operator.eq),
    exp.NEQ: _equality(operator.ne),
    exp.Is: _equality(pl.Expr.eq_missing),
    exp.NullSafeEQ: _equality(pl.Expr.eq_missing),
    exp.NullSafeNEQ: _equality(pl.Expr.ne_missing),
    exp.LT: _ordering(operator.lt),
    exp.LTE: _ordering(operator.le),
    exp.GT: _ordering(operator.gt),
    exp.GTE: _ordering(operator.ge),
    exp.RegexpLike: operators.matches,
    exp.RegexpILike: lambda left, right: operators.matches(left, right, "(?i){}"),
    exp.RegexpFullMatch: FUNCTIONS["regexp_full_match"],
}
_CASTS: dict[str, Callable[[], pl.DataType]] = {
    **dict.fromkeys(["INT", "BIGINT", "SMALLINT", "TINYINT"], pl.Int64),
    **dict.fromkeys(["DOUBLE", "FLOAT", "DECIMAL"], pl.Float64),
    **dict.fromkeys(["TEXT", "VARCHAR", "CHAR"], pl.String),
    **dict.fromkeys(["TIMESTAMP", "TIMESTAMPNTZ", "DATETIME"], pl.Datetime),
    "BOOLEAN": pl.Boolean,
    "DATE": pl.Date,
    "TIME": pl.Time,
}


class Compiler:
    """One expression over one schema."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.tree, self.schema = parse(text), schema
        names = self.tree.walk(bfs=False, prune=lambda node: isinstance(node, exp.Column | exp.Dot))
        self.columns = {
            column.name: column.dtype
            for column in (schema[self._find(node)] for node in names if isinstance(node, exp.Column | exp.Dot))
        }
        self._empty = pl.LazyFrame(schema=self.columns)
        self._grouped = False
        """Whether the part in hand stands for a group of rows, being in a measure but outside its aggregates."""

    def row(self) -> Term:
        """The expression as a value for each row."""
        return self._term(self.tree)

    def measure(self) -> tuple[str | None, Term]:
        """The name after AS, and the expression as a value for each group."""
        self._grouped = True
        named = isinstance(self.tree, exp.Alias)
        return self.tree.alias if named else None, self._term(self.tree.this if named else self.tree)

    def _find(self, node: Node) -> str:
        try:
            return self.schema.find(column_name(node))
        except AssayError as error:
            compared = isinstance(node.parent, exp.EQ | exp.NEQ | exp.In | exp.Like) and node.arg_key != "this"
            raise AssayError(f"{error}{' Text goes in single quotes.' * compared}") from None

    def _term(self, node: Node) -> Term:
        made = self._compiled(node)
        if isinstance(made, Term):
            return made
        if node.args.get("negate"):
            made = ~made
        if isinstance(node, _REPEATING) and len(made.meta.serialize()) > _MOST_BYTES:
            raise AssayError("the expression nests too many functions. Split it into several steps.")
        try:
            return Term(made, self._empty.select(made).collect_schema().dtypes()[0], node)
        except pl.exceptions.PolarsError as error:
            raise AssayError(f"{written(node)} cannot be worked out: {str(error).splitlines()[0]}.") from None

    def _compiled(self, node: Node) -> Term | pl.Expr:
        match node:
            case exp.Paren():
                return replace(self._term(node.this), node=node)
            case exp.Column() | exp.Dot():
                return self._column(node)
            case exp.Literal():
                return literal(node.this if node.is_string else _number(node.this), node)
            case exp.Boolean() | exp.Null():
                return literal(node.this, node)
            case exp.CurrentDate() | exp.CurrentTimestamp():
                return literal(date.today() if isinstance(node, exp.CurrentDate) else datetime.now(), node)
            case exp.Neg():
                value = self._term(node.this)
                if type(value.constant) in (int, float):
                    return literal(-value.constant, node)
                return operators.multiply(value, literal(-1, node))
            case exp.Not():
                return ~self._term(node.this).condition()
            case exp.Is(expression=exp.Null()):
                return self._term(node.this).expr.is_null()
            case exp.EQ(expression=exp.Null()) | exp.NEQ(expression=exp.Null()):
                raise AssayError("a comparison with NULL is never true. Write IS NULL or IS NOT NULL.")
            case exp.BitwiseAnd() | exp.BitwiseOr():
                raise AssayError("conditions are joined by AND and OR, not by & and |.")
            case exp.Pow(this=exp.Neg()):
                raise AssayError("-x ^ y can be read in two ways. Write -(x ^ y) or (-x) ^ y.")
            case exp.Add(expression=exp.Interval()) | exp.Sub(expression=exp.Interval()):
                return self._shifted(node)
            case exp.Between():
                middle, low, high = in_order([self._term(node.args[key]) for key in ("this", "low", "high")])
                return (middle >= low) & (middle <= high)
            case exp.In() if node.expressions:
                return self._among(node)
            case exp.Like() | exp.ILike():
                escape = node.parent.expression.name if isinstance(node.parent, exp.Escape) else None
                value, pattern = self._term(node.this), self._term(node.expression)
                return operators.like(value, pattern, escape, any_case=isinstance(node, exp.ILike))
            case exp.Escape():
                return self._term(node.this)
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return self._cast(node)
            case exp.Extract():
                return dates.part(node.name, self._term(node.expression))
            case exp.Anonymous():
                return self._call(node, None)
            case exp.Filter(this=exp.Anonymous()):
                return self._call(node.this, node.expression.this)
            case exp.Window():
                raise AssayError("an expression sees one row, so it cannot use OVER. Aggregate, then join the result.")
            case exp.Alias():
                raise AssayError(
                    f'an operator is missing before "{node.alias}". A column name with spaces goes in double quotes.'
                )
        if type(node) not in _BINARY:
            raise AssayError(f"{written(node)} is not something that an expression can use.")
        return _BINARY[type(node)](self._term(node.this), self._term(node.expression))

    def _column(self, node: Node) -> Term:
        if self._grouped:
            raise AssayError(f"a measure sums up many rows. Put {written(node)} in an aggregate, such as sum(...).")
        column = self.schema[self._find(node)]
        values = pl.col(column.name)
        if column.dtype == pl.Duration:
            return Term(values.dt.total_days(fractional=True), pl.Float64(), node)
        if column.dtype == pl.Decimal:
            return Term(values.cast(pl.Float64), pl.Float64(), node)
        return Term(values, column.dtype, node, column=column)

    def _shifted(self, node: Node) -> pl.Expr:
        amount, unit = node.expression.this, node.expression.text("unit")
        count = literal(amount.name, amount).read_as(pl.Int64()) if amount.is_string else self._term(amount)
        if count.constant is not None:
            count.fixed(int)
        return dates.shifted(self._term(node.this), count.whole() * (1 if isinstance(node, exp.Add) else -1), unit)

    def _among(self, node: Node) -> pl.Expr:
        value, *choices = alike([self._term(part) for part in (node.this, *node.expressions)])
        listed = (value.dtype == pl.String or value.dtype == pl.Int64, *(c.dtype == value.dtype for c in choices))
        if all(listed) and all(choice.constant is not None for choice in choices):
            return value.expr.is_in([choice.constant for choice in choices])
        return pl.any_horizontal(value.expr == choice.expr for choice in choices)

    def _case(self, node: Node) -> pl.Expr:
        subject = self._term(node.this) if node.this else None
        branches = node.args["ifs"]
        if not 0 < len(branches) <= 200:
            raise AssayError("CASE takes 1 to 200 WHEN branches. For a long list, use the recode or join step.")
        tests = [self._term(branch.this) for branch in branches]
        conditions = [_BINARY[exp.EQ](subject, test) if subject else test.condition() for test in tests]
        outcomes = [*(branch.args["true"] for branch in branches), node.args.get("default") or exp.Null()]
        *values, default = (term.expr for term in alike([self._term(outcome) for outcome in outcomes]))
        pairs = reversed(list(zip(conditions, values, strict=True)))
        return reduce(lambda rest, pair: pl.when(pair[0]).then(pair[1]).otherwise(rest), pairs, default)

    def _cast(self, node: Node) -> Term | pl.Expr:
        if node.to.this.name not in _CASTS:
            raise AssayError(
                f"{written(node)}: the types are INTEGER, DOUBLE, TEXT, BOOLEAN, DATE, TIME and TIMESTAMP."
            )
        value, dtype = self._term(node.this), _CASTS[node.to.this.name]()
        return operators.cast(value, dtype, strict=not isinstance(node, exp.TryCast))

    def _call(self, node: Node, only: Node | None) -> pl.Expr:
        name = SYNONYMS.get(function_name(node), function_name(node))
        if name in AGGREGATES:
            return self._aggregate(name, node, only)
        if name not in FUNCTIONS or only:
            hint = did_you_mean(name, AGGREGATES if only else [*FUNCTIONS, *AGGREGATES])
            raise AssayError(f'there is no {"aggregate" if only else "function"} "{name}".{hint}')
        return _applied(name, FUNCTIONS[name], [self._term(argument) for argument in node.expressions])

    def _aggregate(self, name: str, node: Node, only: Node | None) -> pl.Expr:
        if not self._grouped:
            across = {"min": " For one row's values, use least.", "max": " For one row's values, use greatest."}
            raise AssayError(f"{name} sums up many rows, and only one row is seen here.{across.get(name, '')}")
        terms, kept, distinct = self._arguments(name, node, only)
        if _is_every_row(name, node):
            return (pl.len() if kept is None else _each_row(kept).sum()).cast(pl.Int64)
        if distinct and len(terms) > 1:
            raise AssayError("DISTINCT takes one value. Join several with ||.")
        for place, term in enumerate(terms[: 2 if name == "corr" else 1]):
            values = _each_row(term.expr) if kept is None else pl.when(kept).then(_each_row(term.expr))
            if distinct and name == "count":
                return (values.n_unique() - (values.null_count() > 0)).cast(pl.Int64)
            terms[place] = replace(term, expr=values.unique() if distinct else values)
        return _applied(name, AGGREGATES[name], terms)

    def _arguments(self, name: str, node: Node, only: Node | None) -> tuple[list[Term], pl.Expr | None, bool]:
        """An aggregate's arguments, the condition of its FILTER, and whether it takes DISTINCT values."""
        self._grouped = False
        arguments = node.expressions
        distinct = bool(arguments) and isinstance(arguments[0], exp.Distinct)
        parts = [exp.true()] if _is_every_row(name, node) else arguments[0].expressions if distinct else arguments
        terms, kept = [self._term(part) for part in parts], self._term(only).condition() if only else None
        self._grouped = True
        return terms, kept, distinct


def _is_every_row(name: str, node: Node) -> bool:
    return name == "count" and (not node.expressions or isinstance(node.expressions[0], exp.Star))


def _each_row(values: pl.Expr) -> pl.Expr:
    """Polars would sum a constant once, where SQL sums it for every row."""
    return values if values.meta.root_names() else pl.when(pl.int_range(pl.len()) >= 0).then(values)


def _number(text: str) -> int | float:
    try:
        return int(text) if text.isdigit() and len(text) < 20 else float(text)
    except ValueError:
        raise AssayError(
            f"{text} is not a number. A column name that starts with a digit goes in double quotes."
        ) from None


def _applied(name: str, function: Function, terms: list[Term]) -> pl.Expr:
    signature = inspect.signature(function)
    try:
        signature.bind(*terms)
    except TypeError:
        shown = [
            "..." if p.kind == p.VAR_POSITIONAL else p.name if p.default is p.empty else f"[{p.name}]"
            for p in signature.parameters.values()
        ]
        raise AssayError(f"{name} is written {name}({', '.join(shown)}), but it was given {len(terms)}.") from None
    return function(*terms)
