"""From text to sqlglot's tree, within the limits of size."""

from functools import lru_cache
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from assay.core.conditions import sql_name
from assay.core.errors import AssayError
from assay.core.wording import show

Node = Any
"""A node of sqlglot's tree. Its classes and their arguments differ between releases, so they are not typed here."""

MOST_CHARACTERS = 20_000
MOST_BRACKETS = 24
MOST_DEPTH = 200

_DIALECT = Dialect.get_or_raise("duckdb")
# Before every function's name, so that sqlglot leaves the call as written instead of translating it.
_CALL = "assay_call_"
_BEFORE_A_VALUE = {"AND", "OR", "NOT", "CASE", "WHEN", "THEN", "ELSE", "BETWEEN", "DISTINCT", "FROM", "WHERE", "LIKE"}
_OWN_SYNTAX = {"NOT", "CASE", "WHEN", "DISTINCT", "CAST", "TRY_CAST", "EXTRACT", "WHERE", "IN", "BETWEEN", "LIKE"}
_CONSTANTS = {"NULL", "TRUE", "FALSE", "CURRENT_DATE", "CURRENT_TIMESTAMP"}
_QUOTED = (TokenType.STRING, TokenType.IDENTIFIER)
_QUOTING = "Text goes in 'single quotes', and a column name with spaces or signs in \"double quotes\"."


@lru_cache(maxsize=256)
def parse(text: str) -> Node:
    """The tree of one expression. Callers share it, and must not change it."""
    if len(text) > MOST_CHARACTERS:
        raise AssayError(f"the expression has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}.")
    too_deep = AssayError(
        f"the expression nests too deeply: the limits are {MOST_BRACKETS} brackets and a chain of {MOST_DEPTH} "
        "operators. Split it into several steps, or use IN for a long list."
    )
    try:
        tokens = _DIALECT.tokenize(text)
        if _bracket_depth(tokens) > MOST_BRACKETS:
            raise too_deep
        trees = [tree for tree in _DIALECT.parser().parse(_named(tokens), text) if tree is not None]
    except TokenError:
        raise AssayError(f"{show(text, 80)} has a quote or comment that is not closed. {_QUOTING}") from None
    except ParseError as error:
        if isinstance(error.__context__, RecursionError):
            raise too_deep from None
        near = error.errors[0]["highlight"] if error.errors else text
        raise AssayError(f"{show(text, 80)} is not a SQL expression: see {show(near)}. {_QUOTING}") from None
    except RecursionError:
        raise too_deep from None
    if len(trees) != 1:
        raise AssayError(f"{show(text, 80)} is not one SQL expression. Write one, such as price * quantity.")
    level = trees
    for _ in range(MOST_DEPTH + 2):
        level = [child for node in level for child in node.iter_expressions()]
    if level:
        raise too_deep
    return trees[0]


def _bracket_depth(tokens: list[Token]) -> int:
    depth = deepest = 0
    for token in tokens:
        depth += token.token_type in (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)
        depth -= token.token_type in (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE)
        deepest = max(deepest, depth)
    return deepest


def _named(tokens: list[Token]) -> list[Token]:
    """Where a value is due, a word is a column or a function, even one that SQL reserves, such as `end` or `order`."""
    value_due = True
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        word = "" if token.token_type in _QUOTED else token.text.upper()
        after = following.token_type if following else None
        if word == "SELECT":
            raise AssayError("an expression sees one row, so it cannot hold a query. Use `join` for another table.")
        if word == "`":
            raise AssayError(f"backticks do not quote here. {_QUOTING}")
        typed_constant = after == TokenType.STRING or (word == "INTERVAL" and after == TokenType.NUMBER)
        if value_due and word.isidentifier() and word not in _OWN_SYNTAX | _CONSTANTS and not typed_constant:
            if after == TokenType.L_PAREN:
                token.token_type, token.text = TokenType.VAR, _CALL + token.text.lower()
            else:
                token.token_type = TokenType.VAR if after == TokenType.FROM else TokenType.IDENTIFIER
            value_due = False
        else:
            value_due = word in _BEFORE_A_VALUE or word.endswith(tuple("(,.+-*/%^=<>|~"))
            value_due &= not (word == "DISTINCT" and after == TokenType.FROM)
    return tokens


def as_written(column: str) -> str:
    """A column's name as one writes it in an expression: quoted only if it has to be.

    >>> as_written("fee"), as_written("monthly fee"), as_written("null")
    ('fee', '"monthly fee"', '"null"')
    """
    reserved = column.upper() in _DIALECT.tokenizer_class.KEYWORDS or column.upper() in _OWN_SYNTAX | _CONSTANTS
    return column if column.isascii() and column.isidentifier() and not reserved else sql_name(column)


def function_name(node: Node) -> str:
    """The name of a call, in lower case."""
    return str(node.name).lower().removeprefix(_CALL)


def column_name(node: Node) -> str:
    """The name of a column. It may hold dots, as there are no tables to name."""
    if isinstance(node, exp.Dot):
        return f"{column_name(node.this)}.{node.expression.name}"
    return ".".join(part.name for part in node.parts) if isinstance(node, exp.Column) else str(node.name)


def written(node: Node) -> str:
    """A part of an expression, for a message."""
    text = str(node.sql(_DIALECT, normalize_functions=False, comments=False)).replace(_CALL, "")
    return text if len(text) <= 60 else f"{text[:59]}…"
