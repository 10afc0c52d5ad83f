"""Database URLs: what they point at, and how they are shown without their password."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote

from assay.core.errors import UsageError

SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SCHEME = r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?://"
_URL = re.compile(rf"(?is)\s*{_SCHEME}(.*)")
# A password may hold any character unescaped, so it runs to the last @ that is not in a parameter.
_LOGIN = re.compile(r"(?s)(?![^:/@]*:\d+[/?][^@]*=)([^:/?]*):(.*?)@(?=[^@?]*(?:\?\w+=.*)?$)(.*)")
_FLAGS = {"": True, "true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def is_database(data: object) -> bool:
    """Whether this is written as a URL."""
    return isinstance(data, str) and _URL.match(data) is not None


def _pieces(rest: str) -> tuple[str, str | None, str, list[tuple[str, str]]]:
    """What follows the scheme, as user, password, place and parameters, all still as they were written."""
    user, password, place = login.groups() if (login := _LOGIN.match(rest)) else ("", None, rest)
    place, _, query = place.partition("?")
    pairs = (part.partition("=") for part in re.split(r"&(?=\w+=|replace(?:&|$))", query) if part)
    return user, password, place, [(key, value) for key, _, value in pairs]


def shown(data: object) -> str:
    """A source or an output as it may be printed and stored: a URL loses its passwords.

    >>> shown("postgresql://ann:p@ss/word@db:5432/shop?table=orders&sslpassword=x")
    'postgresql://ann@db:5432/shop?table=orders'
    """
    if not (url := _URL.match(text := str(data))):
        return text
    user, _, place, parameters = _pieces(url[2])
    query = "&".join(f"{k}={v}" for k, v in parameters if not re.search("(?i)pass(?!file)|pwd|secret|token", k))
    return text[: url.start(2)] + f"{user}@" * bool(user) + place + f"?{query}" * bool(query)


def without_passwords(text: str) -> str:
    """A message or a command in which every URL is `shown`."""
    return re.sub(rf"(?i){_SCHEME}\S+", lambda url: shown(url[0]), text)


@dataclass(frozen=True)
class Address:
    """A database, and perhaps a table in it."""

    name: str
    """What messages call the database."""
    file: Path | None = None
    """Set for SQLite."""
    uri: str = field(default="", repr=False)
    """What libpq is given, with the password."""
    table: str | None = None
    replace: bool = False

    def __str__(self) -> str:
        return f'table "{self.table}" of {self.name}' if self.table else self.name

    @classmethod
    def of(cls, url: str) -> Address:
        scheme, rest = _URL.findall(url)[0]
        user, password, place, written = _pieces(rest.rstrip())
        parameters = {unquote(key): unquote(value) for key, value in written}
        table, flag = parameters.pop("table", None) or None, parameters.pop("replace", "false").lower()
        if flag not in _FLAGS:
            raise UsageError(f'{shown(url)}: replace is true or false, not "{flag}".')
        if scheme.lower() in ("sqlite", "sqlite3"):
            path = place.removeprefix("/")
            if parameters or password or path in ("", ":memory:"):
                raise UsageError(f"{shown(url)}: write sqlite:///FILE?table=NAME. The only other parameter is replace.")
            file = Path(os.path.expanduser(path if os.path.exists(path) else unquote(path)))  # noqa: PTH110, PTH111
            return cls(str(file), file, table=table, replace=_FLAGS[flag])
        if scheme.lower() not in ("postgresql", "postgres"):
            raise UsageError(
                f"{scheme}:// cannot be opened. The URLs are sqlite:///FILE and postgresql://USER@HOST/DATABASE; "
                "save anything else as a file first."
            )
        # libpq repeats in its messages what it cannot parse, so it is given only what is properly escaped.
        login = "" if password is None else f"{quote(unquote(user), '')}:{quote(unquote(password), '')}@"
        query = "&".join(f"{quote(key, '')}={quote(value, '')}" for key, value in parameters.items())
        name = f"postgresql://{f'{user}@' * bool(user)}{place}"
        return cls(name, None, f"postgresql://{login}{place}" + f"?{query}" * bool(query), table, _FLAGS[flag])

    def beside(self, ending: str) -> Path:
        """A file that belongs to the table: beside a SQLite file, or else in the working folder.

        >>> Address.of("postgresql://db/shop?table=sales.clean").beside(".assay").name
        'shop.sales.clean.assay'
        """
        database = self.file.stem if self.file else unquote(self.name.split("://")[1].partition("/")[2]) or "postgresql"
        name = re.sub(r'[\\/:*?"<>|%\x00-\x1f]', lambda sign: quote(sign[0], ""), f"{database}.{self.table}")
        return (self.file.parent if self.file else Path()) / f"{name}{ending}"


def source_address(data: object) -> Address | None:
    """The database that a source stands for: a URL, or a SQLite file under any name."""
    if is_database(data):
        return Address.of(str(data))
    if isinstance(data, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(data)):  # noqa: PTH111, PTH113
        try:
            with Path(path).open("rb") as file:
                return Address(path, Path(path)) if file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC else None
        except OSError:  # The reader of files says what is wrong.
            return None
    return None


def output_address(output: object, table: str | None) -> Address | None:
    """The table that an output stands for, if it is a URL or is named like a SQLite file. `table` is the default."""
    if is_database(output):
        address = Address.of(str(output))
    elif isinstance(output, str | os.PathLike) and Path(output).suffix.lower() in _SQLITE_SUFFIXES:
        address = Address(str(output), Path(output))
    else:
        return None
    if not (address.table or table):
        raise UsageError(f"{address}: name the table to write, with --table or with ?table=NAME at the end of the URL.")
    return replace(address, table=address.table or table)
