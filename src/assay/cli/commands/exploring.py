"""explore."""

from typing import Annotated, Any

from typer import Argument, Option

import assay
from assay.cli.app import command


@command
def explore(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="The table to open; by default, the one that was open last.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Listen on this port; 0 is any free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    **read: Any,
) -> Any:
    """Open the whole workbench in a browser. It serves this machine alone, and only files under this folder."""
    assay.explore(file, port=port, no_browser=no_browser, **read)
