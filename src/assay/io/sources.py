"""Which files a source stands for, and their bytes."""

import glob
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader, BytesIO, RawIOBase
from pathlib import Path
from typing import Any

from assay.core.confinement import permitted, refuse_if_confined
from assay.core.errors import AssayError, UsageError, did_you_mean
from assay.io.database.address import Address, is_database
from assay.io.limits import check_unpacked
from assay.io.loaded import Data

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".arff"}
TABLE_SUFFIXES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PLAIN_SUFFIXES = {".txt", ".dat", ".data"}
_PEEK = 1 << 16
_PIECE = 1 << 20
_PAUSE = 0.1
"""Seconds for which a pipe may be silent before what it has given so far is passed on."""


def suffix_of(path: Path) -> str:
    """The extension that names the format.

    >>> suffix_of(Path("a.CSV.gz"))
    '.csv'
    """
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def files_of(data: str | os.PathLike[str]) -> list[Path | None]:
    """The files of a path, glob or folder, in natural order. `None` is standard input."""
    if data == "-":
        refuse_if_confined("standard input")
        return [None]
    path = permitted(os.path.expanduser(data))  # noqa: PTH111 (Path.expanduser fails on a name such as "~$book.xlsx")
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir fails on an overlong name)
        return [*map(permitted, _in_folder(path))]
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    if found := _matches(path):
        return [*map(permitted, found)]
    if "*" in str(path):
        raise AssayError(f"{data}: no file matches this pattern.")
    beside = glob.glob("*", root_dir=path.parent)  # noqa: PTH207
    raise AssayError(f"{data}: no such file.{did_you_mean(path.name, beside)}")


def _pattern(path: Path) -> str:
    """The path as a glob in which the folders that exist are taken literally, brackets and all."""
    literal = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    return str(Path(glob.escape(str(literal))) / path.relative_to(literal))


def _matches(path: Path) -> list[Path]:
    found = map(Path, glob.glob(_pattern(path), recursive=True))  # noqa: PTH207
    fixed = re.split(r"[*?]", str(path))[0].count(os.sep)
    return _in_order(file for file in found if file.is_file() and not _is_ours(file.parts[fixed:]))


def _is_ours(parts: tuple[str, ...]) -> bool:
    """Whether a file is a lock file of Excel's, or part of the account that assay leaves beside an output."""
    return any(part.startswith("~$") or part.endswith((".assay", ".rejects.csv")) for part in parts)


def _in_folder(folder: Path) -> list[Path]:
    def visible(file: Path) -> bool:
        parts = file.relative_to(folder).parts
        return file.is_file() and not _is_ours(parts) and not any(part[0] in "._" for part in parts)

    for pattern in ("*", "**/*"):
        files = list(filter(visible, folder.glob(pattern)))
        for suffixes in (TABLE_SUFFIXES, _PLAIN_SUFFIXES):
            if tables := [file for file in files if suffix_of(file) in suffixes]:
                if len(found := sorted({suffix_of(file) for file in tables})) > 1:
                    some = folder / f"*{found[0]}"
                    raise AssayError(f"{folder}: it holds {' and '.join(found)} files. Choose some, as in '{some}'.")
                return _in_order(tables)
    raise AssayError(f"{folder}: this folder holds no table files.")


def _in_order(files: Iterable[Path]) -> list[Path]:
    return sorted(files, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)), file))


def partitions(file: Path, source: str | os.PathLike[str]) -> dict[str, str | None]:
    """The values in folder names such as `year=2024` below a source, as Spark and others write them."""
    from urllib.parse import unquote

    named = [part.split("=", 1) for part in file.parent.parts if "=" in part[1:] and part not in Path(source).parts]
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in named}


def check_output(output: Path, inputs: Iterable[Data]) -> None:
    """Refuse an output, a file or a folder, that would replace an input or be taken for one by the next run."""
    if len(output.parts) > 1 and re.fullmatch(r"(?i)(jdbc:)?(sqlite3?|postgres(ql)?)(\+\w+)?:", output.parts[0]):
        raise UsageError("this output is a file or a folder, and cannot go into a database.")
    for source in (Address.of(data).file if is_database(data) else data for data in inputs):
        if not isinstance(source, str | os.PathLike) or source == "-":
            continue
        path = Path(os.path.expanduser(source))  # noqa: PTH111
        given = os.path.exists(path)  # noqa: PTH110
        for file in [path, *(path.glob("*") if path.is_dir() else [])] if given else _matches(path):
            places = (file, *file.resolve().parents)
            ours = file != path and (_is_ours(file.parts[-1:]) or not file.exists())
            if not ours and output.exists() and any(map(output.samefile, places)):
                raise AssayError(
                    f"writing {output} would replace the input {file}. Choose another name for the output."
                )
        if _would_join(output.absolute(), path.absolute(), given):
            raise AssayError(f"{output} would become one of the inputs {source}. Choose another place for the output.")


def _would_join(output: Path, source: Path, given: bool) -> bool:
    if _is_ours(output.parts[-1:]) or suffix_of(output) not in TABLE_SUFFIXES | _PLAIN_SUFFIXES:
        return False
    if given:
        return source.is_dir() and source.resolve() in output.resolve().parents
    pattern = os.path.normpath(_pattern(source))
    depths = range(len(output.parts) if "**" in pattern else 1)
    return any(Path(os.path.normpath(output)).match(pattern.replace("**/", "*/" * depth)) for depth in depths)


@dataclass
class Stream:
    """The unpacked bytes of one file, to be read once."""

    name: str
    suffix: str
    path: Path | None
    """Set if the bytes are those of an ordinary file, which a library may open itself."""
    head: bytes
    """The first few bytes, which `pieces` gives too."""
    layout: list[str]
    _file: Any
    _pipe: int | None

    def pieces(self, size: int) -> Iterator[bytes]:
        """The bytes in pieces of about `size`, or as much as a slow pipe has given."""
        return self._pipe_pieces(size) if self.path is None else self._file_pieces(size)

    def _file_pieces(self, size: int) -> Iterator[bytes]:
        """Each piece ends where a line does, if one is near, which saves its reader two copies of it."""
        start = 0
        while True:
            self._file.seek(start + size)
            length = size + len(self._file.readline(_PEEK))
            self._file.seek(start)
            if not (piece := self._file.read(length)):
                return
            start += len(piece)
            yield piece

    def _pipe_pieces(self, size: int) -> Iterator[bytes]:
        pending, length = [self.head], len(self.head)
        while True:
            if pending and (length >= size or self.is_waiting()):
                yield b"".join(pending)
                pending, length = [], 0
            if not (piece := self._file.read1(min(size, _PIECE))):
                yield b"".join(pending)
                return
            pending.append(piece)
            length += len(piece)

    def whole(self) -> bytes:
        return b"".join(self.pieces(_PIECE))

    def is_waiting(self) -> bool:
        """Whether this is a pipe that has nothing more to give for now."""
        import select

        return self._pipe is not None and os.name == "posix" and not select.select([self._pipe], [], [], _PAUSE)[0]


class _Counted(RawIOBase):
    """Gives bytes that were already taken from a file, then the rest of it, and counts them."""

    def __init__(self, head: bytes, file: Any, packed: "_Counted | None" = None) -> None:
        self.head, self.file, self.packed, self.given = BytesIO(head), file, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self.head.read(len(buffer)) or self.file.read1(len(buffer))
        buffer[: len(piece)] = piece
        self.given += len(piece)
        if self.packed:
            check_unpacked(self.packed.given, self.given)
        return len(piece)


@contextmanager
def opened(path: Path | None) -> Iterator[Stream]:
    """Open a file or standard input. Compression goes by the content, whatever the name says."""
    name = "standard input" if path is None else path.name
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
            ordinary = path is not None and path.is_file()
            pipe = None if file.seekable() else file.fileno()
            head, layout, suffix = file.read1(_PEEK), [], suffix_of(path) if path else ""
            if path and ordinary and head.startswith(b"PK\x03\x04"):
                from assay.io.zipped import zipped_table

                if inside := zipped_table(stack.enter_context(path.open("rb")), TABLE_SUFFIXES, _PLAIN_SUFFIXES):
                    file, suffix = stack.enter_context(inside[0]), suffix_of(Path(inside[1]))
                    head, ordinary, layout = file.read(_PEEK), False, [f"{inside[1]} in a zip archive"]
            if head.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
                packed, gzipped = _Counted(head, file), head[0] == 0x1F
                file = BufferedReader(_Counted(b"", stack.enter_context(codec(gzipped).open(packed)), packed))
                head, ordinary, layout = file.read1(_PEEK), False, [f"compressed with {'gzip' if gzipped else 'zstd'}"]
            yield Stream(name, suffix, path if ordinary else None, head, layout, file, pipe)
    except Exception as error:
        if isinstance(error, EOFError | zlib.error) or type(error).__name__ in (
            "BadGzipFile",
            "BadZipFile",
            "ZstdError",
        ):
            raise AssayError(f"the compressed data is damaged or cut short ({error}). Fetch the file again.") from None
        if isinstance(error, OSError):
            raise AssayError(f"{(error.strerror or str(error)).lower()}.") from None
        raise


def codec(gzipped: bool) -> Any:
    """The module that packs and unpacks gzip, or else Zstandard."""
    from importlib import import_module

    return import_module("gzip" if gzipped else "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
