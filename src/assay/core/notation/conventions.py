"""What a whole file shows about the way that its values are written."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self, TypeVar

T = TypeVar("T")
Mark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]
MARK_NAMES = {".": "decimal points", ",": "decimal commas"}
ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def default_last_year() -> int:
    """The end of the hundred years in which a two-digit year falls."""
    return date.today().year + 10


def short_years(last_year: int) -> str:
    """The years that two digits stand for."""
    return f"{last_year - 99} to {last_year}"


@dataclass(frozen=True)
class Conventions:
    """It settles what the values of one column leave open, and is stored with a fitted recipe."""

    decimal: Mark | None = None
    """The mark that the user gave, or else the one that the file's columns agree on."""
    decimal_given: bool = False
    order: DateOrder | None = None
    order_given: bool = False
    delimiter: str | None = None
    last_year: int = field(default_factory=default_last_year)
    untyped: bool = False
    """The source was text, in which `?` and its like were read as missing."""
    typed: list[str] = field(default_factory=list)
    """On replay, the columns that the source held as numbers or dates, whose text is therefore plain."""
    marks: dict[str, Mark] = field(default_factory=dict)
    """The decimal mark of each column that was read as numbers and has one."""
    orders: dict[str, DateOrder] = field(default_factory=dict)
    """The order of each column that was read as dates and needed one."""
    short: list[str] = field(default_factory=list)
    """The columns that were read as dates with two-digit years."""
    answers: dict[str, tuple[str, str]] = field(default_factory=dict)
    """How each text column of two answers spells no and yes."""

    def agreeing(self, marks: Iterable[Mark | None] = (), orders: Iterable[DateOrder | None] = ()) -> Self:
        """With the mark and the order that these columns agree on, where none is known yet."""
        return replace(self, decimal=self.decimal or _agreed(marks), order=self.order or _agreed(orders))

    def inherited(self, mark: Mark | None, delimiter: str | None) -> Mark | None:
        """A mark from an earlier file with that delimiter, unless this file's change to commas speaks against it."""
        return None if mark == "," == self.delimiter and delimiter != "," else mark


def _agreed(votes: Iterable[T | None]) -> T | None:
    cast = set(votes) - {None}
    return cast.pop() if len(cast) == 1 else None
