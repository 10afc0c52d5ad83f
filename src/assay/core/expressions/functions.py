"""The functions and aggregates that an expression may call. Each takes terms, and its signature says how many."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime
from functools import partial

import polars as pl

from assay.core.errors import AssayError
from assay.core.expressions import dates, operators
from assay.core.expressions.terms import Term, alike, finite, in_order, literal, narrowed

Function = Callable[..., pl.Expr]


def _real(method: str) -> Function:
    return lambda x: finite(getattr(x.number(), method)())


def _whole_stays(method: str) -> Function:
    return lambda x: x.whole() if x.is_whole else getattr(x.number(), method)()


def _round(x: Term, digits: Term | None = None) -> pl.Expr:
    places = max(-308, min(digits.fixed(int), 308)) if digits else 0
    if places >= 0:
        return x.whole() if x.is_whole else x.number().round(places, mode="half_away_from_zero")
    unit = literal(10.0**-places, x.node)
    rounded = operators.divide(x, unit).round(mode="half_away_from_zero") * unit.expr
    return narrowed(rounded) if x.is_whole else rounded


def _log(first: Term, second: Term | None = None) -> pl.Expr:
    if second is None:
        raise AssayError("log(x) means different things in different tools. Write ln(x), log10(x) or log(base, x).")
    return finite(second.number().log(first.number()))


def _substring(text: Term, start: Term, length: Term | None = None) -> pl.Expr:
    offset = start.whole() - (start.whole() > 0).cast(pl.Int64)
    return text.text().str.slice(offset, length.whole().clip(0) if length else None)


def _trim(method: str) -> Function:
    return lambda text, characters=None: getattr(text.text().str, method)(characters and characters.fixed(str))


def _pad(method: str) -> Function:
    def padded(text: Term, length: Term, fill: Term) -> pl.Expr:
        if len(fill.fixed(str)) != 1 or not 0 <= length.fixed(int) <= 1000:
            raise AssayError("padding takes a length of 0 to 1,000 and one character, as in lpad(zip, 5, '0').")
        result: pl.Expr = getattr(text.spelt().str, method)(length.constant, fill.constant)
        return result

    return padded


def _position(text: Term, part: Term) -> pl.Expr:
    before = text.text().str.splitn(part.fixed(str), 2).struct[0].str.len_chars().cast(pl.Int64)
    return (before + 1) * text.text().str.contains(part.constant, literal=True).cast(pl.Int64)


def _split_part(text: Term, separator: Term, number: Term) -> pl.Expr:
    place = number.fixed(int)
    return text.text().str.split(separator.fixed(str)).list.get(place - (place > 0), null_on_oob=True)


def _regexp_replace(text: Term, pattern: Term, new: Term, flags: Term | None = None) -> pl.Expr:
    letters = flags.fixed(str) if flags else ""
    found = operators.regex("(?i)" * ("i" in letters) + pattern.fixed(str))
    replacement = re.sub(r"\\(\d)", r"${\1}", new.fixed(str).replace("$", "$$"))
    return text.text().str.replace(found, replacement, n=-1 if "g" in letters else 1)


def _choice(choose: Callable[[list[pl.Expr]], pl.Expr]) -> Function:
    return lambda first, *others: choose([term.expr for term in alike([first, *others])])


def _nullif(value: Term, marker: Term) -> pl.Expr:
    left, right = alike([value, marker])
    return pl.when(left.expr.ne_missing(right.expr)).then(value.expr)


def _if(condition: Term, yes: Term, no: Term) -> pl.Expr:
    yes, no = alike([yes, no])
    return pl.when(condition.condition()).then(yes.expr).otherwise(no.expr)


def _age(first: Term, second: Term | None = None) -> pl.Expr:
    return dates.years_between(second, first) if second else dates.years_between(first, literal(date.today(), None))


def _date_diff(first: Term, second: Term, third: Term | None = None) -> pl.Expr:
    if third is None:
        return dates.boundaries_between("day", second, first)
    return dates.boundaries_between(first.fixed(str), second, third)


def _make_date(year: Term, month: Term, day: Term) -> pl.Expr:
    text = pl.concat_str(year.whole(), month.whole(), day.whole(), separator="-")
    return text.str.to_date("%Y-%m-%d", strict=False)


def _strftime(value: Term, format: Term) -> pl.Expr:
    value = value.date()
    try:
        pl.Series([0]).cast(value.dtype).dt.to_string(format.fixed(str))
    except pl.exceptions.PolarsError:
        raise AssayError(f"'{format.constant}' is not a format for these dates. Write one like '%Y-%m'.") from None
    return value.expr.dt.to_string(format.constant)


_REAL = {"ln": "log", "asin": "arcsin", "acos": "arccos", "atan": "arctan"} | {
    name: name for name in ("sqrt", "cbrt", "exp", "log10", "log1p", "sin", "cos", "tan", "tanh", "degrees", "radians")
}

FUNCTIONS: dict[str, Function] = {
    **{name: _real(method) for name, method in _REAL.items()},
    "abs": lambda x: narrowed(x.expr.cast(pl.Int128).abs()) if x.is_whole else x.number().abs(),
    "sign": lambda x: x.number().sign().cast(pl.Int64, strict=False),
    "floor": _whole_stays("floor"),
    "ceil": _whole_stays("ceil"),
    "trunc": _whole_stays("truncate"),
    "round": _round,
    "log": _log,
    "log2": lambda x: finite(x.number().log(2)),
    "atan2": lambda y, x: pl.arctan2(y.number(), x.number()),
    "power": operators.power,
    "mod": operators.remainder,
    "pi": lambda: pl.lit(math.pi),
    "lower": lambda text: text.text().str.to_lowercase(),
    "upper": lambda text: text.text().str.to_uppercase(),
    "length": lambda text: text.text().str.len_chars().cast(pl.Int64),
    "reverse": lambda text: text.text().str.reverse(),
    "trim": _trim("strip_chars"),
    "ltrim": _trim("strip_chars_start"),
    "rtrim": _trim("strip_chars_end"),
    "lpad": _pad("pad_start"),
    "rpad": _pad("pad_end"),
    "left": lambda text, length: text.text().str.head(length.whole()),
    "right": lambda text, length: text.text().str.tail(length.whole()),
    "substring": _substring,
    "strpos": _position,
    "split_part": _split_part,
    "replace": lambda text, old, new: text.text().str.replace_all(old.fixed(str), new.fixed(str), literal=True),
    "concat": lambda first, *others: pl.concat_str([term.spelt() for term in (first, *others)], ignore_nulls=True),
    "contains": lambda text, part: text.text().str.contains(part.text(), literal=True),
    "starts_with": lambda text, start: text.text().str.starts_with(start.text()),
    "ends_with": lambda text, end: text.text().str.ends_with(end.text()),
    "regexp_matches": lambda text, pattern: operators.matches(text, pattern),
    "regexp_full_match": lambda text, pattern: operators.matches(text, pattern, "^(?:{})$"),
    "regexp_extract": lambda text, pattern, group=None: text.text().str.extract(
        operators.regex(pattern.fixed(str)), max(group.fixed(int), 0) if group else 0
    ),
    "regexp_replace": _regexp_replace,
    "coalesce": _choice(pl.coalesce),
    "greatest": _choice(pl.max_horizontal),
    "least": _choice(pl.min_horizontal),
    "nullif": _nullif,
    "if": _if,
    **{name: partial(dates.part, name) for name in dates.PARTS},
    "date_part": lambda unit, value: dates.part(unit.fixed(str), value),
    "date_trunc": lambda unit, value: dates.truncated(unit.fixed(str), value),
    "date_diff": _date_diff,
    "age": _age,
    "make_date": _make_date,
    "date": lambda value: operators.cast(value, pl.Date(), strict=True),
    "strftime": _strftime,
    "today": lambda: pl.lit(date.today()),
    "now": lambda: pl.lit(datetime.now()),
}


def _sum(x: Term) -> pl.Expr:
    total = narrowed(x.expr.cast(pl.Int128).sum()) if x.is_whole else x.number().sum()
    return pl.when(x.expr.count() > 0).then(total)


def _extreme(method: str) -> Function:
    def extreme(x: Term) -> pl.Expr:
        found: pl.Expr = getattr(in_order([x])[0], method)()
        return found.replace_strict(range(len(x.levels)), x.levels, default=None) if x.levels else found

    return extreme


def _quantile(x: Term, share: Term) -> pl.Expr:
    if type(share.constant) not in (int, float) or not 0 <= share.constant <= 1:
        raise AssayError("a quantile takes a share from 0 to 1, as in quantile(x, 0.9).")
    return x.number().quantile(share.constant, "linear")


def _any_date(method: str) -> Function:
    return lambda x: getattr(x.expr if x.type == "a date" else x.number(), method)()


AGGREGATES: dict[str, Function] = {
    "count": lambda x: x.expr.count().cast(pl.Int64),
    "count_if": lambda condition: condition.condition().sum().cast(pl.Int64),
    "sum": _sum,
    "avg": _any_date("mean"),
    "median": _any_date("median"),
    "min": _extreme("min"),
    "max": _extreme("max"),
    "quantile": _quantile,
    "mode": lambda x: x.expr.drop_nulls().mode().min(),
    "stddev": lambda x: x.number().std(),
    "stddev_pop": lambda x: x.number().std(ddof=0),
    "variance": lambda x: x.number().var(),
    "var_pop": lambda x: x.number().var(ddof=0),
    "corr": lambda x, y: finite(pl.corr(x.number(), y.number())),
    "first": lambda x: x.expr.drop_nulls().first(),
    "last": lambda x: x.expr.drop_nulls().last(),
    "bool_and": lambda condition: condition.condition().min(),
    "bool_or": lambda condition: condition.condition().max(),
}

SYNONYMS = {
    "ceiling": "ceil",
    "pow": "power",
    "len": "length",
    "substr": "substring",
    "instr": "strpos",
    "regexp_like": "regexp_matches",
    "ifnull": "coalesce",
    "iif": "if",
    "datediff": "date_diff",
    "mean": "avg",
    "quantile_cont": "quantile",
    "std": "stddev",
    "stddev_samp": "stddev",
    "var_samp": "variance",
}
