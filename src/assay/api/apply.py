"""`apply`: replay on a new file."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from assay.api.outcome import Outcome
from assay.api.outputs import Output
from assay.api.resources import resources_for
from assay.api.run_folder import check_destination, write_run
from assay.io import Data, ReadKeywords, ReadOptions
from assay.recipe import storage
from assay.recipe.fitted import Fitted
from assay.recipe.sources import Engine, open_source


def apply(
    run: Fitted | str | PathLike[str],
    data: Data,
    output: Output = None,
    *,
    drop_rejects: bool = False,
    strict: bool = False,
    no_report: bool = False,
    memory_limit: int | str | None = None,
    engine: Engine | None = None,
    master: str | None = None,
    **read: Unpack[ReadKeywords],
) -> Outcome:
    """Replay a fitted recipe, and with `output` write the table and its own run folder."""
    fitted = run if isinstance(run, Fitted) else storage.load(Path(run))
    options, resources = ReadOptions(**read), resources_for(data, output, memory_limit, engine, master)
    if output is not None:
        check_destination(output, [data, run], options)
    source = open_source(data, options, fitted.expected, fitted.seed, resources, steps=fitted.replayed)
    outcome = Outcome(fitted, fitted.run(source, drop_rejects=drop_rejects), replayed=True)
    if output is not None:
        write_run(outcome, output, report=not no_report)
    if strict:
        outcome.check_strictly()
    return outcome
