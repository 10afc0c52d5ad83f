"""What the zip of an xlsx workbook shows, and the library that reads its cells does not."""

import re
import zipfile
from io import BytesIO
from posixpath import basename
from xml.etree.ElementTree import Element, ParseError, fromstring

from assay.core.errors import AssayError
from assay.io.limits import MOST_WORKBOOK_BYTES, check_cells, check_unpacked

_BOOK, _LINKS, _STYLES = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"
_ZEROS = re.compile(r"(0{3,30})(?:;.*)?")
_FORMULA = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"([^>/]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?')


def checked_comment(content: bytes) -> bytes:
    """The zip's comment, once it is known that unpacking it and spreading out its sheets stays within the limits."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MOST_WORKBOOK_BYTES:
            raise AssayError(f"it unpacks to more than the limit of {MOST_WORKBOOK_BYTES >> 30} GB. Save it as CSV.")
        check_unpacked(len(content), unpacked)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
                _check_span(archive.read(name))
        return archive.comment


def _check_span(xml: bytes) -> None:
    """Refuse a sheet with a stray value so far out that the rectangle up to it would not fit in memory."""
    rows = (
        int(found[1]) if (found := re.compile(rb'<row r="(\d{1,9})"').match(xml, max(0, xml.rfind(b"<row r=")))) else 0
    )
    if (rows > 5_000 and re.search(rb'<c r="[A-Z]{3}', xml)) or rows > 100_000:
        places = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[vfi]', xml)
        letters = max((column for column, _ in places), key=lambda column: (len(column), column), default=b"")
        check_cells(int(places[-1][1]) if places else 0, _column_number(letters))


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))


def uncalculated(content: bytes, sheet: str) -> list[tuple[int, int]]:
    """The row and column, from 1, of each formula in a sheet that a program wrote and no spreadsheet has worked out.

    openpyxl saves no result. XlsxWriter saves 0 for all, and asks for a calculation when the file is opened.
    """
    with zipfile.ZipFile(BytesIO(content)) as archive:
        try:
            book = fromstring(archive.read(_BOOK))
            xml = _sheet_xml(archive, book, sheet)
        except (KeyError, StopIteration, ParseError):  # Another kind of workbook, such as ods or xlsb.
            return []
    formulas = _FORMULA.findall(xml) if b"<f" in xml else []
    asks = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    if not (asks and all(result == b"0" for *_, result in formulas)):
        formulas = [found for found in formulas if not found[3] and b't="str"' not in found[2]]
    return [(int(row), _column_number(letters)) for letters, row, *_ in formulas]


def zero_padded(content: bytes, sheet: str) -> list[tuple[int, int, int]]:
    """The row, column and number of digits of each cell with a format such as `00000`, as postal codes have."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        try:
            styles = fromstring(archive.read(_STYLES))
            codes = {f.get("numFmtId"): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
            used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
            digits = {b"%d" % n: len(found[1]) for n, code in enumerate(used) if (found := _ZEROS.fullmatch(code))}
            if not digits:
                return []
            xml = _sheet_xml(archive, fromstring(archive.read(_BOOK)), sheet)
        except (KeyError, StopIteration, ParseError):
            return []
    cells = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"(?: t="n")? s="(\d+)"', xml)
    return [(int(row), _column_number(letters), digits[style]) for letters, row, style in cells if style in digits]


def _sheet_xml(archive: zipfile.ZipFile, book: Element, sheet: str) -> bytes:
    paths = {link.get("Id"): link.get("Target", "") for link in fromstring(archive.read(_LINKS))}
    entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    return archive.read(f"xl/worksheets/{basename(paths[link])}")
