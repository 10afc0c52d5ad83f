"""Where a job runs and keeps its scratch files, given its output."""

from pathlib import Path

from assay.api.folders import folder_of, in_the_way
from assay.api.outputs import Output, is_in_the_way, names_folder
from assay.core.errors import AssayError
from assay.io import Data, ReadOptions
from assay.io.destination import destination
from assay.recipe.sources import Engine, Resources


def scratch_for(output: Output) -> Path | None:
    """Scratch data goes on the output's disk, which has room for such a table; the system's folder may be in memory."""
    if output is None:
        return None
    near = folder_of(destination(output, ReadOptions(table="any")))
    return next(folder for folder in near.absolute().parents if folder.is_dir())


def resources_for(
    data: Data, output: Output, memory_limit: int | str | None, engine: Engine | None, master: str | None
) -> Resources:
    """Where a job runs. On Spark, an output whose name ends in a slash is a folder of parts."""
    resources = Resources(memory_limit, scratch_for(output), engine, master, names_folder(output))
    if output is not None and resources.on_spark(data):
        if "://" in str(output) or not isinstance(place := destination(output, ReadOptions(table="any")), Path):
            raise AssayError(
                "Spark's workers write to plain paths only. In Python, leave out the output, and use the `write` of "
                "the DataFrame that you get."
            )
        if is_in_the_way(place, output) or (resources.in_folder and place.is_file()):
            raise in_the_way(place)
    return resources
