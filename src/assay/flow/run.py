"""`run`: a whole analysis from one file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from assay.api.outputs import Output
from assay.core.errors import AssayError, UsageError, located
from assay.flow.graph import Graph
from assay.flow.result import FlowRun
from assay.flow.runner import Runner
from assay.io.atomic import reading_whole, replace_text
from assay.io.documents import read_yaml
from assay.io.sources import check_output


def run(
    flow: str | PathLike[str] | Mapping[str, Any],
    *,
    only: str | Sequence[str] = (),
    check: bool = False,
    force: bool = False,
    picture: Output = None,
    seed: int | None = None,
) -> FlowRun:
    """Check a flow, and run the nodes whose options, files or inputs have changed.

    Paths start at the flow's file. A flow that is given as a dict stands for `flow.yaml` in the working folder.
    """
    file = Path("flow.yaml" if isinstance(flow, Mapping) else flow)
    document = flow if isinstance(flow, Mapping) else read_yaml(file)
    if picture is not None and Path(picture).suffix.lower() != ".svg":
        raise UsageError(f"the picture is SVG, so its name ends in .svg, unlike {picture}.")
    with located("the flow" if isinstance(flow, Mapping) else str(file)):
        graph = Graph.of(document, file, seed)
        graph.refuse_problems()
        if picture is not None:
            check_output(Path(picture), [file, *(path for job in graph.jobs.values() for path in job.reads.files)])
        result = run_graph(graph, [only] if isinstance(only, str) else list(only), check=check, force=force)
    if picture is not None:
        replace_text(Path(picture), result.picture)
    return result


def run_graph(graph: Graph, only: Sequence[str] = (), *, check: bool = False, force: bool = False) -> FlowRun:
    """Run the sound nodes of a graph, or only some with what they need. Runs of one flow take turns."""
    runner, jobs = Runner(graph, force=force), graph.upstream(list(only or graph.jobs))
    result = FlowRun(graph, runner.statuses, runner.store.records, check)
    if graph.folder.is_file():
        raise AssayError(f"{graph.folder} is a file, and this flow keeps its results in a folder of that name.")
    if check:
        runner.foresee(jobs)
        return result
    with reading_whole(graph.folder):
        runner.run(jobs)
        replace_text(graph.folder / "flow.svg", result.picture)
        result.save_report(graph.folder / "report.html")
    return result
