"""The result of `run`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

import assay
from assay.api.result import Result
from assay.core.errors import AssayError, did_you_mean
from assay.core.wording import count
from assay.flow.graph import Graph
from assay.flow.node import Job
from assay.flow.nodes.modelling import Predict
from assay.flow.nodes.output import Output
from assay.flow.nodes.sources import Load, Source
from assay.flow.pages import blocks_from, page_from
from assay.flow.picture import picture
from assay.flow.runner import Status
from assay.flow.store import Record
from assay.flow.work import file_name
from assay.io.database.address import shown
from assay.io.documents import read_json, read_yaml
from assay.report.blocks import Block, Grid, Page, Section, Text

_FINDINGS = ("Modelling", "Mining")


@dataclass(frozen=True, repr=False)
class FlowRun(Result):
    """What each node did. `result["name"]` or `result["name.port"]` is a frame, a model, a fitted recipe or scores."""

    graph: Graph
    statuses: dict[str, Status]
    records: dict[str, Record]
    checked: bool = False

    @property
    def ran(self) -> list[str]:
        return self._in_state("ran")

    @property
    def unchanged(self) -> list[str]:
        return self._in_state("unchanged")

    @property
    def to_run(self) -> list[str]:
        """What a check found to be out of date."""
        return self._in_state("to run")

    @property
    def outputs(self) -> list[str]:
        nodes = (job.node for name, job in self.graph.jobs.items() if name in self.records)
        return [shown(node.file) for node in nodes if isinstance(node, Output)]

    @property
    def picture(self) -> str:
        """The graph as SVG."""
        return picture(self.graph, self.statuses)

    @property
    def frame(self) -> pl.DataFrame:
        """A row for each node."""
        rows = [
            (
                name,
                job.node.named(),
                ", ".join(str(ref) for _, ref in self.graph.inputs(name)),
                s.state,
                s.why,
                s.seconds,
            )
            for name, job in self.graph.jobs.items()
            if (s := self.statuses.get(name))
        ]
        schema = dict.fromkeys(("node", "type", "from", "state", "why"), pl.String()) | {"seconds": pl.Float64()}
        return pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("seconds").round(2))

    def __getitem__(self, wanted: str) -> Any:
        name, _, port = wanted.partition(".")
        if name not in self.records:
            raise AssayError(f'there is no result of a node "{name}".{did_you_mean(name, self.records)}')
        job = self.graph.jobs[name]
        match job.node:
            case Output():
                return self.graph.places.place(job.node.file)
            case Load():
                return job.node.loaded(self.graph.places)
            case Source() if not job.reads.unknown:
                return assay.convert(job.reads.places[0], **job.node.given("file"))
        if (port := port or next(iter(job.node.gives))) not in job.node.gives:
            raise AssayError(f'"{name}" has no result "{port}". It gives {", ".join(job.node.gives)}.')
        return opened(self.graph.folder / name / file_name(job, port), job.node.gives[port])

    def blocks(self, name: str) -> list[Block]:
        """One screen about a node."""
        record, job = self.records[name], self.graph.jobs[name]
        return [*(Text(remark, "muted") for remark in job.remarks), *blocks_from(record.brief)]

    def _headline(self, job: Job) -> list[Block]:
        """What a node found, without the details."""
        if job.node.family not in _FINDINGS or isinstance(job.node, Predict):
            return [Text(remark, "muted") for remark in job.remarks]
        return [block for block in self.blocks(job.name) if not isinstance(block, Section)]

    def brief(self) -> list[Block]:
        if self.checked:
            summary = Text(f"{len(self.to_run):,} of {count(len(self.statuses), 'node')} to run.", "good", "Checked:")
            return [Grid(self.frame.drop("seconds"), most=len(self.statuses)), Text(""), summary]
        jobs = [self.graph.jobs[name] for name in self.records]
        found = [Section(job.name, self._headline(job)) for job in jobs]
        counts = f"{count(len(self.ran), 'node')}; {len(self.unchanged):,} unchanged."
        outputs = [Text(", ".join(self.outputs), "good", "Outputs:")] * bool(self.outputs)
        where = Text(f"Every node's account is in {self._folder / 'report.html'}, and the graph in flow.svg.", "muted")
        return [
            *found,
            Text(""),
            Grid(self.frame, most=len(jobs)),
            Text(""),
            Text(counts, "good", "Ran"),
            *outputs,
            where,
        ]

    def page(self) -> Page:
        def section(name: str) -> Section:
            note, warnings = self.graph.jobs[name].note, self.records[name].warnings
            said = [*[Text(note)] * bool(note), *(Text(warning, "warning") for warning in warnings)]
            return Section(name, [*said, *self.blocks(name)])

        nodes = Section("Nodes", [Grid(self.frame, most=len(self.statuses))])
        return Page(f"Flow {self.graph.file.name}", self.graph.about, [nodes, *map(section, self.records)])

    def to_json(self) -> dict[str, Any]:
        scored = [name for name in self.records if "scores" in self.graph.jobs[name].node.gives]
        states = {"ran": self.ran, "unchanged": self.unchanged, "to_run": self.to_run}
        results = {"outputs": self.outputs, "scores": {name: self[name] for name in scored}}
        return {"folder": self._folder, **states, "nodes": self.frame, **results}

    def _repr_html_(self) -> str:
        return self.picture + super()._repr_html_()

    @property
    def _folder(self) -> Path:
        folder = self.graph.folder
        return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder

    def _in_state(self, state: str) -> list[str]:
        return [name for name in self.graph.jobs if name in self.statuses and self.statuses[name].state == state]


def opened(path: Path, kind: str) -> Any:
    """A result from its file."""
    match kind:
        case "table":
            return pl.read_parquet(path, glob=False)
        case "report":
            return page_from(read_json(path))
        case "scores":
            return read_json(path)
        case "plan":
            return read_yaml(path)
    return assay.load(path)
