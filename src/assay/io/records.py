"""Reads JSON Lines, and JSON documents that hold a table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import polars as pl
from pydantic_core import from_json

from assay.core.errors import AssayError
from assay.core.wording import listing, show
from assay.io.batch import Batch, column_names
from assay.io.cell_text import from_text, text_of
from assay.io.decoding import text_blocks
from assay.io.frames import conventional, from_values
from assay.io.limits import MOST_JSON_DEPTH, check_cells
from assay.io.loaded import MALFORMED, Expected, ReadOptions
from assay.io.sources import Stream

_BLOCK_BYTES = 4 << 20
_REMARKS = (b"//", b"```")
_SLACK = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|//.*|^```.*|(?<![,\[{]),(?=\s*[\]}])', re.MULTILINE)
"""Comments, code fences and commas after a last item, which people leave in JSON; or a string, to be kept."""
_TOO_DEEP = f"it is nested more than the limit of {MOST_JSON_DEPTH} levels deep."
_ISO = {
    "date": r"^\d{4}-\d\d-\d\d$",
    "time": r"^\d\d:\d\d:\d\d(?:\.\d{1,9})?$",
    "timestamp": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?$",
}


def read_records(stream: Stream, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    by_line = stream.suffix in (".jsonl", ".ndjson")
    blocks = text_blocks(stream, options.encoding, min(size, _BLOCK_BYTES), expected, long_lines=True)
    start, lines = b"", []
    for block in blocks:
        start += block
        lines = [line for line in start.split(b"\n", 20)[:20] if line.strip() and not line.startswith(_REMARKS)]
        if len(lines) > 1:
            break
    records = [line.startswith(b"{") or by_line for line in lines if isinstance(_parsed(line), dict)]
    if (
        records
        and (len(lines) > 1 or by_line)
        and 2 * sum(records) >= len(lines)
        and lines[0].strip() not in (b"[", b"{")
    ):
        yield from json_lines(chain([start], blocks), expected)
    else:
        yield _document(b"".join([start, *blocks]).decode(), options, expected)


def _parsed(line: bytes) -> Any:
    """The value on a line, or the error that it gives."""
    try:
        return from_json(line.rstrip(b", \r"))
    except ValueError as error:
        if "recursion limit" in str(error):
            raise AssayError(_TOO_DEEP) from None
        strict = _without_slack(line.decode()).encode()
        return error if strict == line else _parsed(strict)


def _without_slack(text: str) -> str:
    return _SLACK.sub(lambda found: found[1] or " " * len(found[0]), text)


def json_lines(blocks: Iterable[bytes], expected: Expected | None) -> Iterator[Batch]:
    line = row = 0
    for block in blocks:
        texts = block.split(b"\n")[:-1]
        values = list(map(_parsed, texts))
        batch = _table([value for value in values if type(value) is dict], expected)
        batch.format, batch.rows, batch.lines = "jsonl", row, line - row
        if batch.frame.height < len(texts):
            _account(batch, zip(texts, values, strict=True), line, row)
        line, row = line + len(texts), row + batch.rows_read
        yield batch


def _account(batch: Batch, parsed: Iterable[tuple[bytes, Any]], before: int, row: int) -> None:
    """Number the records of a batch in which some lines hold none, and say what those lines were."""
    rows, lines, broken = [], [], []
    for line, (text, value) in enumerate(parsed, before + 1):
        if text.startswith(_REMARKS):
            batch.skipped.append((line, text.decode().rstrip()))
            continue
        row += 1
        if type(value) is dict:
            rows.append(row)
            lines.append(line)
        elif text.strip():
            broken.append((line, row, _reason(value), text.decode().rstrip("\r")))
        else:
            batch.empty_rows += 1
    batch.rows, batch.lines = pl.Series(rows, dtype=pl.Int64), pl.Series(lines, dtype=pl.Int64)
    batch.malformed = pl.DataFrame(broken, MALFORMED, orient="row")


def _reason(value: Any) -> str:
    return (
        f"it is not JSON ({str(value).replace(' line 1', '')})"
        if isinstance(value, ValueError)
        else "it is not a JSON object"
    )


def _document(text: str, options: ReadOptions, expected: Expected | None) -> Batch:
    values = _values(text)
    value, notes = _unwrapped(values[0]) if len(values) == 1 else (values, [])
    if isinstance(value, dict):
        value = _rows_of(value)
    if not isinstance(value, list) or not value:
        raise AssayError("this JSON holds no records. Expected a list of objects, one for each row.")
    if all(type(row) is list for row in value):
        batch = _grid(value, options, expected)
    elif odd := [number for number, row in enumerate(value, 1) if type(row) is not dict]:
        raise AssayError(f"item {odd[0]} of the list is {show(text_of(value[odd[0] - 1]))}, not an object for a row.")
    else:
        batch = _table(value, expected)
    batch.notes += notes
    return batch


def _values(text: str) -> list[Any]:
    """The JSON values in a text, of which tools such as jq write several."""
    values, decoder, position, token = [], json.JSONDecoder(), 0, re.compile(r"\S")
    try:
        while start := token.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
        if re.search(r"\\u[dD][89a-fA-F]", text):
            json.dumps(values, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        if (strict := _without_slack(text)) != text:
            return _values(strict)
        place = f"line {error.lineno}, column {error.colno}"
        raise AssayError(f"{place}: this is not valid JSON ({error.msg.lower()}). Mend it there.") from None
    except RecursionError:
        raise AssayError(_TOO_DEEP) from None
    except ValueError as error:
        raise AssayError(f"this is not valid JSON ({str(error).partition(';')[0]}).") from None
    return values


def _unwrapped(value: Any) -> tuple[Any, list[str]]:
    """The list of records inside an envelope such as {"data": [...], "count": 3}."""
    found, level = dict[str, Any](), {"": value}
    for _ in range(3):
        level = {
            f"{path}{key}.": item for path, node in level.items() if type(node) is dict for key, item in node.items()
        }
        found = found or {path[:-1]: v for path, v in level.items() if type(v) is list and v and type(v[0]) is dict}
    if not found:
        return value, []
    path = max(found, key=lambda key: len(found[key]))
    others = [key for key in value if key != path.partition(".")[0] and key != path]
    return found[path], [
        f"The records are those under {show(path)}" + (f"; not read: {listing(others)}." if others else ".")
    ]


def _rows_of(document: dict[str, Any]) -> list[Any]:
    """The records of an object: pandas' `split` form, columns as lists or by row number, or one record."""
    names, rows, parts = document.get("columns"), document.get("data"), list(document.values())
    if type(names) is list and type(rows) is list and all(type(r) is list and len(r) == len(names) for r in rows):
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if all(type(part) is list and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if len(parts) > 0 and all(type(part) is dict and part for part in parts):
        if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdecimal, parts[0])):
            return [{name: part[key] for name, part in document.items()} for key in parts[0]]
        if len(parts) > 1 and all(part.keys() & parts[0].keys() for part in parts) and "key" not in parts[0]:
            return [{"key": key} | part for key, part in document.items()]
    return [document]


def _grid(rows: list[list[Any]], options: ReadOptions, expected: Expected | None) -> Batch:
    from assay.io.workbook import from_cells

    width = max(map(len, rows))
    check_cells(len(rows), width)
    _check_depth(rows, 0)
    plain = [
        [c if type(c) in (float, bool) else text_of(c) or "" for c in row] + [""] * (width - len(row)) for row in rows
    ]
    return from_cells(plain, options, expected, [])


def _table(records: list[dict[str, Any]], expected: Expected | None) -> Batch:
    written, columns = [], []
    for name, values in _flattened(records, "", 1):
        written.append(name)
        columns.append(values)
        check_cells(len(records), len(written))
    names, notes = column_names(written)
    if records and not names:
        raise AssayError("its records are all empty.")
    batch = Batch(pl.DataFrame(), notes=notes)
    batch.frame = pl.DataFrame(
        [_column(name, values, batch, expected) for name, values in zip(names, columns, strict=True)]
    )
    return conventional(batch)


def _flattened(records: list[dict[str, Any]], prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Each key's values. The keys of an inner object become columns such as `address.city`."""
    if depth > MOST_JSON_DEPTH:
        raise AssayError(_TOO_DEEP)
    keys = dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, records))))
    check_cells(len(records), len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        types = set(map(type, values)) - {type(None)}
        if types == {dict} and any(values):
            yield from _flattened([value or {} for value in values], f"{prefix}{key}.", depth + 1)
            continue
        if types & {dict, list}:
            _check_depth(values, depth)
        yield prefix + key, values


def _check_depth(values: list[Any], depth: int) -> None:
    while nested := [
        value.values() if type(value) is dict else value for value in values if type(value) in (dict, list)
    ]:
        if (depth := depth + 1) > MOST_JSON_DEPTH:
            raise AssayError(_TOO_DEEP)
        values = list(chain.from_iterable(nested))


def _column(name: str, values: list[Any], batch: Batch, expected: Expected | None) -> pl.Series:
    """Strings stay strings, except that a column of ISO dates or times gets the type that JSON lacks."""
    column = from_values(name, values, batch)
    if (
        column.dtype != pl.String
        or name in batch.text
        or (expected and name in expected.schema and expected.schema[name].dtype == pl.String)
    ):
        return column
    first = next(value for value in values if value is not None)
    for kind, form in _ISO.items():
        if isinstance(first, str) and re.search(form, first) and column.str.contains(form).all():
            typed = from_text(column, kind)
            return typed if typed.null_count() == column.null_count() else column
    return column
