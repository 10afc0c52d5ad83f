"""Finds where a table starts and what its columns are called, from the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from assay.core.errors import AssayError, UsageError
from assay.core.names import loose
from assay.core.wording import count
from assay.io.limits import check_width
from assay.io.loaded import Expected, ReadOptions
from assay.io.shapes import Record, Sample, shape_of

HEAD_ROWS = 300
"""How many rows that hold something are looked at."""
_SAMPLE_ROWS = 30
_USUAL_NAME = re.compile(
    r"(?i)(?:.*[ _])?(?:id|name|date|time|year|month|country|region|state|city|code|type|category|label|item|product"
    r"|description|email|status|value|key|group|sample|variable)"
)
_PERIOD = re.compile(r"(?:1[89]|2[01])\d\d(?:[-/]\d\d(?:\d\d)?)?")
_SYMBOL = (
    r"(?:[kMGmµμunchd]?(?:g|m|s|l|L|W|Wh|V|A|J|N|Pa|Hz|B|mol|bar|cal|t)|°[CFK]?|deg ?[CF]?|degrees?|[CFK%‰$€£¥]|h|hrs?"
    r"|hours?|min|minutes?|sec|seconds?|days?|weeks?|months?|y|yrs?|years?|lbs?|oz|ft|in|mi|mph|kph|rpm|pp[mb]|psi|ha"
    r"|dB|mmHg|bpm|pcs|units?|count|percent|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY)(?:\^?-?[123]|[²³])?"
)
_UNIT = re.compile(rf"\[.{{1,20}}\]|\(\D.{{0,20}}\)|(?:1/)?{_SYMBOL}(?:[ /·*]{_SYMBOL}){{0,3}}")
_NO_UNIT = re.compile(r"(?i)-*|units?:?|text|date|[ymdhs:/. -]{5,}|[\[(].*[\])]")


@dataclass
class Layout:
    """The top of a table. `names` has "" for a column without a name."""

    names: list[str]
    last_line: int
    """The data is all that starts after this line."""
    sample: Sample
    headers: list[Record] = field(default_factory=list)
    skipped: list[Record] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def phrase(self) -> str:
        lines = " and ".join(str(record.line) for record in self.headers)
        return f"header on line{'s' * (len(self.headers) > 1)} {lines}" if self.headers else "no header"


def find_layout(records: Sequence[Record], options: ReadOptions, expected: Expected | None) -> Layout:
    """The layout of a table that starts with these records."""
    rows = [record for record in records if record.filled]
    if not rows:
        raise AssayError("the file is empty: it holds no table.")
    check_width(max(len(row.cells) for row in rows))
    top, headers = _top(rows, options, expected)
    above, end, notes, units = rows[:top], top + len(headers), [], dict[int, str]()
    below = list[Record]()
    while headers and end < len(rows) and len(below) < 3:
        row, sample = rows[end], _sample(rows, end + 1)
        if found := _units(row, sample):
            units = units or found
            notes.append(f"Line {row.line} gives the units of the columns.")
        elif _describes(row, sample):
            notes.append(f"Line {row.line} describes the columns, and was skipped.")
        elif not row.is_rule:
            break
        below, end = [*below, row], end + 1
    if above:
        notes.insert(0, f"Skipped {count(len(above), 'line')} above the table.")
    last = rows[end - 1].line if headers else rows[top].line - 1
    width = _width(headers, rows[end:])
    full = [r for r in rows[end:] if r.extent <= width <= len(r.cells) and all(r.filled != h.filled for h in headers)]
    whole = Sample(full[: _sample_size(width, 200)])
    return Layout(_names(headers, width), last, whole, headers, [*above, *below], units, notes)


def _sample_size(width: int, most: int = _SAMPLE_ROWS) -> int:
    return max(5, min(most, 20_000 // max(1, width)))


def _sample(rows: Sequence[Record], start: int) -> Sample:
    """The rows from `start` on, without those that repeat the one before it or are plainly not data."""
    before = rows[start - 1]
    some = rows[start : start + _sample_size(len(before.cells))]
    some = [row for row in some if row.filled != before.filled and not row.is_rule]
    full = [row for row in some if len(row.filled) > 1 and not _only_units(row)]
    return Sample(full if 2 * len(full) >= len(some) else some)


def _top(rows: list[Record], options: ReadOptions, expected: Expected | None) -> tuple[int, list[Record]]:
    """The position of the table's first row, and the rows of its header."""
    if options.header_row is not None:
        if options.no_header or options.header_row < 1:
            raise UsageError("--header-row is a line number from 1, and does not go with --no-header.")
        top = next((index for index, row in enumerate(rows) if row.line == options.header_row), None)
        if top is None:
            raise AssayError(f"line {options.header_row} is empty or not the start of a row, so it is not a header.")
        return top, [rows[top]]
    if not options.no_header and expected and (top := known_header(rows, expected)) is not None:
        return (top - 1, rows[top - 1 : top + 1]) if _is_pair(rows, top - 1) else (top, [rows[top]])
    top = _first_of_table(rows)
    if options.no_header:
        return top, []
    for upper in (top - 1, top):
        if _is_pair(rows, upper):
            return upper, rows[upper : upper + 2]
    if _is_header(rows[top], _sample(rows, top + 1), expected):
        return top, [rows[top]]
    remark = rows[top - 1]
    if top and remark.cells[0] == "#" and len(remark.cells) == len(rows[top].cells) + 1:  # As in "# x y".
        return top - 1, [replace(remark, cells=remark.cells[1:])]
    return top, []


def known_header(rows: list[Record], expected: Expected) -> int | None:
    """The first row that has most of the names of the training file."""
    known = set(map(loose, expected.schema.names))
    for index, row in enumerate(rows[:100]):
        if 2 * len(known.intersection(map(loose, row.filled.values()))) > max(len(known), len(row.filled)):
            return index
    return None


def _first_of_table(rows: list[Record]) -> int:
    """The first row that is not a title, a comment or a detail of the export."""
    wide = next((index for index, row in enumerate(rows[:-1]) if len(row.filled) > 1), 0)
    far = wide > _SAMPLE_ROWS // 3 and _stands_out(rows[wide], _sample(rows, wide + 1))
    fallback = None
    for index, row in enumerate(rows[:-1]):
        sample = _sample(rows, index + 1)
        if (far and index < wide) or _is_remark(row, sample) or _is_detail(rows, index):
            continue
        usual = Counter(len(other.filled) for other in sample.records).most_common(1)
        narrow = bool(usual) and _is_narrow(row, usual[0][0]) and not _is_pair(rows, index)
        if not narrow:
            named = _is_header(row, sample, None)
            return index if named or fallback is None else fallback
        if fallback is None and not _is_title(row, rows[index + 1]):
            fallback = index  # It is part of the table, unless a header follows.
    last = rows[-1]
    if len(rows) > 1 and len(last.filled) > 1 and not last.is_comment and _is_header(last, Sample([]), None):
        return len(rows) - 1
    return fallback if fallback is not None else len(rows) - 1 if not last.is_comment else 0


def _is_narrow(row: Record, usual: int) -> bool:
    filled = len(row.filled)
    if list(row.filled) == [1] and usual == 2 and len(row.cells) == 2:  # A header over an unnamed index.
        return False
    return filled < usual and (filled <= 2 or 2 * filled <= usual or ", " in row.text)


def _is_title(row: Record, following: Record) -> bool:
    """Whether a narrow row stands apart from the table even if no header follows."""
    words = shape_of(row.first) == "word"
    return words and len(row.filled) == 1 and (following.line > row.line + 1 or len(row.cells) < len(following.cells))


def _is_remark(row: Record, below: Sample) -> bool:
    """Whether it is a comment or a ruled line, and not a header or data that merely starts with `#`."""
    if not row.is_comment or not below.records:
        return row.is_rule
    following = below.records[0]
    if row.first.startswith(("```", "/*")) or len(row.cells) != len(following.cells):
        return True
    if following.is_comment:
        return re.match(r"\W+(?:\s|$)", following.first) is not None
    spaced = re.match(r"\W+\s", row.first) is not None
    lone = len(row.filled) == 1 and len(following.filled) > 1
    return lone or (spaced and _stands_out(following, Sample(below.records[1:])))


def _is_detail(rows: list[Record], index: int) -> bool:
    """Whether a row as wide as the table is still above it: a header follows, and something sets the row apart."""
    row = rows[index]
    for lower in range(index + 1, min(index + 12, len(rows) - 1)):
        header, before = rows[lower], rows[lower - 1]
        if len(before.filled) > 2 and (lower > index + 1 or ", " not in row.text):
            return False
        gap = header.line > before.line + 1
        prose = lower == index + 1 and ", " in row.text and ", " not in header.text
        labelled = all(other.first.endswith(":") for other in rows[index:lower])
        if gap or prose or (labelled and not header.first.endswith(":")):
            sample = _sample(rows, lower + 1)
            if lower > index + 1 and not labelled and _stands_out(row, Sample(rows[index + 1 : lower])):
                return len(row.filled) == 1  # Otherwise these rows are a table themselves.
            lone = len(header.filled) == 1 and " " not in row.first
            as_wide = len(header.filled) >= len(row.filled) or len(header.cells) < len(row.cells)
            return as_wide and not lone and _stands_out(header, sample)
    return False


def _stands_out(row: Record, below: Sample) -> bool:
    """Whether a row is surely names: all words, with one over figures or one that is a usual column name."""
    cells = list(row.filled.values())
    if _only_units(row) or any(shape_of(cell) != "word" and not _PERIOD.fullmatch(cell) for cell in cells):
        return False
    return bool(below.over_figures(row, "word")) or any(map(_USUAL_NAME.fullmatch, cells))


def has_sure_header(layout: Layout) -> bool:
    return bool(layout.headers) and _stands_out(layout.headers[-1], layout.sample)


def _is_header(row: Record, below: Sample, expected: Expected | None) -> bool:
    words = below.over_figures(row, "word")
    if expected and not words and _was_headless(expected):
        return False
    figures = {index: cell for index, cell in row.filled.items() if shape_of(cell) == "figure"}
    if not figures:
        recurring = sum(cell in below.levels.get(index, ()) for index, cell in row.filled.items())
        return bool(words) or len(row.filled) < 3 or 2 * recurring <= len(row.filled)
    if _are_labels(figures, row, below):
        return True
    if words:
        ascending = all((len(a), a) < (len(b), b) for a, b in pairwise(figures.values()))
        return len(words) >= len(figures) or (ascending and len(below.records) > 1)
    return bool(below.records) and all(below.shapes.get(index) == "word" for index in figures)


def _was_headless(expected: Expected) -> bool:
    return all(re.fullmatch(r"column_\d+", name) for name in expected.schema.names)


def _are_labels(figures: dict[int, str], row: Record, below: Sample) -> bool:
    """Whether the figures in a row name their columns, as years, dates, bands or a count from 0 or 1 do."""

    def form(cell: str) -> str:
        return "period" if _PERIOD.fullmatch(cell) else re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell))

    def unlike(index: int) -> bool:
        forms = list(map(form, below.columns.get(index, [])))
        return 5 * forms.count(form(figures[index])) <= len(forms)

    cells, odd = list(figures.values()), all(map(unlike, figures))
    named = any(map(_USUAL_NAME.fullmatch, row.filled.values())) or (0 not in row.filled and len(cells) > 1)
    if all(map(_PERIOD.fullmatch, cells)):
        steps = {int(b[:4]) - int(a[:4]) for a, b in pairwise(cells)}
        return (odd and (bool(below.records) or named)) or (len(cells) > 2 and steps in ({1}, {-1}))
    if all(re.search(r"(?i)\d[-/:+]|[a-z]{3}|\..*\.", cell) for cell in cells):
        return odd and bool(below.records)
    counted = len(cells) > 1 and any(cells == [str(n) for n in range(start, start + len(cells))] for start in (0, 1))
    return (counted and (named or (odd and bool(below.records)))) or (
        named
        and _USUAL_NAME.fullmatch(row.first) is not None
        and " " not in row.first
        and row.first not in below.levels.get(0, ())
    )


def _is_pair(rows: list[Record], upper: int) -> bool:
    """Whether two rows make one header: groups above, and below them names that are not complete by themselves."""
    if not 0 <= upper < len(rows) - 2 or rows[upper + 1].line != rows[upper].line + 1:
        return False
    top, low, below = rows[upper], rows[upper + 1], _sample(rows, upper + 2)
    used, groups = set(below.columns), list(top.filled.values())
    if top.is_comment or top.first.endswith(":") or list(top.filled) == [min(used, default=0)] or len(low.filled) < 2:
        return False
    if not (used - set(top.filled)) - {0} and len(set(groups)) == len(groups):
        return False
    periods = {index: cell for index, cell in low.filled.items() if _PERIOD.fullmatch(cell)}
    words = below.over_figures(low, "word")
    if below.over_figures(low, "figure") != [cell for i, cell in periods.items() if below.shapes.get(i) == "figure"]:
        return False
    if _only_units(low) or not (len(words) > 1 or (periods and _are_labels(periods, low, below))):
        return False
    names = [name for index, name in enumerate(_names([top, low], max(used) + 1)) if index in used]
    plain = len(set(low.filled.values())) == len(low.filled) and not (set(top.filled) - set(low.filled)) & used
    spanning = len(set(groups)) < len(groups) or not _is_narrow(top, len(low.filled))
    return len(set(names)) == len(names) and (spanning or not plain)


def _names(headers: list[Record], width: int) -> list[str]:
    """The lower row's names. Group names from the row above are added only where they are needed."""
    if not headers:
        return [""] * width
    names = [" ".join(headers[-1].filled.get(index, "").splitlines()) for index in range(width)]
    if len(headers) == 1:
        if names and re.match(r"#\s+\S", names[0]) and not re.match(r"(?i)#\s+of\b", names[0]):
            names[0] = names[0][1:].strip()  # NumPy and other tools write the header as a comment.
        return names
    repeats, group = len(set(headers[1].filled.values())) < len(headers[1].filled), ""
    for index, name in enumerate(names):
        own = " ".join(headers[0].filled.get(index, "").splitlines())
        group = (own or group) if name else ""
        names[index] = f"{group} {name}".strip() if repeats and name and name != group else name or own
    return names


def _width(headers: list[Record], data: Sequence[Record]) -> int:
    usual = Counter(len(row.cells) for row in data).most_common(1)
    if not headers:
        return usual[0][0]
    written = max(len(row.cells) for row in headers)
    return max(*(row.extent for row in headers), min(written, usual[0][0] if usual else written))


def _only_units(row: Record) -> bool:
    cells = row.filled.values()
    return any(map(_UNIT.fullmatch, cells)) and all(_UNIT.fullmatch(c) or _NO_UNIT.fullmatch(c) for c in cells)


def _units(row: Record, below: Sample) -> dict[int, str]:
    """The units, if that is all the row holds and they stand over figures."""
    if not _only_units(row) or any(cell in below.levels.get(index, ()) for index, cell in row.filled.items()):
        return {}
    units = {index: cell.strip("[]()") for index, cell in row.filled.items() if _UNIT.fullmatch(cell)}
    return {index: unit for index, unit in units.items() if below.shapes.get(index) == "figure" and unit.strip("-")}


def _describes(row: Record, below: Sample) -> bool:
    """Whether the row is a second set of names, as survey tools write: a different word over each column of figures."""
    words, figures = set(below.over_figures(row, "word")), list(below.shapes.values()).count("figure")
    digits = all(re.match(r"\W*\d", word) for word in words)
    return len(below.records) > 2 and len(words) == figures > 2 and not digits
