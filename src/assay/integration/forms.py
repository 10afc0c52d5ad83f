"""Values in the forms under which different spellings are equal."""

import polars as pl

from assay.algorithms.matching import comparable
from assay.core.notation.missing import marks_missing
from assay.core.notation.texts import as_text, is_ascii, per_distinct

_GAPS = r"[\s_./(),'-]+"
_PARTED = f"([0-9]){_GAPS}([0-9])"


def _lower(text: pl.Series) -> pl.Series:
    if not is_ascii(text):
        text = text.str.normalize("NFKD").str.replace_all(r"(\p{Latin})\p{Mn}+", "$1")
    return text.str.to_lowercase().str.strip_chars()


def _text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Datetime:  # Midnight is the day itself.
        values = values.dt.convert_time_zone("UTC") if getattr(values.dtype, "time_zone", None) else values
        return as_text(values).str.strip_suffix(" 00:00:00")
    if values.dtype.is_decimal():
        return as_text(values).str.replace(r"(\.\d*[1-9])0+$|\.0+$", "$1")
    return as_text(values)


def text_of(values: pl.Series) -> pl.Series:
    """Any column as text, lists and bytes too."""
    if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series(values.name, [None if v is None else str(v) for v in values.to_list()], pl.String)
    return _text(values)


def key_form(values: pl.Series) -> pl.Series:
    """Keys without case, punctuation and leading zeros. A stand-in such as "unknown" is no key.

    >>> key_form(pl.Series(["C-007", " c7", "1-23", "12-3", "(555) 123-4567", "A.B@x.org", "-", "NA"])).to_list()
    ['c7', 'c7', '1:23', '12:3', '5551234567', 'a.b@x.org', None, 'na']
    """
    return per_distinct(values, _key_form) if values.dtype == pl.String else text_of(values)


def _key_form(values: pl.Series) -> pl.Series:
    text = form = _lower(values)
    if text.str.contains("[0-9]").any():
        form = form.str.replace(r"^([0-9]+)\.0+$", "$1")
        # In a short code the place of a separator between digits counts; in a phone number it does not.
        if len(at := (form.str.contains(_PARTED) & ~form.str.contains("([0-9][^0-9]*){9}")).arg_true()):
            parted = form.gather(at).str.replace_all(_PARTED, "$1:$2").str.replace_all(_PARTED, "$1:$2")
            form = form.clone().scatter(at, parted)
    # The signs of -5 and A- are not punctuation.
    form = form.str.replace(r"^-([0-9])|(\pL)-$", "$2−$1").str.strip_chars_start("#+").str.replace_all(_GAPS, "")
    form = form.str.replace(r"^([^0-9]*)0+([0-9]+)$", "$1$2").str.replace("^−", "-")
    form = text.zip_with(text.str.contains("@", literal=True), form)
    stand_in = text.to_frame().select(marks_missing(pl.first())).to_series() & (text != "na")  # NA is Namibia too.
    return form.set((stand_in | (form == "")).fill_null(False), None)


def word_form(values: pl.Series) -> pl.Series:
    """Text as its words in alphabetical order, without case, accents and punctuation.

    >>> word_form(pl.Series(["Núñez, Ana", "ana NUNEZ", "(555) 123-4567"])).to_list()
    ['ana nunez', 'ana nunez', '5551234567']
    """
    return per_distinct(values, _word_form) if values.dtype == pl.String else text_of(values)


def _word_form(values: pl.Series) -> pl.Series:
    text = _lower(values).str.replace_all("['’]", "").str.replace_all(r"(\pL)-(\pL)", "$1 $2")
    ordered = comparable(text.to_frame()).to_series().str.split(" ").list.eval(pl.element().sort()).list.join(" ")
    coded = text.str.contains(r"@|^\S*\d\S*$|^[^\pL]*$").arg_true()
    return ordered.scatter(coded, _key_form(values.gather(coded))) if len(coded) else ordered


def same_form(values: pl.Series) -> pl.Series:
    """The form in which two values must differ to be a conflict: `key_form`, with "Lee, Ann" as "Ann Lee"."""
    if values.dtype != pl.String:
        return text_of(values)
    return key_form(values.str.replace(r"^([^,\d]+), ([^,\d]+)$", "$2 $1")).fill_null(values)
