"""Finds where a table starts and what its columns are called, from the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from assay.core.errors import AssayError, UsageError
from assay.core.names import loose
from assay.core.wording import count
from assay.io.headers import (
    PERIOD,
    are_labels,
    describes,
    has_no_units,
    has_row_names,
    is_header,
    names_of,
    only_units,
    stands_out,
    units_of,
)
from assay.io.limits import check_width
from assay.io.loaded import Expected, ReadOptions
from assay.io.shapes import Record, Sample, shape_of
from assay.io.subtotals import Subtotals

HEAD_ROWS = 300
"""How many rows that hold something are looked at."""
_SAMPLE_ROWS = 30
_QUALTRICS = '{"ImportId":'
"""That survey tool writes the questions, and then a row of such tags, below the names."""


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
    first: Record | None = None
    """The first row under the header."""
    total: Record | None = None
    """That row, if it sums all the others. This and `subtotals` are found later, from more rows."""
    subtotals: tuple[Subtotals, ...] = ()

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
        if found := units_of(row, sample):
            units = units or found
            notes.append(f"Line {row.line} gives the units of the columns.")
        elif describes(row, sample) or any(later.first.startswith(_QUALTRICS) for later in rows[end : end + 2]):
            notes.append(f"Line {row.line} describes the columns, and was skipped.")
        elif len(headers) == 2 and not below and _names_the_index(row, headers):
            lower = [row.filled.get(index, cell) for index, cell in enumerate(headers[1].cells)]
            headers = [headers[0], replace(headers[1], cells=lower)]
        elif not (row.is_rule or has_no_units(row, sample)):
            break
        below, end = [*below, row], end + 1
    if above:
        notes.insert(0, f"Skipped {count(len(above), 'line')} above the table.")
    last = rows[end - 1].line if headers else rows[top].line - 1
    if len(headers) == 1 and has_row_names(headers[0], rows[end:]):
        headers = [replace(headers[0], cells=["", *headers[0].cells])]
        notes.append("The header has no name for the first column, as when R writes row names.")
    width = _width(headers, rows[end:])
    full = [r for r in rows[end:] if r.extent <= width <= len(r.cells) and all(r.filled != h.filled for h in headers)]
    whole = Sample(full[: _sample_size(width, 200)])
    first = rows[end] if headers and end < len(rows) else None
    return Layout(names_of(headers, width), last, whole, headers, [*above, *below], units, notes, first)


def _names_the_index(row: Record, headers: list[Record]) -> bool:
    """Whether it fills just the first cells, which both header rows leave empty, as pandas writes a summary."""
    unnamed = min(min(header.filled) for header in headers)
    return list(row.filled) == list(range(unnamed)) and all(shape_of(cell) == "word" for cell in row.filled.values())


def _sample_size(width: int, most: int = _SAMPLE_ROWS) -> int:
    return max(5, min(most, 20_000 // max(1, width)))


def _sample(rows: Sequence[Record], start: int) -> Sample:
    """The rows from `start` on, without those that repeat the one before it or are plainly not data."""
    before = rows[start - 1]
    some = rows[start : start + _sample_size(len(before.cells))]
    some = [row for row in some if row.filled != before.filled and not row.is_rule]
    full = [row for row in some if len(row.filled) > 1 and not only_units(row)]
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
    if options.no_header:  # No header shows where the table starts, so a short row may well be data.
        return next((index for index in range(top) if not _is_apart(rows, index)), top), []
    for upper in (top - 1, top):
        if _is_pair(rows, upper):
            return upper, rows[upper : upper + 2]
    if is_header(rows[top], _sample(rows, top + 1), expected):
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
    if start := _after_block(rows):
        return start
    wide = next((index for index, row in enumerate(rows[:-1]) if len(row.filled) > 1), 0)
    headed = wide > 0 and stands_out(rows[wide], _sample(rows, wide + 1))
    fallback = None
    for index, row in enumerate(rows[:-1]):
        sample = _sample(rows, index + 1)
        if (headed and index < wide) or _is_remark(row, sample) or _is_detail(rows, index):
            continue
        following = rows[index + 1].filled.values()
        usual = max(Counter(len(other.filled) for other in sample.records).most_common(1), default=(0, 0))[0]
        if list(row.filled) == [0] and all(shape_of(cell) == "word" for cell in following):
            usual = max(usual, len(following))  # A header may be much fuller than the rows below it.
        narrow = _is_narrow(row, usual) and not _is_pair(rows, index)
        if not narrow:
            named = is_header(row, sample, None)
            return index if named or fallback is None else fallback
        if fallback is None and not _is_title(row, rows[index + 1]):
            fallback = index  # It is part of the table, unless a header follows.
    last = rows[-1]
    if len(rows) > 1 and len(last.filled) > 1 and not last.is_comment and is_header(last, Sample([]), None):
        return len(rows) - 1
    return fallback if fallback is not None else len(rows) - 1 if not last.is_comment else 0


def _after_block(rows: list[Record]) -> int:
    """The position of a sure header below a short block of another width, such as the details of a station; or 0."""
    for index, header in enumerate(rows[1:_SAMPLE_ROWS], 1):
        above, following = rows[:index], rows[index + 1 : 2 * index + 1]
        gap = header.line > above[-1].line + 1
        if len(following) < min(index, 3) or any(len(row.cells) != len(header.cells) for row in following[:3]):
            continue
        if all(row.extent != header.extent if gap else len(row.cells) < len(header.cells) for row in above):
            is_table = index > 2 and stands_out(above[0], Sample(above[1:])) and len(above[0].filled) > 2
            sample = _sample(rows, index + 1)
            sure = len(sample.over_figures(header, "word")) > (not gap) and stands_out(header, sample)
            if sure and not is_table and not _is_pair(rows, index - 1):
                return index
    return 0


def _is_apart(rows: list[Record], index: int) -> bool:
    """Whether a row is a comment, or a single cell of words above an empty row or where figures belong."""
    row, below = rows[index], _sample(rows, index + 1)
    gap = rows[index + 1].line > row.line + 1
    lone = len(row.filled) == 1 and shape_of(row.first) == "word"
    return _is_remark(row, below) or (lone and (gap or bool(below.over_figures(row, "word"))))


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
    lone = len(row.filled) == 1 and (len(following.filled) > 1 or (spaced and not row.first.startswith(("# of ", "%"))))
    return lone or (spaced and stands_out(following, Sample(below.records[1:])))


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
            if lower > index + 1 and not labelled and stands_out(row, Sample(rows[index + 1 : lower])):
                return len(row.filled) == 1  # Otherwise these rows are a table themselves.
            if not (labelled or sample.over_figures(header, "word") or shape_of(row.filled[row.extent - 1]) != "word"):
                return False  # The row may as well be the header.
            lone = len(header.filled) == 1 and " " not in row.first
            as_wide = len(header.filled) >= len(row.filled) or len(header.cells) < len(row.cells)
            return as_wide and not lone and stands_out(header, sample)
    return False


def has_sure_header(layout: Layout) -> bool:
    return bool(layout.headers) and stands_out(layout.headers[-1], layout.sample)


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
    if any(shape_of(group) == "figure" and "." in group for group in groups):
        return False
    periods = {index: cell for index, cell in low.filled.items() if PERIOD.fullmatch(cell)}
    words = below.over_figures(low, "word")
    if below.over_figures(low, "figure") != [cell for i, cell in periods.items() if below.shapes.get(i) == "figure"]:
        return False
    if only_units(low) or not (len(words) > 1 or (periods and are_labels(periods, low, below))):
        return False
    names = [name for index, name in enumerate(names_of([top, low], max(used) + 1)) if index in used]
    plain = len(set(low.filled.values())) == len(low.filled) and not (set(top.filled) - set(low.filled)) & used
    spanning = len(set(groups)) < len(groups) or not _is_narrow(top, len(low.filled))
    return len(set(names)) == len(names) and (spanning or not plain)


def _width(headers: list[Record], data: Sequence[Record]) -> int:
    usual = Counter(len(row.cells) for row in data).most_common(1)
    if not headers:
        return usual[0][0]
    written = max(len(row.cells) for row in headers)
    return max(*(row.extent for row in headers), min(written, usual[0][0] if usual else written))
