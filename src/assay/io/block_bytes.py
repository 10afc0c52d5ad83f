"""What the bytes of a block of delimited text show before it is split. A block ends with a line feed.

NumPy is imported on first use, since a short file without quotes or gaps is read sooner than that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SLICE = 1 << 19
"""So many bytes are tested at a time, which keeps the passes over them in the processor's cache."""
_LINE_FEED, _RETURN = b"\n\r"


def occurrences(block: bytes, character: str) -> int:
    """Like `bytes.count`, but several times quicker, and other threads can run."""
    import numpy as np

    return sum(int(np.count_nonzero(codes[2:-2] == ord(character))) for codes in _slices(block))


def quotes_are_regular(block: bytes, mark: str, quote: str) -> bool:
    r"""Whether each quote opens a field, closes one or is doubled inside one, as RFC 4180 has it.

    >>> quotes_are_regular(b'"a ""b"", c",d\n', ",", '"'), quotes_are_regular(b'5",6"\n', ",", '"')
    (True, False)
    """
    import numpy as np

    inside, has_returns = 0, b"\r" in block
    for codes in _slices(block):
        quotes = codes == ord(quote)
        places, edges = np.flatnonzero(quotes[2:-2]), quotes | (codes == ord(mark)) | (codes == _LINE_FEED)
        ends = edges[3:-1] | ((codes[3:-1] == _RETURN) & (codes[4:] == _LINE_FEED)) if has_returns else edges[3:]
        if not (edges[1:].take(places[inside::2]).all() and ends.take(places[1 - inside :: 2]).all()):
            return False
        inside = (inside + len(places)) % 2
    return not inside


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
