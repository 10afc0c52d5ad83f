"""How a text file separates and quotes its fields, and how one row of it splits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from assay.io.shapes import Record

SPACES, GAPS, WHOLE_LINES = " ", "  ", "\n"
"""The delimiters that stand for any run of spaces and tabs, for runs of two or more spaces, and for none."""
NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars", SPACES: "spaces", GAPS: "aligned spaces"}
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports keep a spreadsheet from dropping the zeros of 007."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    padded: bool = False
    """Whether spaces around a field are layout and not part of its value."""
    spans: tuple[tuple[int, int], ...] = ()
    """Where each column lies on the line, if they are aligned."""
    wrapped: bool = False
    """Whether whole lines are in quotes, as a spreadsheet saves them after it took each for one cell."""

    @property
    def phrase(self) -> str:
        if self.delimiter == WHOLE_LINES:
            return "one column"
        inside = ", inside lines that are quoted whole" if self.wrapped else ""
        return f"separated by {NAMES.get(self.delimiter, repr(self.delimiter))}{inside}"

    @property
    def is_spaced(self) -> bool:
        return self.delimiter in (SPACES, GAPS)

    @cached_property
    def separator(self) -> str:
        """What lies between two fields, as a regular expression that Python and Polars read alike."""
        spaced = {SPACES: r"[ \t]+", GAPS: r"(?:[ \t]{2,}|\t)", WHOLE_LINES: r"[^\s\S]"}
        return spaced.get(self.delimiter) or "".join(f"\\U{ord(character):08x}" for character in self.delimiter)

    @cached_property
    def _fields(self) -> dict[bool, re.Pattern[str]]:
        """One field and what ends it; the key tells whether a quoted field may span lines.

        Quotes inside quotes are doubled, or follow a backslash, or are left as they are, in pairs or as an inch mark.
        """
        q, end = self.quote, rf"(?:[ \t]*\r?\n|{self.separator})" if self.is_spaced else rf"(?:{self.separator}|\r?\n)"
        free = rf"(?:(?!{end})[^\n])"
        run = f"[^{self.separator}\\n]*+" if len(self.delimiter) == 1 and self.delimiter not in " \n" else f"{free}*+"
        pad = "" if self.is_spaced else " *+"
        return {
            spans: re.compile(
                rf"(?:{pad}{q}(?P<doubled>(?:[^{q}{stop}]++|{q}{q})*+){q}{pad}"
                rf"|{pad}{q}(?P<escaped>(?:[^{q}\\\n]++|\\.)*+){q}{pad}"
                rf"|{q}(?P<nested>[^{q}\n]*+(?:{q}(?!{end})[^{q}\n]*+{q}(?!{end})[^{q}\n]*+){{1,20}}"
                rf"|(?:(?!{end})[^{q}\n])*+{q}(?:(?!{end})[^{q}\n])*+){q}"
                rf"|(?P<bare>{run}))(?P<end>{end})"
            )
            for spans, stop in ((True, ""), (False, r"\n"))
        }

    def record(self, text: str, start: int, line: int, width: int | None = None) -> tuple[Record, int]:
        """The row that starts at `start`, and where the next one starts. `text` ends with a line feed."""
        stop = text.index("\n", start)
        written = text[start:stop].removesuffix("\r")
        if self.quote not in written:
            return self._unquoted(written, line), stop + 1
        record, end = self._quoted(text, start, line, spans=True)
        if self.wrapped and len(record.cells) == 1:
            return replace(self._quoted(record.cells[0] + "\n", 0, line, spans=True)[0], text=record.text), end
        if end > stop + 1 and width is not None and len(record.cells) != width:
            alone = self._quoted(text, start, line, spans=False)
            if len(alone[0].cells) == width:  # A stray quote would have swallowed the rows below it.
                return alone
        return record, end

    def records(self, text: str, line: int = 1) -> Iterator[tuple[Record, int]]:
        """Each row, and where it starts."""
        start = 0
        while start < len(text):
            record, end = self.record(text, start, line)
            yield record, start
            start, line = end, line + text.count("\n", start, end)

    def _unquoted(self, written: str, line: int) -> Record:
        if not self.is_spaced:
            cells = written.split(self.delimiter)
            return Record(line, [cell.strip(" ") for cell in cells] if self.padded else cells, written)
        cells = re.split(self.separator, written.strip(" \t"))
        if self.spans and len(cells) != len(self.spans) and (placed := self._placed(written)):
            cells = placed
        return Record(line, cells, written)

    def _placed(self, written: str) -> list[str] | None:
        """The cells of an aligned row by where they lie, if each word lies in just one column."""
        words: list[list[str]] = [[] for _ in self.spans]
        for word in re.finditer(r"\S+", written):
            under = [i for i, (start, end) in enumerate(self.spans) if word.start() < end and start < word.end()]
            if len(under) != 1:
                return None
            words[under[0]].append(word[0])
        return [" ".join(cell) for cell in words]

    def _quoted(self, text: str, start: int, line: int, *, spans: bool) -> tuple[Record, int]:
        cells, fault, position, q = [], "", start, self.quote
        while self.is_spaced and text[position] in " \t":
            position += 1
        while match := self._fields[spans].match(text, position):
            position, last = match.end(), match["end"].endswith("\n")
            if (cell := match["bare"]) is not None:
                cell = cell.removesuffix("\r") if last else cell
                cell = cell.strip(" ") if self.padded else cell
                if cell.lstrip(" ").startswith(q) and cell.count(q) % 2 and cell.strip() != q:
                    fault = "a quote is opened and never closed"
                elif guarded := _KEPT_AS_TEXT.fullmatch(cell):
                    cell = guarded[1]
            elif match["escaped"] is not None:
                cell = re.sub(rf"\\([\\{q}])", r"\1", match["escaped"])
            else:
                cell = match["nested"] or match["doubled"].replace(q + q, q)
            cells.append(cell)
            if last:
                break
        return Record(line, cells, text[start : position - 1].removesuffix("\r"), fault), position
