"""Checks a flow before anything runs, and puts its nodes in order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from assay.core.errors import AssayError, did_you_mean
from assay.core.wording import count
from assay.flow.document import check_name, entries_of, job_of, links_of
from assay.flow.lineage import Lineage
from assay.flow.node import Job, Kind, Ref
from assay.flow.nodes.output import Output
from assay.flow.nodes.preparing import Split
from assay.flow.nodes.sources import Load
from assay.flow.outputs import check_places
from assay.flow.places import Places


@dataclass
class Graph:
    """A checked flow. `jobs` holds the nodes that can run, each after its inputs; `problems` says why others cannot."""

    entries: dict[str, Any]
    places: Places
    file: Path
    about: str = ""
    order: list[str] = field(default_factory=list)
    jobs: dict[str, Job] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, document: Any, file: Path, seed: int | None = None) -> "Graph":
        """`file` is where the document is, or would be saved."""
        file = file.parent.resolve() / file.name
        graph = cls(entries_of(document), Places(file.parent), file, str(document.get("about") or ""))
        written: dict[str, Job] = {}
        for place, (name, entry) in enumerate(graph.entries.items()):
            with graph.blaming(name):
                check_name(name, list(graph.entries)[:place])
                written[name] = job_of(name, entry, document.get("seed", 0) if seed is None else seed)
                written[name].node.prepared(written[name], graph.places)
        lineage = Lineage(graph.jobs, graph.places)
        graph.order = graph._order()
        for name in filter(written.__contains__, graph.order):
            with graph.blaming(name):
                graph._link(job := written[name], written)
                if name not in graph.problems and all(ref.node in graph.jobs for ref in job.needed):
                    lineage.trace(job)
                    graph.jobs[name] = job
        for job in written.values():
            with graph.blaming(job.name):
                check_places(job, written, graph.places, file, graph.folder)
        for name, job in list(graph.jobs.items()):
            if name in graph.problems or any(ref.node not in graph.jobs for ref in job.needed):
                del graph.jobs[name]
        return graph

    @property
    def folder(self) -> Path:
        """Where results are kept. Its ending hides it from sources that are folders or globs."""
        return self.file.with_name(f"{self.file.stem}.flow.assay")

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except AssayError as error:
            self.problems.setdefault(name, self.places.shortened(error))

    def refuse_problems(self) -> None:
        lines = [f'node "{name}": {self.problems[name]}' for name in self.entries if name in self.problems]
        if len(lines) > 1:
            lines.insert(0, f"{count(len(lines), 'node')} cannot run, so none was run.")
        if lines or not self.entries:
            raise AssayError("\n  ".join(lines) or "this flow has no nodes. Start with a source.")

    def inputs(self, name: str) -> list[tuple[str, Ref]]:
        """The links into a node that lead somewhere, even if its entry is faulty."""
        links = ((key, ref) for key in ("from", "using") for ref in links_of(self.entries[name], key))
        return [(key, ref) for key, ref in links if ref.node in self.entries]

    def upstream(self, names: list[str]) -> list[Job]:
        """These nodes and all that they need, in order."""
        for name in names:
            if name not in self.jobs:
                raise AssayError(f'there is no node "{name}".{did_you_mean(name, self.jobs)}')
        wanted = set(names)
        for job in reversed(self.jobs.values()):
            if job.name in wanted:
                wanted.update(ref.node for ref in job.needed)
        return [job for job in self.jobs.values() if job.name in wanted]

    def _order(self) -> list[str]:
        """As written, except that a node follows its inputs. Each circle is reported and cut."""
        before = {name: [ref.node for _, ref in self.inputs(name)] for name in self.entries}
        while True:
            try:
                (sorter := TopologicalSorter(before)).prepare()
                break
            except CycleError as error:
                circle = error.args[1]
                self.problems.setdefault(circle[0], f"it depends on itself: {' → '.join(circle)}. Remove one link.")
                before[circle[0]] = []
        place, ready, order = {name: n for n, name in enumerate(self.entries)}, list[str](), list[str]()
        while sorter.is_active():
            ready += sorter.get_ready()
            ready.remove(first := min(ready, key=place.__getitem__))
            sorter.done(first)
            order.append(first)
        return order

    def _link(self, job: Job, written: Mapping[str, Job]) -> None:
        for key, kind in job.node.takes.items():
            refs = job.links[key]
            if job.node.many and (len(refs) < 2 or len(set(refs)) < len(refs)):
                raise AssayError(f"`{key}` lists two or more different tables, like `{key}: [crm, billing]`.")
            if not job.node.many and len(refs) != 1:
                merge = " An integrate node merges several." * (len(refs) > 1 and kind == "table")
                raise AssayError(f"`{key}` names the one node that gives its {kind or 'input'}.{merge}")
            job.needs[key] = [self._resolved(job, key, kind, ref, written) for ref in refs]

    def _resolved(self, job: Job, key: str, kind: Kind | None, ref: Ref, written: Mapping[str, Job]) -> Ref:
        if ref.node not in self.entries:
            hint = did_you_mean(ref.node, set(self.entries) - {job.name})
            is_file = ref.port and not hint and " A file comes in through a source or a load node."
            raise AssayError(f'`{key}` names "{ref}", and there is no node "{ref.node}".{is_file or hint}')
        if ref.node not in written or ref.node in self.problems:
            return ref
        source = written[ref.node].node
        names = {port: f'"{ref.node}.{port}"' for port, given in source.gives.items() if kind in (given, None)}
        if not source.gives:
            raise AssayError(f'"{ref.node}" is an output, and gives nothing. Take from the node that it writes.')
        if isinstance(source, Split) and not ref.port and names:
            raise AssayError(f"`{key}` must say which side: {' or '.join(names.values())}.")
        port = ref.port or (next(iter(names)) if key == "using" and names else job.node.port_for(type(source)))
        if isinstance(source, Load) and isinstance(job.node, Output):
            raise AssayError(f'"{ref.node}" is a file already.')
        if port not in source.gives:
            hint = did_you_mean(port, source.gives) or f" It gives {', '.join(source.gives)}."
            raise AssayError(f'"{ref.node}" has no result "{port}".{hint}')
        if port not in names:
            hint = f" Did you mean {next(iter(names.values()))}?" if names else ""
            raise AssayError(f'`{key}` takes a {kind}, and "{ref}" gives its {source.gives[port]}.{hint}')
        if isinstance(source, Load):
            source.check_holds(port, self.places)
        if isinstance(job.node, Output):
            job.node.check_takes(source.gives[port], self.places)
        return Ref(ref.node, port)
