"""Charts as plain data, for layers that know what to show but not how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Bars:
    """One bar a label, stacked if there are several series."""

    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Histogram:
    """Counts between edges, stacked if there are several series, with lines at `marks`."""

    title: str
    edges: Sequence[float]
    series: Mapping[str, Sequence[float]]
    marks: Sequence[float] = ()


@dataclass(frozen=True)
class Heat:
    """A grid of values, one list a row. `signed` ones lie between -1 and 1."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    signed: bool = True


Plot = Bars | Histogram | Heat
