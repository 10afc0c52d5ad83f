"""What a running node takes its inputs from, and puts its results with."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.inputs import read_table
from assay.core.names import guard
from assay.core.notation.conventions import Conventions
from assay.core.schema import Column, Schema
from assay.core.wording import count
from assay.flow.node import Job, Kind, Ref
from assay.flow.pages import page_document
from assay.flow.places import Places
from assay.io import Data, Loaded, read, write_batches
from assay.io.documents import read_json
from assay.recipe.recipe import Recipe
from assay.recipe.sources import Resources
from assay.recipe.storage import dump, load, undump
from assay.report.blocks import Block, Grid, Page, Text

_ENDINGS: dict[Kind, str] = {"table": ".parquet", "recipe": ".assay", "plan": ".yaml"}
_BYTES_A_CELL = 100
"""What a job in memory takes at its peak."""


def file_name(job: Job, port: str) -> str:
    """What a result is called in its node's folder."""
    return port + _ENDINGS.get(job.node.gives[port], ".json")


@dataclass
class Work:
    """One node at work. Finished nodes have their folders in `store`, and this one writes into `folder`."""

    job: Job
    jobs: Mapping[str, Job]
    places: Places
    store: Path
    folder: Path
    brief: Sequence[Block] = field(default_factory=list)

    @property
    def input(self) -> Ref:
        return self.job.needs["from"][0]

    @property
    def used(self) -> Path:
        """The fitted recipe or the model that `using` names."""
        return self.stored(self.job.needs["using"][0])

    def stored(self, ref: Ref) -> Path:
        return self.store / ref.node / file_name(self.jobs[ref.node], ref.port)

    def label(self, ref: Ref | None = None) -> str:
        """What messages call an input."""
        ref = ref or self.input
        return ref.node if ref.port == "table" else str(ref)

    def file(self, ref: Ref | None = None) -> tuple[Path, dict[str, Any]]:
        """An input table as a path, with the keywords to read it by."""
        ref = ref or self.input
        if (source := self._source(ref)) is not None:
            return Path(source.reads.places[0]), source.node.given("file")
        known = self.description(ref)[1]
        given = {"decimal": known.decimal_given and known.decimal, "date_order": known.order_given and known.order}
        return self.stored(ref), {name: value for name, value in given.items() if value}

    def data(self) -> tuple[Data, dict[str, Any]]:
        """The input table, with the keywords to read it by. One that is too large for memory is left to be streamed."""
        path, keywords = self.file()
        if self._source(self.input) is None:
            cells = _height(path) * len(pl.read_parquet_schema(path))
            if Resources(getattr(self.job.node, "memory_limit", None)).holds(cells * _BYTES_A_CELL):
                return self.loaded(), keywords
        return path, keywords

    def loaded(self, ref: Ref | None = None) -> Loaded:
        """An input table in memory, with the kinds and the notation that Parquet does not keep."""
        ref = ref or self.input
        path, keywords = self.file(ref)
        if self._source(ref) is not None:
            return read_table(path, keywords)  # type: ignore[arg-type]
        loaded, (known, conventions), name = read(path), self.description(ref), self.label(ref)
        same = [c for c in known or () if c.name in loaded.schema and c.dtype == loaded.schema[c.name].dtype]
        # Each node names its own target.
        schema = Schema(loaded.schema, name).updated(c.but(role="feature") if c.role == "target" else c for c in same)
        return replace(loaded, schema=schema, reading=replace(loaded.reading, source=name, conventions=conventions))

    def description(self, ref: Ref | None = None) -> tuple[Schema | None, Conventions]:
        """What is known of an input table beyond its values."""
        ref = ref or self.input
        if (source := self._source(ref)) is not None:
            return None, self.conventions_in(source.node.given())
        about = read_json(self.stored(ref).with_suffix(".json"))
        return Schema(undump(about["columns"], list[Column])), undump(about["conventions"], Conventions)

    @staticmethod
    def conventions_in(options: Mapping[str, Any]) -> Conventions:
        mark, order = options.get("decimal"), options.get("date_order")
        return Conventions(mark, mark is not None, order, order is not None)

    def _source(self, ref: Ref) -> Job | None:
        """The node of a table that is read from its own files."""
        job = self.jobs[ref.node]
        return job if job.node.named() == "source" and not job.reads.unknown else None

    def recipe(self) -> Recipe | None:
        """The job's recipes as one."""
        parts = [load(self.stored(part)).recipe if isinstance(part, Ref) else part for part in self.job.recipes]
        return replace(parts[-1], steps=[step for part in parts for step in part.steps]) if parts else None

    def path(self, port: str) -> Path:
        return self.folder / file_name(self.job, port)

    def put(
        self,
        port: str,
        frames: Iterable[pl.DataFrame],
        schema: Schema | None = None,
        conventions: Conventions | None = None,
    ) -> None:
        write_batches(frames, self.path(port), schema)
        self.describe(port, schema, conventions or Conventions())

    def describe(self, port: str, schema: Schema | None, conventions: Conventions) -> None:
        about = {"columns": dump(list(schema or ()), list[Column]), "conventions": dump(conventions, Conventions)}
        self.path(port).with_suffix(".json").write_text(json.dumps(about), "utf-8")

    def show(self, brief: Sequence[Block], page: Page | None = None) -> None:
        self.brief = brief
        if page is not None:
            self.path("report").write_text(json.dumps(page_document(page)), "utf-8")

    def show_table(self, port: str) -> None:
        head = guard(pl.scan_parquet(self.path(port), glob=False).head(5).collect())
        self.show([Text(f"{count(_height(self.path(port)), 'row')} × {count(head.width, 'column')}"), Grid(head)])


def _height(path: Path) -> int:
    return int(pl.scan_parquet(path, glob=False).select(pl.len()).collect().item())
