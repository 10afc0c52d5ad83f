"""Finds the dialect of a text file from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from assay.core.errors import UsageError
from assay.io.dialect import GAPS, NAMES, SPACES, WHOLE_LINES, Dialect
from assay.io.layout import HEAD_ROWS, find_layout, has_sure_header, known_header
from assay.io.loaded import Expected, ReadOptions
from assay.io.shapes import Record, Sample, shape_of

_USUAL = ("\t", ";", "|", ",")
"""In the order that settles a tie: the rarer a mark is inside values, the surer it is a delimiter."""
_RARE = ("\x01", "\x1f", "||", "::", "~", "^", "¦", ":")
_SPELT = {"\\t": "\t", "tab": "\t", "space": SPACES, "whitespace": SPACES, "comma": ",", "semicolon": ";", "pipe": "|"}
_GROUPED = re.compile(r"[-+(]?[$€£]?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d. ]*\d(?:,\d+)?) ?[%$€£)]?")


def given_delimiter(options: ReadOptions) -> str | None:
    if options.delimiter is None:
        return None
    if not options.delimiter or set(options.delimiter) & set('"\r\n'):
        raise UsageError("--delimiter cannot be empty, a quote or a line end.")
    return _SPELT.get(options.delimiter.lower(), options.delimiter)


def find_dialect(
    text: str, delimiter: str | None, suffix: str, options: ReadOptions, expected: Expected | None
) -> Dialect:
    """The dialect of a file that starts with `text`. The delimiter is found too, unless one is given."""
    text = text.split("\n", max(0, (options.header_row or 1) - 1))[-1]
    quote = _quote(text)
    if wrapped := _wrapped(text, [delimiter] if delimiter else _USUAL, expected):
        return wrapped
    dialect = Dialect(delimiter, quote) if delimiter else _best(text, quote, suffix, expected)
    rows = _rows(text, dialect)
    if dialect.is_spaced:
        return replace(dialect, spans=dialect.spans or _spans(rows, dialect))
    split = [row for row in rows if len(row.cells) > 1][:20]
    spaced = [row for row in split if all(cell[0] == " " for cell in row.cells[1:] if cell)]
    marked = sum(f"{dialect.delimiter} " in row.text for row in spaced)
    return replace(
        dialect, padded=2 * marked > len(split) or (marked > 0 and spaced[0] is split[0] and marked > len(split) / 4)
    )


def _wrapped(text: str, marks: Sequence[str], expected: Expected | None) -> Dialect | None:
    """The dialect of an even table with a header, if some of its lines are quoted whole and do not read as prose."""
    lines = re.findall(r'(?m)^"(?:[^"\n]|"")++"\r?$', text[: 1 << 14])
    for mark in marks if lines and not (expected and len(expected.schema) == 1) else ():
        dialect = Dialect(mark, wrapped=True)
        bare = [re.sub(r'"".*?""', "", line) for line in lines]
        if mark in _USUAL and all(mark in line for line in lines) and not all(f"{mark} " in line for line in bare):
            rows = _rows(text, dialect)
            if len(rows) > 1 and _is_even(rows) and _starts_with_names(text, dialect):
                return dialect
    return None


def _quote(text: str) -> str:
    """The apostrophe, if it wraps fields on most lines and the double quote wraps none."""
    lines = text[: 1 << 14].splitlines()[:20]
    wrapped = sum(re.search(r"(?:^|[,;\t|] ?)'[^']*'(?:[,;\t|]|$)", line) is not None for line in lines)
    stray = any(
        re.search(r"(?:^|[,;\t|] ?)(?:\"|'[^']*$)", re.sub(r"'[^']*'(?=[,;\t|]|$)", "x", line)) for line in lines
    )
    return (
        "'" if wrapped > max(1, 0.8 * len(lines) - 1) and not stray and re.search(r"'[,;\t|]|[,;\t|] ?'", text) else '"'
    )


def _rows(text: str, dialect: Dialect) -> list[Record]:
    """The first rows that hold something, without comments unless there is nothing else."""
    rows = list(islice((row for row, _ in dialect.records(text) if row.text.strip()), HEAD_ROWS))
    plain = [row for row in rows if not re.match(r"\s*(?:#|//|%|```)", row.text) and not row.is_rule]
    return plain or rows


def _best(text: str, quote: str, suffix: str, expected: Expected | None) -> Dialect:
    stored = expected.reading.delimiter if expected else None
    if expected and len(expected.schema) == 1 and known_header(_rows(text, Dialect(WHOLE_LINES)), expected) is not None:
        return Dialect(WHOLE_LINES, quote)
    marks = [mark for mark in dict.fromkeys([stored or "\t", *_USUAL]) if mark in text and mark not in (SPACES, GAPS)]
    scores = {mark: _score(text, Dialect(mark, quote)) for mark in marks}
    close = [mark for mark in marks if scores[mark] > 0.6 * max(scores.values())]
    named = [mark for mark in close if len(close) > 1 and _starts_with_names(text, Dialect(mark, quote))]
    best = max(named or marks, key=scores.__getitem__, default=WHOLE_LINES)
    if scores.get(best, 0) < 1 or best == "|":
        for mark in (mark for mark in _RARE if mark in text):
            if _is_even(rows := _rows(text, Dialect(mark, quote))) and _is_rare_table(rows, mark):
                return Dialect(mark, quote)
    if not scores.get(best) or (scores[best] < 1 and best == "," and not _is_named(_rows(text, Dialect(best, quote)))):
        spaced = _spaced(text, quote, suffix, stored)
        if spaced and _score(text, spaced) > scores.get(best, 0):
            return spaced
    return Dialect(best if scores.get(best) else WHOLE_LINES, quote)


def _spaced(text: str, quote: str, suffix: str, stored: str | None) -> Dialect | None:
    """Wide gaps if the columns are set apart by them, so that a value may hold a space; else any space."""
    by_gap, by_space = (_rows(text, Dialect(mark, quote)) for mark in (GAPS, SPACES))
    top = next((row.line for row in by_gap if len(row.cells) > 1), 0)
    finer = _width(by_space) > _width(by_gap) and _is_even([row for row in by_space if row.line >= top])
    for mark, rows in [(GAPS, by_gap), (SPACES, by_space)][:: -1 if finer else 1]:
        if _is_spaced_table(rows, Dialect(mark, quote), suffix, mark == stored):
            return Dialect(mark, quote, spans=_spans(rows, Dialect(mark, quote)))
    return None


def _is_named(rows: list[Record]) -> bool:
    """Whether the rows that split start with what is surely a header."""
    split = [row for row in rows if len(row.cells) > 1 and row.filled]
    return bool(split) and has_sure_header(find_layout(split, ReadOptions(), None))


def _width(rows: list[Record]) -> int:
    """The commonest number of fields in the rows that have several."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1).most_common(1)
    return widths[0][0] if widths else 1


def _score(text: str, dialect: Dialect) -> float:
    """From 0, if the file does not split this way, to 1, if all its rows split alike and cleanly."""
    rows = _rows(text, dialect)
    width, split = _width(rows), [row for row in rows if len(row.cells) > 1]
    if not split or _is_one_column(rows, split, dialect):
        return 0
    even = sum(len(row.cells) == width for row in rows)
    torn = sum(bool(row.fault) for row in split)
    unsplit = sum(
        any(f"{dialect.quote}{mark}{dialect.quote}" in c for mark in NAMES for c in row.cells) for row in split[:20]
    )
    return max(0.01, (even + len(split) - torn / 2 - unsplit / 2) / (2 * len(rows)))


def _starts_with_names(text: str, dialect: Dialect) -> bool:
    """Whether the first row of the usual width is all words, none of which holds another delimiter."""
    rows = _rows(text, dialect)
    width = _width(rows)
    cells = next((list(row.filled.values()) for row in rows if len(row.cells) >= max(2, width)), [])
    return bool(cells) and all(shape_of(cell) == "word" and not set(cell) & set(_USUAL) for cell in cells)


def _is_one_column(rows: list[Record], split: list[Record], dialect: Dialect) -> bool:
    """Whether the marks are inside the values of a single column, though some rows split at them."""
    first = rows[0]
    if first is split[0]:
        return len(split) == 1 and len(rows) > 2 and (f"{dialect.delimiter} " in first.text or dialect.is_spaced)
    below = [row for row in rows if row.line >= split[0].line]
    if 2 * len(split) < len(below):
        return True
    if _is_named(below):
        return False
    if dialect.delimiter == "," and all(_GROUPED.fullmatch(row.text.strip()) for row in split):
        return True
    apart = split[0].line > rows[rows.index(split[0]) - 1].line + 1
    if len(split) < max(1 if apart else 2, 0.9 * len(below)):
        return True
    prose = dialect.is_spaced or all(f"{dialect.delimiter} " in row.text for row in split)
    titled = " " in first.first or dialect.delimiter == "\t"  # A title has several words more often than a name does.
    return not apart and (prose or not _is_even(split) or (_width(split) == 2 and not titled))


def _is_even(rows: list[Record]) -> bool:
    return len({len(row.cells) for row in rows}) == 1 and len(rows[0].cells) > 1


def _is_rare_table(rows: list[Record], mark: str) -> bool:
    """Whether an unusual mark, which splits all rows alike, is a delimiter and not part of times or addresses."""
    if not mark.isprintable():
        return True
    if mark == "||":
        return not any("|" in cell for row in rows for cell in row.cells)
    names = all(re.fullmatch(r"[^\W\d][\w .-]*", cell) for cell in rows[0].cells)
    return len(rows) > 1 and (names or (mark != ":" and len(rows[0].cells) > 2))


def _is_spaced_table(rows: list[Record], dialect: Dialect, suffix: str, stored: bool) -> bool:
    """Whether spaces separate columns, and not just the words of one column."""
    width = _width(rows)
    even = [row for row in rows if len(row.cells) == width]
    if width < 2 or stored:
        return width > 1
    if dialect.delimiter == GAPS:
        return 2 * len(even) > len(rows) and len(even) > 1
    data = Sample(even[1:] or even)
    numbers = sum(
        all(re.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?", c) or shape_of(c) == "missing" for c in cells)
        for cells in data.columns.values()
    )
    if len(even) < 0.8 * len(rows) - 1 or not numbers:
        return len(even) == len(rows) > 1 and sum('" "' in row.text for row in rows) > 0
    if len(rows) == 1:
        return numbers == width
    quoted = dialect.quote in even[0].text
    return numbers == width or quoted or suffix != ".csv" or (width > 2 and _is_named(even))


def _spans(rows: list[Record], dialect: Dialect) -> tuple[tuple[int, int], ...]:
    """Where each column lies, if the full rows keep their columns apart."""
    first = next((row for row in rows if len(row.cells) > 1), None)
    width = max(_width(rows), len(first.cells) if first else 0)
    spans = [(1 << 30, 0)] * width
    for row in (row for row in rows if len(row.cells) == width and dialect.quote not in row.text):
        end = 0
        for index, cell in enumerate(row.cells):
            start = row.text.index(cell, end)
            end = start + len(cell)
            spans[index] = min(spans[index][0], start), max(spans[index][1], end)
    apart = all(spans[index][1] < spans[index + 1][0] for index in range(width - 1))
    return tuple(spans) if apart and width > 1 and spans[0][1] and any("  " in row.text for row in rows) else ()
