"""Reads ARFF, Weka's format: dense and sparse rows, weights, and every attribute type but relational."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from assay.core.errors import AssayError, located
from assay.core.names import unique_name
from assay.core.wording import count, show
from assay.io.batch import Batch, column_names
from assay.io.cell_text import TYPE_NAMES, from_text
from assay.io.decoding import text_blocks
from assay.io.frames import declared_levels
from assay.io.limits import check_cells
from assay.io.loaded import MALFORMED, Expected, ReadOptions
from assay.io.sources import Stream

ESCAPES = {"\\\\": "\\", "\\'": "'", '\\"': '"', "\\%": "%", "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\u001E": "\x1e"}

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = rf"""{_QUOTED}|%.*|[{{}}]|[^ \t\r,{{}}%]+"""
_PLAIN_CELL = r"""[ \t]*(?:'[^',\\]*'[ \t]*|[^,'"{}%]+)"""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_JAVA_PARTS = {"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j", "H": "%H", "h": "%I"}
_JAVA_PARTS |= {"m": "%M", "s": "%S", "S": "%3f", "a": "%p", "E": "%a", "EEEE": "%A", "Z": "%z", "X": "%#z", "z": "%Z"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    levels: tuple[str, ...] = ()
    pattern: str = ""
    stored_as: str = ""
    """A type that ARFF lacks. assay names it in a comment after the attribute, as in `% stored as boolean`."""


def read_arff(stream: Stream, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    text = b"".join(text_blocks(stream, options.encoding)).decode()
    start = re.search(r"(?im)^[ \t]*@data\b.*\n", text)
    if start is None:
        raise AssayError("this ARFF file has no @data line. It may have been cut short.")
    header = text[: start.start()].split("\n")
    attributes = list(_attributes(header))
    lines = pl.Series("text", [text[start.end() :]]).str.split("\n").explode().str.strip_chars(" \t\r")
    rows = lines.to_frame().with_row_index("line", len(header) + 1).cast({"line": pl.Int64})
    rows = rows.filter(pl.col("text") != "", ~pl.col("text").str.starts_with("%"))
    check_cells(rows.height, len(attributes))
    yield _table(attributes, rows.with_columns(row=pl.int_range(1, pl.len() + 1)))


def _attributes(header: list[str]) -> Iterator[_Attribute]:
    body = "\n".join("" if line.lstrip().startswith("%") else line.strip() for line in header)
    number, found = 1, False
    for declaration in re.split(r"(?m)^(?=@)", body):  # A list of levels may go on over several lines.
        if declaration.strip() and not declaration.lower().startswith("@relation"):
            with located(f"line {number}"):
                found = True
                yield _attribute(declaration)
        number += declaration.count("\n")
    if not found:
        raise AssayError("this ARFF file declares no @attribute.")


def _attribute(declaration: str) -> _Attribute:
    match = _ATTRIBUTE.match(declaration)
    rest = declaration[match.start(2) :] if match else ""
    tokens = [token for line in rest.split("\n") for token in re.findall(_TOKEN, line) if token[0] != "%"]
    if not match or not tokens:
        raise AssayError(f"expected `@attribute NAME TYPE`, and found {show(declaration.strip())}.")
    name, kind = _unquoted_word(match[1]), tokens[0].lower()
    hint = re.search(rf"% stored as ({'|'.join(TYPE_NAMES)})\s*$", rest)
    if kind == "{" and tokens[-1] == "}":
        levels = tuple(dict.fromkeys(map(_unquoted_word, _levels(rest, tokens[1:-1]))))
        return _Attribute(name, "nominal", levels, stored_as=hint[1] if hint else "")
    if kind == "date":
        return _Attribute(name, kind, pattern=" ".join(map(_unquoted_word, tokens[1:])) or "yyyy-MM-dd'T'HH:mm:ss")
    if kind in ("numeric", "real", "integer", "string"):
        return _Attribute(name, kind if kind == "string" else "numeric", stored_as=hint[1] if hint else "")
    if kind == "relational":
        raise AssayError(
            f"attribute {show(name)} is relational: it holds a table in each cell, which assay cannot read. "
            "Flatten the file first, as Weka's MultiInstanceToPropositional filter does."
        )
    raise AssayError(f"attribute {show(name)} has the type {show(rest.strip())}, which ARFF does not have.")


def _levels(declaration: str, tokens: list[str]) -> list[str]:
    """The levels as Weka splits them, or by commas alone where some have spaces but no quotes."""
    plain = re.match(r"""\{([^'"%{}\n]*,[^'"%{}\n]*)\}""", declaration)
    return [level.strip() for level in plain[1].split(",") if level.strip()] if plain else tokens


def _unquoted_word(word: str) -> str:
    if not re.fullmatch(_QUOTED, word):
        return word
    return re.sub(r"\\u001E|\\.", lambda escape: ESCAPES.get(escape[0], escape[0]), word[1:-1])


def _table(attributes: list[_Attribute], rows: pl.DataFrame) -> Batch:
    names, notes = column_names([attribute.name for attribute in attributes])
    cells, weights, reasons = _cells(rows["text"], attributes)
    declared: dict[str, dict[str, Any]] = {}
    if weights.null_count() < len(weights):
        names.append(unique_name("weight", names))
        attributes, cells = [*attributes, _Attribute("weight", "numeric")], [*cells, weights.fill_null("1")]
        notes.append(f"The row weights are in the column {show(names[-1])}.")
        declared[names[-1]] = {"kind": "numeric", "role": "weight"}
    words = pl.DataFrame(dict(zip(names, cells, strict=True))).select(_unquoted(pl.all()))
    columns = []
    for name, attribute in zip(names, attributes, strict=True):
        columns.append(values := _typed(words[name], attribute))
        if values.null_count() > words[name].null_count():
            wanted = {"nominal": "a declared level", "numeric": "a number"}.get(attribute.type, "in the declared form")
            wrong = words[name].set(values.is_not_null(), None)
            reasons = reasons.fill_null('"' + wrong + f'" in {show(name)} is not {wanted}')
        declared.setdefault(name, _declared(attribute))
    frame, good = pl.DataFrame(columns), reasons.is_null()
    malformed = rows.with_columns(reason=reasons).filter(~good).select(MALFORMED.names())
    kept = rows.filter(good)
    numbers = kept["row"] if malformed.height else 0
    return Batch(frame.filter(good), (), numbers, kept["line"], malformed, notes=notes, declared=declared)


def _cells(lines: pl.Series, attributes: list[_Attribute]) -> tuple[list[pl.Series], pl.Series, pl.Series]:
    """The words of each column with their quotes still on, each row's weight, and why a row is malformed."""
    width, nothing = len(attributes), pl.repeat(None, len(lines), dtype=pl.String, eager=True)
    plain = lines.str.contains(f"^{_PLAIN_CELL}(?:,{_PLAIN_CELL})*$") & (lines.str.count_matches(",") == width - 1)
    if plain.all() and len(lines):
        text = ("," * (width - 1) + "\n" + lines.str.join("\n").item()).encode()
        frame = pl.read_csv(text, has_header=False, infer_schema=False, quote_char=None).slice(1)
        return frame.select(pl.all().str.strip_chars(" \t")).get_columns(), nothing, nothing
    words = pl.col("words")
    split = pl.when(plain).then(pl.col("text").str.split(",")).otherwise(pl.col("text").str.extract_all(_TOKEN))
    rows = lines.to_frame().select(words=split.list.eval(pl.element().str.strip_chars(" \t")))
    rows = rows.select(words.list.filter(~pl.element().str.starts_with("%")))
    weighted = (words.list.len() > 3) & (words.list.get(-3, null_on_oob=True) == "{") & (words.list.last() == "}")
    rows = rows.select(
        words.list.head(words.list.len() - 3 * weighted.cast(pl.UInt32)),
        weight=pl.when(weighted).then(words.list.get(-2, null_on_oob=True)),
        sparse=(words.list.first() == "{").fill_null(False),
    )
    length = pl.format("{} values, but {}", words.list.len(), pl.lit(count(width, "attribute")))
    reasons = rows.select(pl.when(~pl.col("sparse"), words.list.len() != width).then(length)).to_series()
    cells = rows.select(words.list.get(i, null_on_oob=True).alias(str(i)) for i in range(width)).get_columns()
    if rows["sparse"].any():
        cells, broken = _spread(rows, cells, attributes)
        reasons.scatter(broken, f"a sparse row has to list distinct positions below {width}, each with a value")
    return cells, rows["weight"], reasons


def _spread(
    rows: pl.DataFrame, cells: list[pl.Series], attributes: list[_Attribute]
) -> tuple[list[pl.Series], pl.Series]:
    """The columns with the sparse rows filled in, and the positions of the sparse rows that are broken."""
    words, position = pl.col("words"), pl.col("position")
    sparse = rows.with_row_index("at").filter("sparse")
    closed = (words.list.last() == "}") & (words.list.len() % 2 == 0)
    inner = words.list.slice(1, words.list.len() - 2)
    pairs = sparse.filter(closed, words.list.len() > 2).select(
        "at", position=inner.list.gather_every(2), word=inner.list.gather_every(2, 1)
    )
    pairs = pairs.explode("position", "word").with_columns(position.cast(pl.Int64, strict=False))
    fine = position.is_between(0, len(attributes) - 1).fill_null(False) & pl.struct("at", position).is_unique()
    broken = pl.concat([sparse.filter(~closed)["at"], pairs.filter(~fine)["at"]]).unique().sort()
    given, dense = pairs.filter(fine).partition_by("position", as_dict=True), ~rows["sparse"]
    for index, attribute in enumerate(attributes):
        left_out = "0" if attribute.type == "numeric" else quoted(attribute.levels[0]) if attribute.levels else "?"
        cells[index] = cells[index].zip_with(dense, pl.Series([left_out]))
        if (index,) in given:
            cells[index].scatter(given[index,]["at"], given[index,]["word"])
    return cells, broken


def quoted(text: str) -> str:
    return "'" + text.translate({ord(plain): escape for escape, plain in ESCAPES.items()}) + "'"


def _unquoted(words: pl.Expr) -> pl.Expr:
    is_quoted = (words.str.starts_with("'") & words.str.ends_with("'")) | (
        words.str.starts_with('"') & words.str.ends_with('"')
    )
    inner = words.str.slice(1).str.head(-1).str.replace_many(list(ESCAPES), list(ESCAPES.values()))
    return pl.when(is_quoted).then(inner).when(words != "?").then(words)


def _typed(words: pl.Series, attribute: _Attribute) -> pl.Series:
    """The values of a column, with null for each word that its type does not allow."""
    if attribute.type == "date":
        return _dates(words, attribute.pattern)
    if attribute.type == "nominal":
        words = words.set(~words.is_in(attribute.levels).fill_null(True), None)
    if attribute.type == "numeric" and not attribute.stored_as:
        whole, real = words.cast(pl.Int64, strict=False), words.cast(pl.Float64, strict=False)
        return whole if whole.null_count() == real.null_count() < len(words) else real
    return from_text(words, attribute.stored_as)


def _dates(words: pl.Series, pattern: str) -> pl.Series:
    """Dates written in a pattern of Java's SimpleDateFormat."""

    def part(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0].replace("%", "%%") if match[0][0] != "'" else match[0][1:-1].replace("%", "%%") or "'"
        if match[1] not in _JAVA_PARTS:
            raise AssayError(f"the date pattern {show(pattern)} has the letter {match[1]}, which assay cannot read.")
        return _JAVA_PARTS.get(match[0], _JAVA_PARTS[match[1]])

    form = re.sub(r"'[^']*'|([A-Za-z])\1*|%", part, pattern)
    timed, dated = re.search("%[HI]", form), re.search("%[Yy]", form)
    lacking = {"%m": "%[mbBj]", "%d": "%[dj]"} if dated else {}
    for field, present in (lacking | ({"%M": "%M"} if timed else {})).items():
        if not re.search(present, form):
            form, words = f"{form} {field}", words + (" 00" if field == "%M" else " 01")
    try:
        if timed:
            return words.str.to_datetime(form, strict=False) if dated else words.str.to_time(form, strict=False)
        return words.str.to_date(form, strict=False)
    except pl.exceptions.PolarsError:
        raise AssayError(f"the date pattern {show(pattern)} does not give whole dates or times.") from None


def _declared(attribute: _Attribute) -> dict[str, Any]:
    if attribute.type == "nominal":
        return declared_levels(from_text(pl.Series(attribute.levels, dtype=pl.String), attribute.stored_as).to_list())
    if attribute.stored_as or attribute.type == "date":
        return {}
    return {"kind": "numeric"} if attribute.type == "numeric" else {}
