"""How frequent a pattern must be, how much a search may find, and what to try when it finds more."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from assay.core.errors import AssayError, UsageError
from assay.core.progress import task
from assay.core.wording import count

MOST_RESULTS = 10_000_000
MOST_GIGABYTES = 4.0
_SUGGESTED_RESULTS = 100_000
_VISITS_PER_RESULT = 3
_FALLING_SUPPORTS = (0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def check_range(option: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not low <= value <= high:
        span = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        hint = f" For {value:g}%, give {value / 100:g}." if high == 1 < value <= 100 else ""
        raise UsageError(f"--{option} must be {span}, not {value:g}.{hint}")


@dataclass(frozen=True)
class Floor:
    """The least frequency, as a share of the baskets or as a number of them."""

    support: float | None
    count: int | None

    def __post_init__(self) -> None:
        if (self.support is None) == (self.count is None):
            raise UsageError("give either --min-support (a share of the baskets, such as 0.01) or --min-count.")
        check_range("min-support", self.support, 0, 1)
        check_range("min-count", self.count, 1)

    def __str__(self) -> str:
        return f"--min-count {self.count}" if self.support is None else f"--min-support {self.support:g}"

    def of(self, baskets: int) -> int:
        """The least count whose support reaches the floor.

        >>> Floor(0.07, None).of(100), 0.07 * 100
        (7, 7.000000000000001)
        """
        if self.support is None:
            return math.ceil(min(self.count or 1, baskets + 1))
        # The quotient is correctly rounded, as the support was, so a count on the limit gives the very same number.
        return bisect_left(range(baskets + 1), self.support, 1, key=lambda found: found / baskets)

    def stricter(self, baskets: int) -> list["Floor"]:
        """Higher floors of two digits, rising."""
        round_numbers = [float(f"{digits}e{power}") for power in range(-10, 9) for digits in range(10, 100)]
        if self.support is None:
            floors = [Floor(None, int(number)) for number in round_numbers if number.is_integer() and number < baskets]
            floors.append(Floor(None, baskets))
        else:
            floors = [Floor(number, None) for number in round_numbers if number <= 1]
        return [floor for floor in floors if floor.of(baskets) > self.of(baskets)]


def floors(support: float | Literal["auto"] | None, count: int | None) -> list[Floor]:
    """The floors to try in turn until one gives enough: the user's own, or for "auto" ever lower ones."""
    return [Floor(share, count) for share in (_FALLING_SUPPORTS if support == "auto" else [support])]


@dataclass(frozen=True)
class Budget:
    results: int = MOST_RESULTS
    gigabytes: float = MOST_GIGABYTES
    trial: bool = False
    """A trial only looks for a floor to suggest, so it gives up sooner."""

    def __post_init__(self) -> None:
        check_range("max-results", self.results, 1)
        check_range("max-memory", self.gigabytes, 0.001)

    @property
    def bytes(self) -> float:
        return self.gigabytes * 1e9

    @property
    def working(self) -> int:
        """How many itemsets may be found on the way to the results."""
        return 5 * _SUGGESTED_RESULTS if self.trial else max(self.results, MOST_RESULTS)

    @property
    def visits(self) -> int:
        """How many candidates a search may try. Many may lie between one maximal itemset and the next."""
        return _VISITS_PER_RESULT * self.working

    def refusal(
        self, floor: Floor, baskets: int, noun: str, results: Callable[[int, "Budget"], int | None], others: str
    ) -> AssayError:
        """The error for a search that did not fit. `results` counts those of a least count, if they fit a budget."""
        trial, floors = Budget(min(self.results, _SUGGESTED_RESULTS), self.gigabytes, True), floor.stricter(baskets)
        tried = cache(lambda least: results(least, trial))
        with task("Looking for a support that fits"):
            place = bisect_left(floors, True, key=lambda higher: tried(higher.of(baskets)) is not None)
        found = tried(floors[place].of(baskets)) if place < len(floors) else None
        advice = f"Use {floors[place]}, which gives {count(found, noun)}, or {others}" if found else f"Use {others}"
        return AssayError(
            f"{floor} gives more than the budget of {count(self.results, noun)} in {self.gigabytes:g} GB allows, so "
            f"the search was stopped. {advice}. --max-results and --max-memory raise the budget."
        )
