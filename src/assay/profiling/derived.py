"""Columns that are worked out from others in nearly every row, and the rows where they contradict them."""

import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from statistics import median

import polars as pl

from assay.core.conditions import sql_name
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.table import Table
from assay.core.wording import count, percent

MOST_COLUMNS = 40
_PROBES = 12
_LOOKED_AT = 1_000
_HOLDS = 0.9
_MOST_FOUND = 3


@dataclass(frozen=True)
class Formula:
    """`column` is within `slack` of `value`, which is `sql` in a rule and `words` in a message."""

    column: str
    sources: tuple[str, ...]
    value: pl.Expr
    sql: str
    words: str
    slack: float

    @property
    def error(self) -> pl.Expr:
        return pl.col(self.column).cast(pl.Float64) - self.value

    @property
    def rule(self) -> str:
        return f"abs({sql_name(self.column)} - ({self.sql})) <= {self.slack:g}"


def find_contradictions(
    table: Table, sample: pl.DataFrame, numbers: list[str], dates: list[str]
) -> list[tuple[Finding, str]]:
    """Sums, products, multiples, ages and years that some rows break, each with the rule that says so."""
    numbers, dates = numbers[: 4 * MOST_COLUMNS], dates[:5]
    some = sample.select(*numbers, *dates).gather_every(1 + sample.height // _LOOKED_AT)
    numbers = [name for name in numbers if some[name].n_unique() >= 5][:MOST_COLUMNS]
    if some.height < 10 or not numbers:
        return []
    values = some.select(pl.col(numbers).cast(pl.Float64))
    found: dict[frozenset[str], tuple[Finding, str]] = {}
    for formula in (*_arithmetic(values), *_calendar(some, numbers, dates)):
        involved, errors = frozenset((formula.column, *formula.sources)), some.select(formula.error).to_series()
        wrong = errors.abs() > formula.slack
        if involved in found or len(found) == _MOST_FOUND or wrong.sum() > (1 - _HOLDS) * wrong.count():
            continue
        if wrong.any() and _has_another_term(errors.filter(wrong), values.filter(wrong), formula):
            continue
        rows = table.matching({"wrong": formula.error.abs() > formula.slack, "all": formula.error.is_not_null()})
        if 0 < rows["wrong"] <= (1 - _HOLDS) * rows["all"]:
            message = (
                f"{plain(formula.column)} is {formula.words} in {percent(1 - rows['wrong'] / rows['all'])} of rows, "
                f"but not in {count(rows['wrong'], 'row')}."
            )
            finding = Finding("contradiction", (formula.column,), message, rows["wrong"], "consistency")
            found[involved] = (finding, formula.rule)
    return list(found.values())


def _has_another_term(errors: pl.Series, rows: pl.DataFrame, formula: Formula) -> bool:
    """Whether a further column makes up the difference, as a discount does in the few rows that have one."""
    others = rows.drop(formula.column, *formula.sources, strict=False)
    return any(((column.abs() - errors.abs()).abs() <= formula.slack).sum() > len(errors) / 2 for column in others)


def _slack(values: pl.Series) -> float:
    """A little over half a unit of the last decimal, which is what rounding can lose."""
    top = values.drop_nulls().head(100).to_list()
    decimals = next((d for d in range(6) if all(abs(value - round(value, d)) < 1e-9 for value in top)), 6)
    return float(f"0.51e-{decimals}")


def _arithmetic(values: pl.DataFrame) -> Iterator[Formula]:
    """Candidates from a few rows. A difference or a ratio is a sum or a product seen from another column."""
    names, slack = values.columns, {column.name: _slack(column) for column in values}
    probes = values.gather_every(max(1, values.height // _PROBES)).head(_PROBES).rows()
    hits: Counter[tuple[int, int, str, int]] = Counter()
    for row in probes:
        known = sorted((value, place) for place, value in enumerate(row) if value and abs(value) < 1e150)
        for (a, i), (b, j) in combinations(known, 2):
            for sign, result in (("+", a + b), ("*", a * b)):
                at = bisect_left(known, (result - 0.51,))
                while at < len(known) and known[at][0] <= result + 0.51:
                    value, k = known[at]
                    if abs(value - result) <= slack[names[k]] < min(abs(value - a), abs(value - b)):
                        hits[min(i, j), max(i, j), sign, k] += 1
                    at += 1
    for (i, j, sign, k), times in hits.most_common(20):
        if times >= max(len(probes) // 3, 3):
            a, b, name = names[i], names[j], names[k]
            value = (operator.add if sign == "+" else operator.mul)(pl.col(a).cast(pl.Float64), pl.col(b))
            sql, words = f"{sql_name(a)} {sign} {sql_name(b)}", f"{plain(a)} {sign} {plain(b)}"
            # Each term of a sum may have been rounded too.
            loose = 3 if sign == "+" and slack[name] < 0.5 else 1
            yield Formula(name, (a, b), value, sql, words, float(f"{loose * slack[name]:g}"))
    yield from _multiples(values, probes, slack)


def _multiples(
    values: pl.DataFrame, probes: list[tuple[float | None, ...]], slack: dict[str, float]
) -> Iterator[Formula]:
    """One column as a fixed multiple of an earlier one: another unit, or a price with tax."""
    for (i, source), (j, name) in combinations(enumerate(values.columns), 2):
        pairs = {(a, b) for row in probes if (a := row[i]) and (b := row[j]) and abs(b) > 40 * slack[name]}
        if len(pairs) < 6:
            continue
        factor = median(b / a for a, b in pairs)
        within = 2 * slack[name] + (abs(factor) * slack[source] if slack[source] < 0.5 else 0)
        if sum(abs(b - factor * a) <= within for a, b in pairs) >= 0.75 * len(pairs) and abs(factor - 1) > 0.001:
            ratios = (values[name] / values[source]).filter(values[source].abs() >= values[source].abs().median())
            factor = float(format(ratios.median(), ".7g"))
            if max(b for _, b in pairs) - min(b for _, b in pairs) > 20 * within:
                sql, words = f"{factor} * {sql_name(source)}", f"{factor:g} * {plain(source)}"
                yield Formula(name, (source,), factor * pl.col(source), sql, words, float(f"{within:.2g}"))


def _calendar(some: pl.DataFrame, numbers: list[str], dates: list[str]) -> Iterator[Formula]:
    """A date's year, and an age: the years from a birth date or year to another date, or to one fixed year."""
    middle = some.select(pl.col(numbers).median()).row(0, named=True)
    years = {name: (pl.col(name).dt.year(), f"year({sql_name(name)})") for name in dates}
    stated = [name for name in numbers if 1850 <= middle[name] <= 2100 and some[name].dtype.is_integer()][:5]
    for name in stated:
        for date in dates:
            yield Formula(name, (date,), *years[date], f"the year of {plain(date)}", 0)
    years |= {name: (pl.col(name).cast(pl.Float64), sql_name(name)) for name in stated}
    spread = some.select(pl.col(numbers).std()).row(0, named=True)
    for age in [name for name in numbers if "age" in name.lower() and 0 < middle[name] < 110 and spread[name] > 3][:3]:
        for (born, (start, first)), (then, (end, last)) in permutations(years.items(), 2):
            words = f"the years from {plain(born)} to {plain(then)}"
            yield Formula(age, (born, then), end - start, f"{last} - {first}", words, 1)
        for born, (start, first) in years.items():
            if (now := some.select((start + pl.col(age)).median()).item()) is not None:
                words = f"the years from {plain(born)} to {now:.0f}"
                yield Formula(age, (born,), round(now) - start, f"{now:.0f} - {first}", words, 1)
