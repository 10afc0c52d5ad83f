"""Bytes of any usual encoding as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from encodings import utf_8, utf_8_sig
from os import PathLike

import polars as pl

from assay.core.errors import AssayError, UsageError, located
from assay.io.limits import MOST_ROW_BYTES
from assay.io.loaded import Expected
from assay.io.sources import Stream, files_of, opened

_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SHOWN = {"cp1252": "Windows-1252", "utf-16-le": "UTF-16", "utf-16-be": "UTF-16", "utf-8-sig": "UTF-8"}
_SAMPLE = 1 << 16
_BLOCK = 1 << 23


def read_utf8(data: str | PathLike[str], encoding: str | None = None) -> tuple[bytes, str]:
    """All the text of a source as UTF-8 whose lines end in LF or CRLF, and what messages call the source."""
    blocks: list[bytes] = []
    for path in (files := files_of(data)):
        with located(str(path or "standard input")), opened(path) as stream:
            blocks += text_blocks(stream, encoding)
    return b"".join(blocks), stream.name if len(files) == 1 else str(data)


def text_blocks(
    stream: Stream,
    encoding: str | None,
    size: int = _BLOCK,
    expected: Expected | None = None,
    *,
    long_lines: bool = False,
) -> Iterator[bytes]:
    """The text in blocks of about `size` bytes, without a byte-order mark. Each block ends with a line feed."""
    rest, first, old_mac = b"", True, False
    for piece in _utf8(stream, encoding, size, expected.reading.options.encoding if expected else None):
        block = rest + piece if rest else piece
        if first and block:
            block, first = block.removeprefix(codecs.BOM_UTF8), False
        if old_mac or (b"\r" in block[: min(len(block) - 1, _SAMPLE)] and _ends_lines_with_cr(block[:_SAMPLE])):
            old_mac, block = True, re.sub(rb"\r(?=[^\n])", b"\n", block)
        end = block.rfind(b"\n") + 1
        if not long_lines and (block.find(b"\n") if end else len(block)) > MOST_ROW_BYTES:
            raise AssayError(f"a line is longer than the limit of {MOST_ROW_BYTES >> 20} MB.")
        rest = block[end:]
        if end:
            yield block[:end]
    if rest := rest.removesuffix(b"\x1a"):  # DOS programs end a file with this byte.
        yield rest + b"\n"


def _ends_lines_with_cr(sample: bytes) -> bool:
    unquoted = re.sub(rb'"[^"]*(?:"|$)', b"q", sample)
    return re.search(rb"\r[^\n\r]", unquoted) is not None and unquoted.count(b"\r") > 2 * unquoted.count(b"\n")


def _utf8(stream: Stream, encoding: str | None, size: int, stored: str | None) -> Iterator[bytes]:
    decoder = None if encoding is None else _decoder(encoding)
    try:
        for piece in stream.pieces(size):
            if decoder is None and not (piece.isascii() and 3 * piece.count(b"\0", 0, 999) < min(len(piece), 999) + 1):
                encoding = _detected(piece)
                if encoding == "cp1252" and stored and not stored.lower().startswith("utf"):
                    encoding = stored  # The bytes do not tell one legacy encoding from another.
                decoder = _decoder(encoding)
                stream.layout.append(_SHOWN.get(encoding, encoding.upper()))
            yield piece if decoder is None or _stays(piece, decoder) else decoder.decode(piece).encode()
        if decoder is not None:
            yield decoder.decode(b"", True).encode()
    except UnicodeError as error:
        near = b""
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(0, error.start - 20) : error.end + 10]
        raise AssayError(
            f"this is not all {encoding} text (near {near!r}). Name its encoding with --encoding."
        ) from None


def _stays(piece: bytes, decoder: codecs.IncrementalDecoder) -> bool:
    """Whether the piece is to be read as UTF-8, and is. Polars tells that far sooner than decoding it would."""
    if isinstance(decoder, utf_8.IncrementalDecoder | utf_8_sig.IncrementalDecoder) and decoder.getstate() == (b"", 0):
        with suppress(pl.exceptions.ComputeError):
            pl.Series([piece]).cast(pl.String)
            return True
    return False


def _detected(piece: bytes) -> str:
    import chardet

    start = next((at for at in range(0, len(piece), 1024) if not piece[at : at + 1024].isascii()), 0)
    start = max(0, start - 1024)
    end = start + _SAMPLE if len(piece) > _SAMPLE or b"\0" not in piece[:4] else len(piece) & ~3  # Whole characters.
    found = chardet.detect(piece[start:end], include_encodings=_USUAL)["encoding"]
    if found is None:
        raise AssayError("this is not text, nor any table format that assay reads. If it is text, give --encoding.")
    return "utf-8" if found == "ascii" else codecs.lookup(found).name


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # Refuses codecs that are not for text, such as "zip".
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise UsageError(f'"{encoding}" is not a known encoding. Try utf-8, utf-16, cp1252 or latin-1.') from None
