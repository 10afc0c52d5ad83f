"""cube."""

from typing import Annotated, Any

from typer import Option

import assay
from assay.cli.app import command
from assay.cli.options import Engine, File, Master, MemoryLimit, Output


@command
def cube(
    file: File,
    output: Output = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="DIM[:LEVEL]", help="A column, perhaps at a level: day:quarter, city:country. Repeat for more."),
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(metavar="EXPR", help="An SQL aggregate, such as 'sum(sales) AS total'. Without one, rows are counted."),
    ] = None,
    where: Annotated[list[str] | None, Option(metavar="EXPR", help="Only rows that meet this SQL condition.")] = None,
    totals: Annotated[bool, Option("--totals", help="Add subtotals and a grand total.")] = False,
    all_totals: Annotated[bool, Option("--all-totals", help="Add a total for every combination.")] = False,
    pivot: Annotated[str | None, Option(metavar="DIM", help="Put this dimension's members across the top.")] = None,
    hierarchy: Annotated[
        list[str] | None, Option(metavar="NAME=COL,COL...", help="Declare levels, coarsest first, for --by NAME:COL.")
    ] = None,
    memory_limit: MemoryLimit = None,
    engine: Engine = None,
    master: Master = None,
    **read: Any,
) -> Any:
    """Sum up a table by dimensions, with calendar levels, hierarchies, totals and a pivot."""
    return assay.cube(
        file,
        output,
        totals=totals,
        all_totals=all_totals,
        memory_limit=memory_limit,
        engine=engine,
        master=master,
        by=by or (),
        measure=measure or (),
        where=where,
        pivot=pivot,
        hierarchy=hierarchy or (),
        **read,
    )
