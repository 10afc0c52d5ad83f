"""The short way for ordinary columns: one cast each, all in one query.

A cast stands only if it is shown to be lossless. Every other column is left to the full rules of `core.notation`.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from assay.core.notation.conventions import Mark
from assay.core.notation.missing import is_marker
from assay.core.notation.texts import EXACT

_MOST_MARKERS = 30
_NUMBER = {mark: rf"-?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?" for mark in ".,"}
_OPEN = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}"
_ALL = {mark: re.compile(rf"(?:{number}\n)+") for mark, number in _NUMBER.items()}
_INTEGERS = re.compile(r"(?:-?[0-9]+\n)+")
_PROOF = re.compile(rf"^(?!{_OPEN}$).*[.,]", re.MULTILINE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([ T])\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII)


@dataclass(frozen=True)
class Form:
    """How a column's first values are written."""

    dtype: pl.DataType
    padded: bool = False
    mark: Mark = "."
    proven: bool = True
    """A value shows that the mark is not a grouping mark."""
    format: str = ""

    def text(self, name: str) -> pl.Expr:
        return pl.col(name).str.strip_chars() if self.padded else pl.col(name)

    def cast(self, name: str) -> pl.Expr:
        text = self.text(name)
        if self.format:
            return text.str.strptime(self.dtype, self.format, strict=False, cache=False)  # type: ignore[arg-type]
        return (text.str.replace(",", ".", literal=True) if self.mark == "," else text).cast(self.dtype, strict=False)


@dataclass(frozen=True)
class Cast:
    values: pl.Series
    form: Form
    markers: frozenset[str]

    def counts(self, uneven_matters: bool) -> Counter[str]:
        """What the full survey of numbers or dates would find, as far as any decision depends on it."""
        dtype, mark = self.form.dtype, self.form.mark
        traits = ["values", *(["dates", "written"] if dtype.is_temporal() else ["numbers", "plain"])]
        if isinstance(dtype, pl.Datetime):
            traits += ["timed", "past midnight", *(["zoned"] if dtype.time_zone else [])]
        elif dtype.is_float():
            traits += [f"fraction{mark}", mark if self.form.proven else f"open{mark}"]
            traits += [f"uneven{mark}"] if not uneven_matters or not holds_integers(self.values) else []
        return Counter(dict.fromkeys(traits, len(self.values) - self.values.null_count()))


def holds_integers(values: pl.Series) -> bool:
    """Whether 64-bit integers can stand for these numbers."""
    integers = values.cast(pl.Int64, strict=False)
    exact = not values.dtype.is_float() or (values.abs() < EXACT).all()
    return exact and integers.null_count() == values.null_count() and (integers.cast(values.dtype) == values).all()


def form_of(first: list[str]) -> Form | None:
    """The form that some values of a column share, if a cast can read it."""
    stripped = [value.strip() for value in first]
    lines, padded = "\n".join(stripped) + "\n", stripped != first
    if _INTEGERS.fullmatch(lines):
        return Form(pl.Int64(), padded)
    marks: tuple[Mark, ...] = (".", ",")
    for mark in marks:
        if _ALL[mark].fullmatch(lines):
            return Form(pl.Float64(), padded, mark, proven=_PROOF.search(lines) is not None)
    if not (first and all(found := [_ISO.fullmatch(value) for value in stripped]) and found[0]):
        return None
    between, seconds, _, zone = found[0].groups()
    if not between:
        return Form(pl.Date(), padded, format="%F")
    clock = "%H:%M" if not seconds else "%T%.f" if any(match and match[3] for match in found) else "%T"
    ending = {None: "", "Z": "Z"}.get(zone, "%:z")
    return Form(pl.Datetime("us", "UTC" if zone else None), padded, format=f"%F{between}{clock}{ending}")


def cast_columns(frame: pl.DataFrame, forms: Mapping[str, Form]) -> dict[str, Cast]:
    """The columns that hold nothing but values of their form and missing markers."""
    if not forms:
        return {}
    results = frame.select(form.cast(name) for name, form in forms.items())
    typed = {values.name: _without_nan(values) for values in results}
    failed = [name for name in forms if typed[name].null_count() > frame[name].null_count()]
    leftovers = _row(
        frame,
        {name: pl.col(name).filter(typed[name].is_null()).unique().head(_MOST_MARKERS).implode() for name in failed},
    )
    markers: dict[str, frozenset[str]] = defaultdict(frozenset)
    late = {}
    for name, texts in leftovers.items():
        markers[name] = frozenset(filter(lambda text: text is not None, texts))
        if len(texts) == _MOST_MARKERS or not all(map(is_marker, markers[name])):
            del typed[name]
            wider = form_of([text for text in markers[name] if not is_marker(text)])
            if forms[name].dtype == pl.Int64 and wider and wider.dtype == pl.Float64:
                late[name] = replace(wider, padded=wider.padded or forms[name].padded)
    checks = {name: _doubt(name, forms[name], values) for name, values in typed.items()}
    doubted = _row(frame, {name: check for name, check in checks.items() if check is not None})
    unproven = [name for name in typed if not forms[name].proven]
    proofs = _row(frame, {name: _proof(forms[name].text(name), forms[name].mark) for name in unproven})
    return cast_columns(frame, late) | {
        name: Cast(values, replace(forms[name], proven=True) if proofs.get(name) else forms[name], markers[name])
        for name, values in typed.items()
        if not doubted.get(name) and proofs.get(name, True) is not None
    }


def _row(frame: pl.DataFrame, questions: dict[str, pl.Expr]) -> dict[str, Any]:
    return frame.select(q.alias(name) for name, q in questions.items()).row(0, named=True) if questions else {}


def _without_nan(values: pl.Series) -> pl.Series:
    return values.fill_nan(None) if values.dtype.is_float() and math.isnan(values.sum()) else values


def _doubt(name: str, form: Form, values: pl.Series) -> pl.Expr | None:
    """Whether the cast took a value that it should not have; None if that cannot be."""
    text = form.text(name)
    if form.format:
        too_early = values.to_frame().select(pl.first().min().dt.year().fill_null(0)).item() < 1000
        return pl.lit(True) if too_early else text.str.contains(r"\.[0-9]{7}").any() if "%.f" in form.format else None
    # A plus sign, a leading zero and a minus sign all sort before "1".
    low = text.filter(text < "1")
    doubt = (low.unique() if form.dtype.is_integer() else low).str.contains(r"^(?:\+|-?0[0-9])").any()
    if form.dtype.is_float() and max(values.max() or 0, -(values.min() or 0)) >= EXACT:  # type: ignore[operator]
        doubt |= text.str.contains(r"^-?[0-9]{16}").any() | pl.lit(values.is_infinite().any())
    return doubt | (text.str.contains(r"\.[^.]*[0-9]|[0-9]\.").any()) if form.mark == "," else doubt


def _proof(text: pl.Expr, mark: Mark) -> pl.Expr:
    """Whether a value proves the mark; null if no value has one."""
    marked = text.filter(text.str.contains(rf"[0-9][{mark}]|[{mark}][0-9]"))
    return pl.when(marked.len() > 0).then(~marked.str.contains(f"^{_OPEN}$").all())
