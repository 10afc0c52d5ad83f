"""Yes and no, in their usual codings."""

import polars as pl

CODINGS = (("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t"), ("0", "1"), ("0.0", "1.0"))
ANSWERS = {word: bool(answer) for coding in CODINGS for answer, word in enumerate(coding)}


def spellings(seen: dict[bool, str]) -> tuple[str, str]:
    """No and yes as a column spells them, from at least one of the two.

    >>> spellings({True: "TRUE"})
    ('FALSE', 'TRUE')
    """
    word = next(iter(seen.values()))
    cased = str.upper if word.isupper() else str.title if word.istitle() else str.lower
    no, yes = next(coding for coding in CODINGS if word.lower() in coding)
    return seen.get(False, cased(no)), seen.get(True, cased(yes))


def to_booleans(text: pl.Series) -> pl.Series:
    """True, false, or missing for any other text.

    >>> to_booleans(pl.Series(["Y", " false", "maybe"])).to_list()
    [True, False, None]
    """
    return text.str.strip_chars().str.to_lowercase().replace_strict(ANSWERS, default=None, return_dtype=pl.Boolean)
