"""Subgroup discovery: the conjunctions whose rows stand out most in a target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from assay.algorithms import quality
from assay.algorithms.refinement import Floats, Space
from assay.algorithms.subgroup_search import Search, Subgroup
from assay.algorithms.tails import fisher_tail, log_tests, sum_tails
from assay.algorithms.threads import in_parallel
from assay.core.conditions import Rule
from assay.core.errors import AssayError, UsageError, warn
from assay.core.progress import task
from assay.mining.budget import check_range
from assay.mining.selectors import Selectors, covers_of
from assay.mining.subgroup_target import Aim

Quality = Literal["wracc", "zscore", "chi2", "lift", "difference"]
Strategy = Literal["auto", "exact", "beam"]
Direction = Literal["high", "low"]
_MEASURES = {"wracc": quality.WRACC, "zscore": quality.ZSCORE, "chi2": quality.CHI2}
_WORK = 5e10
"""What `auto` may spend on exact search, in words read: a few seconds."""
_MORE_WORK_WITHOUT_FILTER = 20


@dataclass(frozen=True)
class Plan:
    depth: int
    top: int
    overlap: float
    quality: Quality
    direction: Direction
    min_size: int | None
    search: Strategy
    beam_width: int
    permutations: int

    def __post_init__(self) -> None:
        check_range("depth", self.depth, 1)
        check_range("top", self.top, 1, 100_000)
        check_range("overlap", self.overlap, 0, 1)
        check_range("min-size", self.min_size, 1)
        check_range("beam-width", self.beam_width, 1, 100_000)
        check_range("permutations", self.permutations, 0)
        for option, choices in {"quality": Quality, "search": Strategy, "direction": Direction}.items():
            if (given := getattr(self, option)) not in get_args(choices):
                raise UsageError(f'--{option} is one of {", ".join(get_args(choices))}, not "{given}".')

    def least(self, rows: int) -> int:
        """The least size. Measures that ignore size would otherwise find single rows."""
        return self.min_size or (1 if self.quality in _MEASURES else max(1, min(20, rows // 10), rows // 100))


def find_subgroups(aim: Aim, selectors: Sequence[Selectors], plan: Plan, seed: int) -> pl.DataFrame:
    """The subgroups, best first."""
    if not selectors:
        raise AssayError("no column is left to describe subgroups with. Check --exclude and --min-size.")
    if plan.quality == "lift" and not aim.binary:
        raise UsageError("--quality lift needs a target of classes. For a numeric one, use difference.")
    rows, depth = len(aim.values), min(plan.depth, len(selectors))
    # In these units a class's excess is a whole number, so equal qualities tie exactly.
    shifted = aim.values - aim.values.min()
    excess = (1 if plan.direction == "high" else -1) * (shifted * rows - shifted.sum())
    work = math.inf if plan.search == "exact" else _WORK * (_MORE_WORK_WITHOUT_FILTER if plan.overlap == 1 else 1)
    search = Search(_space(excess, selectors, plan), depth, plan.beam_width, work, plan.search != "beam")
    with task("Finding subgroups", plan.top) as advance:
        found = search.top(plan.top, plan.overlap, advance)
    if plan.search == "auto" and not search.exact:
        warn(
            "an exact search would take long, so a beam search was used, which can miss a better subgroup. "
            "To be sure, use --search exact, or a lower --depth."
        )
    if plan.permutations and found:
        chances = _permuted(found, excess, selectors, plan, search, seed)
    else:
        chances = _corrected(found, excess, aim.binary, log_tests([len(own.spans) for own in selectors], depth))
    conditions = [condition for own in selectors for condition in own.conditions()]
    descriptions = [Rule(tuple(conditions[number] for number in one.conditions)).description for one in found]
    return pl.DataFrame({"description": pl.Series(descriptions, dtype=pl.String)}).with_columns(
        **_figures(found, aim, plan),
        p_value=np.array(chances, np.float64),
        target=pl.lit(aim.text),
        search=pl.lit("exact" if search.exact else "beam"),
    )


def _space(excess: Floats, selectors: Sequence[Selectors], plan: Plan) -> Space:
    above, below = np.flatnonzero(excess > 0), np.flatnonzero(excess <= 0)
    above, below = (rows[np.argsort(-excess[rows], kind="stable")] for rows in (above, below))
    upper, lower = in_parallel(lambda rows: covers_of(selectors, rows), (above, below))
    columns = np.repeat(np.arange(len(selectors)), [len(own.spans) for own in selectors])
    measure = _MEASURES.get(plan.quality, quality.DIFFERENCE)
    return Space(upper, lower, excess[above], excess[below], columns, plan.least(len(excess)), measure)


def _figures(found: Sequence[Subgroup], aim: Aim, plan: Plan) -> dict[str, Any]:
    rows, overall, spread = len(aim.values), aim.values.mean(), aim.values.std()
    sizes, excess = np.array([one.size for one in found], np.int64), np.array([one.excess for one in found])
    scores, signed = np.array([one.score for one in found]), excess if plan.direction == "high" else -excess
    figures: dict[str, Any] = {"mean": overall + signed / (rows * sizes), "overall": overall}
    if aim.binary:
        positives = np.rint(figures["mean"] * sizes).astype(np.int64)
        lift = positives * rows / (sizes * aim.values.sum())
        figures = {"positives": positives, "rate": positives / sizes, "overall": overall, "lift": lift}
    qualities = {
        "wracc": lambda: scores / rows**2,
        "zscore": lambda: np.sqrt(scores) / (rows * spread),
        "chi2": lambda: scores / (rows * spread**2),
        "difference": lambda: scores / rows,
        "lift": lambda: figures["lift"],
    }
    return {"size": sizes, **figures, "quality": qualities[plan.quality]()}


def _corrected(found: Sequence[Subgroup], excess: Floats, binary: bool, tests: Sequence[float]) -> list[float]:
    """Each subgroup's chance under a random target, times the number of conjunctions that could have been found."""
    rows, positives = len(excess), int((excess > 0).sum())
    if binary:
        hits = [round((one.excess + one.size * positives) / rows) for one in found]
        tails = [fisher_tail(own, one.size, positives, rows) for own, one in zip(hits, found, strict=True)]
    else:
        tails = sum_tails(excess, [one.excess for one in found], [one.size for one in found])
    return [math.exp(min(0, tail + tests[len(one.conditions)])) for tail, one in zip(tails, found, strict=True)]


def _permuted(
    found: Sequence[Subgroup], excess: Floats, selectors: Sequence[Selectors], plan: Plan, done: Search, seed: int
) -> list[float]:
    """How often the same search finds as good a subgroup in a shuffled target (Westfall and Young, 1993)."""
    floors = np.array([one.score for one in found]) * (1 - 1e-9)

    def best(turn: int) -> float:
        space = _space(np.random.default_rng([seed, turn]).permutation(excess), selectors, plan)
        winners = Search(space, done.depth, done.width, math.inf, done.exact).best(1, float(floors[-1]))
        return winners[0].score if winners else 0

    beaten = np.ones(len(found))
    with task("Shuffling the target", plan.permutations) as advance:
        for score in in_parallel(best, range(plan.permutations)):
            beaten += score >= floors
            advance()
    return list(beaten / (plan.permutations + 1))
