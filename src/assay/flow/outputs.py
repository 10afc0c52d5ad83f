"""Refuses, before anything runs, an output that would replace an input, another output or the flow's own folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from assay.core.errors import AssayError
from assay.flow.node import Job
from assay.flow.nodes.output import Output
from assay.flow.nodes.sources import Source
from assay.flow.places import Places
from assay.io import ReadOptions
from assay.io.database.address import Address
from assay.io.destination import Destination
from assay.io.sources import check_output


def check_places(job: Job, jobs: Mapping[str, Job], places: Places, file: Path, folder: Path) -> None:
    if inside := [path for path in job.reads.files if _within(path, folder)]:
        raise AssayError(f"{inside[0]} is in the folder of this flow's results, which runs replace. Copy it elsewhere.")
    if not isinstance(job.node, Output):
        return
    place = job.node.place(places)
    if isinstance(place, Path):
        _check_file(place, job.node.ending == ".assay", folder)
        check_output(place, [file])
    for other in jobs.values():
        if isinstance(place, Path):
            check_output(place, [*other.reads.places, *other.reads.files])
        else:
            _check_table(place, other)
    for other in list(jobs.values())[: list(jobs).index(job.name)]:
        if isinstance(other.node, Output) and _clash(place, _place_of(other.node, places)):
            raise AssayError(f'"{other.name}" writes {job.node.caption()} too. Choose another name for one.')


def _place_of(output: Output, places: Places) -> Destination | None:
    try:
        return output.place(places)
    except AssayError:  # That node has been told.
        return None


def _check_file(path: Path, is_folder: bool, results: Path) -> None:
    if _within(path, results):
        raise AssayError(f"{path} is in the folder of this flow's results, which runs replace. Write it elsewhere.")
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110
    if nearest.is_dir() != (is_folder or nearest != path):
        raise AssayError(f"{nearest} is a {'folder' if nearest.is_dir() else 'file'}. Choose another name.")


def _check_table(place: Address, reader: Job) -> None:
    from assay.io.database.writing import check_table

    options = ReadOptions(table=reader.node.table, query=reader.node.query) if isinstance(reader.node, Source) else None
    for source in reader.reads.places:
        check_table(place, source, options or ReadOptions())


def _within(path: Path, folder: Path) -> bool:
    """Whatever the case of the names, which some file systems ignore."""
    return Path(os.path.realpath(path).casefold()).is_relative_to(os.path.realpath(folder).casefold())


def _clash(one: Destination, other: Destination | None) -> bool:
    if isinstance(one, Address) and isinstance(other, Address):
        same = _clash(one.file, other.file) if one.file else one.name == other.name
        return same and str(one.table).casefold() == str(other.table).casefold()
    return isinstance(one, Path) and isinstance(other, Path) and (_within(one, other) or _within(other, one))
