"""run."""

from typing import Annotated, Any

from typer import Argument, Option

import assay
from assay.cli.app import command


@command
def run(
    flow: Annotated[str, Argument(metavar="FLOW.yaml", help="The graph of operations. Its paths start at this file.")],
    only: Annotated[list[str] | None, Option(metavar="NODE", help="Run just this node and what it needs.")] = None,
    check: Annotated[bool, Option("--check", help="Check the flow and say what would run, but run nothing.")] = False,
    force: Annotated[bool, Option("--force", help="Also run the nodes that are up to date.")] = False,
    picture: Annotated[str | None, Option(metavar="P.svg", help="Draw the graph here.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Fixes all chance; the flow's seed, or 0, unless given.")] = None,
) -> Any:
    """Run a saved graph of operations. Only what has changed runs again."""
    return assay.run(flow, only=only or (), check=check, force=force, picture=picture, seed=seed)
