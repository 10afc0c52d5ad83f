"""integrate."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

import assay
from assay.cli.app import command
from assay.cli.options import Output, Seed


@command
def integrate(
    files: Annotated[
        list[str], Argument(metavar="FILE FILE...", help="The sources. The first sets the grain, and has priority.")
    ],
    output: Output = None,
    key: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Match rows on this column, or on COL=OTHER. Repeat for a key of several parts."),
    ] = None,
    plan: Annotated[str | None, Option(metavar="P.yaml", help="Use this plan instead of proposing one.")] = None,
    policy: Annotated[
        Literal["priority", "vote", "newest", "mean"] | None,
        Option(help="What settles a conflict. By default priority: the earliest source that has a value."),
    ] = None,
    no_report: Annotated[bool, Option("--no-report", help="Do not write report.html.")] = False,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Match the columns and the entities of several sources, and merge them into one table."""
    return assay.integrate(files, output, key=key, plan=plan, policy=policy, no_report=no_report, seed=seed, **read)
