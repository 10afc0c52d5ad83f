"""Counts, values and lists as they appear in messages."""

from collections.abc import Iterable

from assay.core.names import plain


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> count(1, "row"), count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """A share that never rounds to none or all.

    >>> percent(0.0004), percent(0.251), percent(0.9999), percent(1)
    ('<0.1%', '25.1%', '>99.9%', '100%')
    """
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def show(value: object, width: int = 40) -> str:
    """One value for a message: text is quoted and cut short, and numbers are trimmed.

    >>> show("tea"), show(2.0), show(1 / 3), show(1234567.891), show(None)
    ('"tea"', '2', '0.333333', '1234568', 'missing')
    """
    if value is None:
        return "missing"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, str):
        text = plain(value).replace("\n", "\\n").replace("\r", "\\r")
        return f'"{text}"' if len(text) <= width else f'"{text[: width - 1]}…"'
    return str(value)


def listing(values: Iterable[object], most: int = 3, *, quote: bool = True) -> str:
    """The first few values, and how many more there are.

    >>> listing("abcde")
    '"a", "b", "c" and 2 more'
    """
    items = list(values)
    shown = ", ".join(show(item) if quote else plain(str(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
