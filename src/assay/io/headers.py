"""Judges what one row at the top of a table is: names, units, descriptions or data."""

import re
from collections.abc import Sequence
from itertools import pairwise

from assay.io.loaded import Expected
from assay.io.shapes import Record, Sample, shape_of

_BARE_NAME = re.compile(
    r"(?i:id|name|date|time|year|month|country|region|state|city|code|type|category|label|item|product"
    r"|description|email|status|value|key|group|sample|variable)"
)
_USUAL_NAME = re.compile(rf"(?:.*[ _])?{_BARE_NAME.pattern}")
_ADDRESS = re.compile(r"\S+@\S+\.\w+|https?://\S+")
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")
PERIOD = re.compile(r"(?:1[89]|2[01])\d\d(?:[-/]\d\d(?:\d\d)?)?")
_SYMBOL = (
    r"(?:[kMGmµμunchd]?(?:g|m|s|l|L|W|Wh|V|A|J|N|Pa|Hz|B|mol|bar|cal|t)|°[CFK]?|deg ?[CF]?|degrees?|[CFK%‰$€£¥]"
    r"|[hd]|hrs?|hours?|min|minutes?|sec|seconds?|days?|weeks?|months?|y|yrs?|years?|lbs?|oz|ft|in|mi|mph|kph|rpm"
    r"|pp[mb]|psi|ha|dB|mmHg|bpm|pcs|units?|count|percent|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY)(?:\^?-?[123]|[²³])?"
)
_UNIT = re.compile(rf"\[.{{1,20}}\]|\(\D.{{0,20}}\)|(?:1/)?{_SYMBOL}(?:[ /·*]{_SYMBOL}){{0,3}}")
_NO_UNIT = re.compile(r"(?i)-*|units?:?|text|date|[ymdhs:/. -]{5,}|[\[(].*[\])]")


def stands_out(row: Record, below: Sample) -> bool:
    """Whether a row is surely names: all words, with one over figures or one that is a usual column name."""
    cells = list(row.filled.values())
    if only_units(row) or any(shape_of(cell) != "word" and not PERIOD.fullmatch(cell) for cell in cells):
        return False
    return bool(below.over_figures(row, "word")) or any(map(_USUAL_NAME.fullmatch, cells))


def is_header(row: Record, below: Sample, expected: Expected | None) -> bool:
    words = below.over_figures(row, "word")
    if expected and not words and _was_headless(expected):
        return False
    figures = {index: cell for index, cell in row.filled.items() if shape_of(cell) == "figure"}
    if not figures and not words and any(map(_ADDRESS.fullmatch, row.filled.values())):
        return False
    if not figures:
        recurring = sum(cell in below.levels.get(index, ()) for index, cell in row.filled.items())
        return bool(words) or len(row.filled) < 3 or 2 * recurring <= len(row.filled)
    if are_labels(figures, row, below) or _tops_a_matrix(row, below):
        return True
    if words:
        ascending = all((len(a), a) < (len(b), b) for a, b in pairwise(figures.values()))
        return len(words) >= len(figures) or (ascending and len(below.records) > 1)
    return bool(below.records) and all(below.shapes.get(index) == "word" for index in figures)


def _tops_a_matrix(row: Record, below: Sample) -> bool:
    """Whether it is an empty corner over distinct row labels, then rising numbers that no column below holds."""
    labels, cells = below.columns.get(0, []), list(row.filled.values())
    if 0 in row.filled or len(cells) < 3 or not len(set(labels)) == len(below.records) > 2:
        return False
    if any(not _PLAIN.fullmatch(cell) or cell in below.columns.get(i, ()) for i, cell in row.filled.items()):
        return False
    rising = [all(float(a) < float(b) for a, b in pairwise(line)) for line in (cells, _plain_tail(below.records[0]))]
    return rising == [True, False]


def _plain_tail(row: Record) -> list[str]:
    return [cell for index, cell in row.filled.items() if index and _PLAIN.fullmatch(cell)]


def _was_headless(expected: Expected) -> bool:
    return all(re.fullmatch(r"column_\d+", name) for name in expected.schema.names)


def are_labels(figures: dict[int, str], row: Record, below: Sample) -> bool:
    """Whether the figures in a row name their columns, as years, dates, bands or a count from 0 or 1 do."""

    def form(cell: str) -> str:
        return "period" if PERIOD.fullmatch(cell) else re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell))

    def unlike(index: int) -> bool:
        forms = list(map(form, below.columns.get(index, [])))
        return 5 * forms.count(form(figures[index])) <= len(forms)

    cells, odd = list(figures.values()), all(map(unlike, figures))
    named = any(map(_USUAL_NAME.fullmatch, row.filled.values())) or (0 not in row.filled and len(cells) > 1)
    if all(map(PERIOD.fullmatch, cells)):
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


def starts_another(row: Record, above: Sample, following: Record, names: Sequence[str]) -> bool:
    """Whether a row after a gap is the header of a second table: new words where figures stand before and after it."""
    cells, words = list(row.filled.values()), above.over_figures(row, "word")
    if len(set(cells)) < max(2, len(cells)) or any(shape_of(cell) != "word" for cell in cells):
        return False
    known = {cell for index, cell in row.filled.items() if cell in above.levels.get(index, ())}
    if known.issuperset(words) or not any(
        shape_of(following.filled.get(index, "")) == "figure" for index in row.filled
    ):
        return False
    named = any(cell in names or _BARE_NAME.fullmatch(cell) for cell in cells if cell not in words)
    return len(words) > 1 or (not known and (named or row.extent != len(names)))


def names_of(headers: list[Record], width: int) -> list[str]:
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


def has_row_names(header: Record, data: Sequence[Record]) -> bool:
    """Whether each row starts with a label of its own that the header has no name for, as R writes them."""
    if not all(len(row.cells) == len(header.cells) + 1 for row in data):
        return False
    quoted = all(row.text.startswith('"') for row in [header, *data])
    # Unquoted, a comma inside every value gives one field too many as well; a tab does not.
    sure = quoted or ("\t" in header.text and all(0 in row.filled for row in data))
    filled = any(row.extent > len(header.cells) for row in data)
    return sure and filled and len({row.first for row in data}) == len(data) > 1


def only_units(row: Record) -> bool:
    cells = [cell for cell in row.filled.values() if shape_of(cell) != "missing"]
    return any(map(_UNIT.fullmatch, cells)) and all(_UNIT.fullmatch(c) or _NO_UNIT.fullmatch(c) for c in cells)


def units_of(row: Record, below: Sample) -> dict[int, str]:
    """The units, if that is all the row holds and they stand over figures."""
    if not only_units(row) or any(cell in below.levels.get(index, ()) for index, cell in row.filled.items()):
        return {}
    units = {index: cell.strip("[]()") for index, cell in row.filled.items() if _UNIT.fullmatch(cell) and cell != "N/A"}
    return {index: unit for index, unit in units.items() if below.shapes.get(index) == "figure" and unit.strip("-")}


def has_no_units(row: Record, below: Sample) -> bool:
    """Whether it is a row of units with none to give: dashes over figures, and a gap where data has none."""
    dashes = all(cell == "-" and below.shapes.get(index) == "figure" for index, cell in row.filled.items())
    always = (index for index, cells in below.columns.items() if len(cells) == len(below.records))
    return dashes and any(index not in row.filled for index in always)


def describes(row: Record, below: Sample) -> bool:
    """Whether the row is a second set of names, as survey tools write: a different word over each column of figures."""
    words, figures = set(below.over_figures(row, "word")), list(below.shapes.values()).count("figure")
    digits = all(re.match(r"\W*\d", word) for word in words)
    return len(below.records) > 2 and len(words) == figures > 2 and not digits
