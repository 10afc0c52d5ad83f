"""Reads a source that may not fit in memory, as typed parts. The types are those that reading it whole would give.

Each batch is converted by the evidence so far. Only if later evidence changes a type is the source read again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import polars as pl

from assay.core.errors import located
from assay.core.kinds import infer_schema
from assay.core.log import Log
from assay.core.names import ROW
from assay.io.batch import Batch, joined
from assay.io.cell_text import as_text
from assay.io.describing import described, drop_void, reading_of
from assay.io.loaded import Expected, Loaded, Reading, ReadOptions
from assay.io.values.casts import Cast
from assay.io.values.conversion import convert, to_be_typed, wanted_types
from assay.io.values.evidence import Evidence, gather
from assay.io.values.plans import Plan, decide, starting_conventions

Part = TypeVar("Part")


@dataclass(frozen=True)
class Outline(Loaded):
    """All that `Loaded` says of a source, without its rows. Its kinds follow from types and declarations alone."""

    offsets: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Each source `row` at which the `offset` from rows to lines changes."""
    declared: Sequence[str] = ()
    """The columns whose kind the source declares."""

    def lines_of(self, rows: pl.Series) -> pl.Series:
        return rows + self.offsets["offset"].gather(self.offsets["row"].search_sorted(rows, "right") - 1)


class Tally:
    """What the batches of one pass said besides their rows."""

    def __init__(self, *, lines: bool = True) -> None:
        self._lines = lines
        self._heads: list[Batch] = []
        self.offsets: list[pl.DataFrame] = []
        self.filled: set[str] = set()
        self.rows = 0

    def counting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self.rows += batch.frame.height
            self.filled.update(column.name for column in batch.frame if column.count())
            head, last = replace(batch, frame=batch.frame.clear(), rows=0, lines=0), self._heads[-1:]
            if last and last[0].frame.schema == head.frame.schema:
                head = joined([self._heads.pop(), head])
            self._heads.append(replace(head, frame=head.frame.clear(), rows=0, lines=0))
            if self._lines:
                offsets = pl.DataFrame({"row": batch.row_numbers, "offset": batch.line_numbers - batch.row_numbers})
                self.offsets.append(offsets.cast(pl.Int64).filter(pl.col("offset").diff().ne_missing(0)))
            yield batch

    @property
    def head(self) -> Batch:
        """All batches as one, with no rows."""
        return replace(joined(self._heads))

    @property
    def uniform(self) -> bool:
        return len(self._heads) == 1


@dataclass
class Typing:
    """The evidence of the batches so far, and the plans that follow from it."""

    reading: Reading
    expected: Expected | None
    evidence: dict[str, Evidence] = field(default_factory=dict)

    @classmethod
    def starting(cls, batch: Batch, source: str, options: ReadOptions, expected: Expected | None) -> "Typing":
        """With no evidence yet, for a source whose batches are like this one."""
        reading = reading_of(batch, source, options)
        start = starting_conventions(batch.frame, reading, expected, batch.text)
        return cls(replace(reading, conventions=start), expected)

    def add(self, found: Mapping[str, Evidence]) -> None:
        self.evidence |= {n: self.evidence[n] + e if n in self.evidence else e for n, e in found.items()}

    def gathered(self, batch: Batch) -> tuple[pl.DataFrame, dict[str, Evidence], dict[str, Cast]]:
        """A batch as it is to be typed, its evidence, and the casts that were made on the way."""
        frame, names = to_be_typed(batch.frame, set(batch.text), self.expected)
        return frame, *gather(frame, names, wanted_types(self.expected), self.reading.conventions.last_year)

    def survey(self, batch: Batch) -> tuple[pl.DataFrame, Log]:
        """Add a batch's evidence, and convert it as well as can be done by now."""
        frame, found, casts = self.gathered(batch)
        self.add(found)
        return convert(frame, self._plans(list(found)), batch.row_numbers, casts)

    def converted(self, batch: Batch) -> tuple[pl.DataFrame, Log]:
        frame, names = to_be_typed(batch.frame, set(batch.text), self.expected)
        return convert(frame, self._plans(names), batch.row_numbers)

    def decided(self) -> tuple[dict[str, Plan], Reading]:
        return decide(self.evidence, self.reading, self.expected)

    def _plans(self, names: list[str]) -> dict[str, Plan]:
        return {name: plan for name, plan in self.decided()[0].items() if name in names}


def read_parts(
    batches: Callable[[], Iterable[Batch]],
    source: str,
    options: ReadOptions,
    expected: Expected | None,
    keep: Callable[[pl.DataFrame, Log], Part],
) -> tuple[Outline, list[Part]]:
    """`batches()` starts a pass over the source, and `keep` stores a typed part, which has `ROW`."""

    def kept(batch: Batch, frame: pl.DataFrame, log: Log) -> Part:
        return keep(frame.with_columns(batch.row_numbers.cast(pl.Int64).alias(ROW)), log)

    tally, typing, parts, guesses = Tally(), None, list[Part](), set[str]()
    for batch in tally.counting(batches()):
        typing = typing or Typing.starting(batch, source, options, expected)
        if tally.uniform:
            with located(source):
                frame, log = typing.survey(batch)
            guesses.add(repr([frame.schema, *(plan.notation for plan in typing.decided()[0].values())]))
            parts = [*parts, kept(batch, frame, log)] if len(guesses) == 1 else []
    head = tally.head
    if typing is None or not tally.uniform:
        typing, parts = Typing.starting(head, source, options, expected), []
        for batch in batches():
            frame = typing.survey(shaped_like(head, batch))[0]
    if not parts:
        types = []
        for batch in batches():
            frame, log = typing.converted(shaped_like(head, batch))
            types.append(frame.clear())
            parts.append(kept(batch, frame, log))
        frame = pl.concat(types, how="vertical_relaxed")
    return outline_of(tally, frame.clear(), typing, source, options), parts


def shaped_like(head: Batch, batch: Batch) -> Batch:
    """A batch with the columns and types that the batches have between them."""

    def column(name: str, dtype: pl.DataType) -> pl.Series:
        if name not in batch.frame.columns:
            return pl.Series(name, dtype=dtype).clear(batch.frame.height)
        if dtype == pl.Decimal:  # A float that stood for a decimal has its digits only as text.
            return batch.frame[name].cast(pl.String).cast(dtype)
        return as_text(batch.frame[name]) if dtype == pl.String else batch.frame[name].cast(dtype)

    return replace(batch, frame=pl.DataFrame([column(*pair) for pair in head.frame.schema.items()]), text=head.text)


def outline_of(tally: Tally, frame: pl.DataFrame, typing: Typing, source: str, options: ReadOptions) -> Outline:
    head, expected = tally.head, typing.expected
    void = drop_void(head, tally.filled.__contains__, expected)
    reading = replace(reading_of(head, source, options), conventions=typing.reading.conventions)
    typing.reading = replace(reading, rows_read=reading.rows_read + tally.rows)
    schema = described(infer_schema(frame.drop(void), source), head, expected)
    return Outline(
        frame.drop(void),
        schema,
        typing.decided()[1],
        malformed=head.malformed,
        skipped=head.skipped,
        offsets=pl.concat(tally.offsets or [pl.DataFrame()]),
        declared=list(head.declared),
    )
