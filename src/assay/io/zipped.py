"""The table inside a zip archive, as downloads often come."""

import zipfile
from pathlib import PurePosixPath
from typing import IO

from assay.core.errors import AssayError
from assay.core.wording import listing
from assay.io.limits import check_unpacked


def zipped_table(file: IO[bytes], *suffixes: set[str]) -> tuple[IO[bytes], str] | None:
    """The one file with the first of these kinds of extension that occurs, and its name. None if it is a workbook."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        return None  # The reader of workbooks says what is wrong.
    names = archive.namelist()
    if {"[Content_Types].xml", "mimetype"} & set(names) or any(name.startswith("xl/") for name in names):
        return None
    files = [n for n in names if not n.endswith("/") and not any(p.startswith((".", "__")) for p in n.split("/"))]
    kinds = ([name for name in files if PurePosixPath(name).suffix.lower() in kind] for kind in suffixes)
    tables = next(filter(None, kinds), files)
    if len(tables) != 1:
        raise AssayError(f"this zip archive holds {listing(tables) or 'no file'}, not one table. Unpack it first.")
    member = archive.getinfo(tables[0])
    check_unpacked(member.compress_size, member.file_size)
    try:
        return archive.open(member), tables[0]
    except RuntimeError:
        raise AssayError("this zip archive has a password, or an unusual compression. Unpack it first.") from None
