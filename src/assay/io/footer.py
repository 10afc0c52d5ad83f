"""Tells totals and footnotes below a table from its last rows. A row that may be data stays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.io.shapes import Record, Sample, shape_of

SUM = (
    r"(?:grand |sub-?|overall )?totals?|sum|summe|gesamt(?:summe)?|insgesamt|total[ei]|totaal|totalt|summa|suma|somme"
    r"|sous-total|subtotale|subtotaal|zwischensumme|gesamtergebnis|eindtotaal|totale complessivo|total geral"
    r"|total g[eé]n[eé]ral|razem|итого|всего|合计|合計|总计|합계"
)
_SUMMARY = re.compile(rf"(?i)[*\s]*(?:(?P<sum>{SUM})|average|avg|mean|mittelwert|moyenne)(?P<more>[\s:(].{{0,30}})?")
_NOTE = re.compile(
    r"(?i)(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|nb|key|legend|last updated|rows|records)\s*:"
    r"|(?:generated|exported|printed|downloaded|created|prepared) (?:on|at|by|from|with)\b|(?:generated|exported):"
    r"|[*†‡©]|copyright\b|end of (?:file|report|data)|\(?\d+ (?:rows?|records?)\b|\[\d\]\s|\(\d\)\s|\d\)\s"
)
MOST_FOOTER_ROWS = 50


@dataclass(frozen=True)
class Above:
    """The data above the last rows: all of it, or its first rows if there are too many to keep."""

    frame: pl.DataFrame
    complete: bool

    def numbers(self, index: int) -> list[pl.Series]:
        """A column read with a decimal point, and with a decimal comma."""
        values = self.frame.to_series(index)
        return [values.cast(pl.Float64).drop_nulls()] if values.dtype.is_numeric() else _numbers(values.cast(pl.String))


def _numbers(cells: pl.Series) -> list[pl.Series]:
    signed = cells.str.replace(r"^\s*[(−]", "-")
    point, comma = (
        signed.str.replace_all(r"[^\d.eE-]", ""),
        signed.str.replace_all(r"[^\d,-]", "").str.replace(",", "."),
    )
    return [form.cast(pl.Float64, strict=False).drop_nulls() for form in (point, comma)]


def may_be_footer(record: Record, sample: Sample) -> bool:
    """A cheap test, to know which rows at the end of a batch have to wait for the next."""
    if _SUMMARY.fullmatch(record.first) or _NOTE.match(record.first) or record.is_comment or record.is_rule:
        return True
    return len(record.filled) == 1 < len(sample.columns) or min(record.filled) > min(sample.columns, default=0)


def footer_start(rows: Sequence[Record], gaps: Sequence[bool], sample: Sample, above: Above) -> int:
    """The position of the first of the last rows that are all totals or notes. `gaps` tells which follow an empty row.

    `above` ends with these rows, if it is complete.
    """
    start = len(rows)
    while start:
        data = Sample([record for record in sample.records if record.line < rows[start - 1].line])
        row, apart = rows[start - 1], any(gaps[:start])
        if not data.records or not (
            _is_note(row, data, apart, above.frame.width) or _is_total(row, data, _before(above, rows, start))
        ):
            break
        start -= 1
    return start


def _before(above: Above, rows: Sequence[Record], start: int) -> Above:
    """The data above a row, without the other summaries just before it."""
    while start > 1 and _SUMMARY.fullmatch(rows[start - 2].first):
        start -= 1
    return Above(above.frame.head(start - 1 - len(rows)), True) if above.complete else above


def _is_note(row: Record, data: Sample, apart: bool, width: int) -> bool:
    position = min(row.filled)
    column = [cell for cell in data.columns.get(position, []) if not _NOTE.match(cell)]
    marked = _NOTE.match(row.first) or row.is_comment
    if row.is_rule or row.first.startswith("```"):
        return width > 1 or row.first.startswith("```")
    if (
        marked
        and 2 * len(column) >= len(data.columns.get(position, []))
        and not any(c[0] == row.first[0] == "#" for c in column)
    ):
        if width == 1:
            return apart or data.shapes.get(position) == "figure"
        return len(row.filled) == 1 or apart or data.misfit(row) is not None
    if len(row.filled) > 1 or width == 1 or shape_of(row.first) != "word":
        return False
    words, usual = len(row.first.split()), max((len(cell.split()) for cell in column), default=0)
    if data.shapes.get(position) == "figure":
        return apart or words > 2
    return words > max(usual, 2) and (apart or words > usual + 3)


def _is_total(row: Record, data: Sample, above: Above) -> bool:
    label, position = _SUMMARY.fullmatch(row.first), min(row.filled)
    figures = {i: cell for i, cell in row.filled.items() if shape_of(cell) == "figure" and i < above.frame.width}
    others = [cell for i, cell in row.filled.items() if i not in figures and shape_of(cell) == "word"]
    always = [index for index, cells in data.columns.items() if len(cells) == len(data.records)]
    gaps = any(index not in row.filled for index in always)
    if not label:  # Without a label, every figure has to be the exact sum of several.
        sums = (adds_up(cell, above, index, least=3) for index, cell in figures.items())
        return bool(figures) and not others and gaps and min(data.columns) in always and all(sums)
    if row.first in data.levels.get(position, ()) and not row.first.lower().startswith("grand"):
        return False
    if not label["sum"]:
        return not others[1:] and any(_is_mean(cell, above, index) for index, cell in figures.items())
    if any(adds_up(cell, above, index, least=1 if not label["more"] else 2) for index, cell in figures.items()):
        return True
    if others[1:] or (label["more"] or ":").strip() != ":":
        return False
    if data.shapes.get(position) == "figure":
        return True
    return (gaps or not above.complete) and any(exceeds(cell, above, index) for index, cell in figures.items())


def _readings(cell: str, above: Above, index: int) -> list[tuple[float, pl.Series]]:
    pairs = zip(_numbers(pl.Series([cell])), above.numbers(index), strict=False)
    return [(own[0], column) for own, column in pairs if len(own) and len(column)]


def adds_up(cell: str, above: Above, index: int, least: int) -> bool:
    """Whether the cell is the sum of its column. A labelled total may be off by the rounding of its parts."""
    slack = 1e-9 if least > 2 else 1e-3
    return above.complete and any(
        (column != 0).sum() >= least and abs(own - float(column.sum())) <= slack * abs(own)
        for own, column in _readings(cell, above, index)
    )


def _is_mean(cell: str, above: Above, index: int) -> bool:
    return above.complete and any(
        len(column) > 2
        and column.n_unique() > 1
        and own not in column
        and abs(own - float(column.sum()) / len(column)) <= 2e-3 * abs(own)
        for own, column in _readings(cell, above, index)
    )


def exceeds(cell: str, above: Above, index: int, least: int = 0) -> bool:
    """Whether the cell is as large as a total has to be."""
    return any(
        own > 0 and (column != 0).sum() >= least and own >= (0.9 if above.complete else 1) * float(column.abs().sum())
        for own, column in _readings(cell, above, index)[:1]
    )


def doubt(row: Record, sample: Sample) -> list[str]:
    """A note if a last row that stays is labelled like a total."""
    label = _SUMMARY.fullmatch(row.first)
    if not label or not label["sum"] or label["more"] or len(sample.columns) < 2:
        return []
    return [f'Line {row.line} is labelled "{row.first}", but it is not the sum of the rows above, so it was kept.']
