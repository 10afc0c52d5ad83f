"""Writes ARFF that Weka opens, and that reads back with the same values."""

import re
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column, Schema, default_kind
from assay.io.arff import ESCAPES, quoted
from assay.io.cell_text import as_text, flat, type_name

_NEEDS_QUOTES = r"""^\??$|[\x00-\x20,'"%{}\\]|[^\x00-\x7e]"""
_MOST_LEVELS = 10_000


@dataclass
class _Attribute:
    """What is known of a column, which is complete only after its last value."""

    column: Column
    levels: dict[str, None] = field(default_factory=dict)
    declared: int = 0
    fractions: bool = False

    @property
    def is_nominal(self) -> bool:
        column = self.column
        if column.dtype == pl.Boolean or column.levels is not None:
            return True
        indicator = column.is_number and column.kind == "binary" and column.role != "target"
        return column.is_label and not indicator and len(self.levels) <= _MOST_LEVELS

    def words(self, values: pl.Series) -> pl.Series:
        text = as_text(flat(values.fill_nan(None) if values.dtype.is_float() else values))
        if self.is_nominal:
            self.levels |= dict.fromkeys(text.drop_nulls().unique())
        if values.dtype.is_float():
            return text.str.replace("inf", "Infinity", literal=True).fill_null("?")
        if values.dtype == pl.Datetime:
            self.fractions |= text.str.contains(".", literal=True).any()
        if not values.dtype.is_numeric() and (needed := text.str.contains(_NEEDS_QUOTES)).any():
            escaped = "'" + text.str.replace_many(list(ESCAPES.values()), list(ESCAPES)) + "'"
            text = escaped.zip_with(needed.fill_null(False), text)
        return text.fill_null("?")

    def declaration(self) -> str:
        dtype, stored = self.column.dtype, type_name(self.column.dtype)
        hint = "" if stored == "text" else f" % stored as {stored}"
        if self.is_nominal and self.levels:
            known, found = list(self.levels)[: self.declared], list(self.levels)[self.declared :]
            levels = [*known, *sorted(found, key=float if dtype.is_numeric() else str)]
            words = (level.replace("inf", "Infinity") if dtype.is_float() else _word(level) for level in levels)
            return "{" + ",".join(words) + "}" + hint
        if dtype.is_numeric():
            return "numeric"
        if dtype == pl.Date:
            return "date 'yyyy-MM-dd'"
        if dtype == pl.Datetime and not self.fractions:
            return f"date \"yyyy-MM-dd'T'HH:mm:ss{'XXX' if getattr(dtype, 'time_zone', None) else ''}\""
        return "numeric" if dtype == pl.Null else "string" + hint


def _word(text: str) -> str:
    return quoted(text) if re.search(_NEEDS_QUOTES, text) else text


def write_arff(parts: Iterable[pl.DataFrame], file: IO[bytes], path: Path, schema: Schema | None) -> None:
    """The rows go to a temporary file first, since the header lists every level."""
    attributes: list[_Attribute] = []
    with tempfile.TemporaryFile(dir=path.parent) as rows:
        for part in parts:
            attributes = attributes or [_attribute(values, schema) for values in part]
            weight = next((a for a in attributes if a.column.role == "weight" and len(attributes) > 1), None)
            words = [a.words(values) for a, values in zip(attributes, part, strict=True) if a is not weight]
            if weight is not None:
                words.append("{" + weight.words(part[weight.column.name]).replace("?", "1") + "}")
            pl.DataFrame({str(i): w for i, w in enumerate(words)}).write_csv(
                rows, include_header=False, quote_style="never"
            )
        if not attributes:
            raise AssayError("a table without columns cannot be written as ARFF.")
        lines = [f"@attribute {_word(plain(a.column.name))} {a.declaration()}\n" for a in attributes if a is not weight]
        file.write(f"@relation {_word(path.name.partition('.')[0])}\n\n{''.join(lines)}\n@data\n".encode())
        rows.seek(0)
        shutil.copyfileobj(rows, file)


def _attribute(values: pl.Series, schema: Schema | None) -> _Attribute:
    name = values.name
    column = (
        schema[name].but(dtype=values.dtype)
        if schema and name in schema
        else Column(name, values.dtype, default_kind(values.dtype))
    )
    declared = [False, True] if values.dtype == pl.Boolean else list(column.levels or ())
    levels = (
        dict.fromkeys(as_text(pl.Series(declared, strict=False).cast(values.dtype, strict=False)).drop_nulls())
        if declared
        else {}
    )
    return _Attribute(column, levels, len(levels))
