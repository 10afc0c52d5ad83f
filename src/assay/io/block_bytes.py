"""What the bytes of a block of delimited text show before it is split. A block ends with a line feed.

NumPy is imported on first use, since a short file without quotes or gaps is read sooner than that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SLICE = 1 << 19
"""So many bytes are tested at a time, which keeps the passes over them in the processor's cache."""
_LINE_FEED, _RETURN = b"\n\r"


class Counted(NamedTuple):
    lines: int
    delimiters: int
    """Those outside quotes."""


def occurrences(block: bytes, character: str) -> int:
    """Like `bytes.count`, but several times quicker, and other threads can run."""
    import numpy as np

    return sum(int(np.count_nonzero(codes[2:-2] == ord(character))) for codes in _slices(block))


def around_quotes(block: bytes, mark: str, quote: str) -> Counted | None:
    r"""The counts of a block with quotes; None unless all quotes are as RFC 4180 has them.

    What lies inside quotes is found with a bit a byte, as in simdjson (Langdale and Lemire, 2019).

    >>> around_quotes(b'"a ""b"", c",d\n', ",", '"'), around_quotes(b'5",6"\n', ",", '"')
    (Counted(lines=1, delimiters=1), None)
    """
    import numpy as np

    lines = delimiters = is_open = 0
    has_returns = b"\r" in block
    for codes in _slices(block):
        marks, feeds, quotes = (codes == ord(character) for character in (mark, "\n", quote))
        edges = marks | feeds | quotes
        ends = edges[3:-1] | ((codes[3:-1] == _RETURN) & feeds[4:]) if has_returns else edges[3:-1]
        own, may_open, may_close, between = map(_as_bits, (quotes[2:-2], edges[1:-3], ends, marks[2:-2]))
        inside = own.copy()  # A bit is set where the quotes so far are odd in number: in its word, and then in all.
        for power in range(6):
            inside ^= inside << (1 << power)
        left_open = np.bitwise_xor.accumulate(inside >> 63) ^ is_open
        inside ^= -(left_open ^ inside >> 63)
        if (own & ~(inside & may_open | ~inside & may_close)).any():
            return None
        lines, is_open = lines + int(np.count_nonzero(feeds[2:-2])), int(left_open[-1])
        delimiters += int(np.bitwise_count(between & ~inside).sum())
    return None if is_open else Counted(lines, delimiters)


def _as_bits(truths: NDArray[np.bool_]) -> NDArray[np.uint64]:
    import numpy as np

    packed = np.packbits(truths, bitorder="little")
    return (np.pad(packed, (0, -len(packed) % 8)) if len(packed) % 8 else packed).view("<u8")


def code_like_starts(block: bytes, mark: str) -> int:
    r"""No fewer than there are fields with a plus sign or a leading zero, which a parser of numbers would lose.

    >>> code_like_starts(b'007,+1,-05, 01,"02"\n0,0.5,2020-01-01 08:30,1e+05\n', ",")
    5
    """
    import numpy as np

    found, has_plus = 0, b"+" in block
    for codes in _slices(block):
        digits, leads = codes - ord("0"), codes <= ord("-")  # So are white space, line feeds and quotes.
        if mark > "-":
            leads |= codes == ord(mark)
        starts = digits[2:-2] == 0
        starts &= digits[3:-1] < 10
        if has_plus:
            starts |= codes[2:-2] == ord("+")
        starts &= leads[1:-3]
        if starts.any():  # Dates and times have these too, but with a digit before the sign or the space.
            starts &= (codes[1:-3] == ord(mark)) | (codes[1:-3] == _LINE_FEED) | leads[:-4]
            found += int(np.count_nonzero(starts))
    return found


def _slices(block: bytes) -> Iterator[NDArray[np.uint8]]:
    """Each has two more bytes at either end: those of its neighbours, or line feeds."""
    import numpy as np

    codes = np.frombuffer(block, np.uint8)
    for start in range(0, len(codes), _SLICE):
        end = min(start + _SLICE, len(codes))
        some, lacking = codes[max(0, start - 2) : end + 2], (max(0, 2 - start), max(0, end + 2 - len(codes)))
        yield np.pad(some, lacking, constant_values=_LINE_FEED) if any(lacking) else some
