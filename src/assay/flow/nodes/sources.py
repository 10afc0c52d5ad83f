"""Nodes that bring something into a flow."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

import assay
from assay.core.errors import AssayError
from assay.core.wording import count, listing
from assay.flow.node import Job, Kind, Node
from assay.flow.places import Places, Reads
from assay.flow.work import Work
from assay.io.database.address import shown
from assay.recipe.fitted import Fitted
from assay.recipe.storage import ARRAYS, FITTED
from assay.report.blocks import Text


class Source(Node):
    """A table from a file, a folder or glob of like files, or a database."""

    file: str = Field(description="A file, folder, glob or database URL.")
    delimiter: str | None = Field(None, description="What separates the fields: a character, tab or space.")
    encoding: str | None = Field(None, description="Such as utf-8, cp1252 or shift_jis.")
    header_row: int | None = Field(None, description="The line that holds the names, from 1.")
    no_header: bool = Field(False, description="The file has no names.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="How to read 03/04/05.")
    sheet: str | None = Field(None, description="A workbook's sheet, by name or by number from 1.")
    table: str | None = Field(None, description="A database's table.")
    query: str | None = Field(None, description="A query on a database.")

    family = "Input"
    takes: ClassVar[dict[str, Kind | None]] = {}
    gives: ClassVar[dict[str, Kind]] = {"table": "table"}

    def prepared(self, job: Job, places: Places) -> None:
        job.reads = Reads.table(places.place(self.file), places)

    def run(self, work: Work) -> None:
        """Files are left for each node to read, as its command would. A database is copied, to see if it changed."""
        reads = work.job.reads
        if reads.unknown:
            assay.convert(reads.places[0], work.path("table"), **self.given("file"))
            work.describe("table", None, work.conventions_in(self.given()))
            work.show_table("table")
        else:
            size = f"{sum(file.stat().st_size for file in reads.files):,} bytes"
            names = listing(map(work.places.shown, reads.files), 5, quote=False)
            work.show([Text(f"{names} ({count(len(reads.files), 'file')}, {size})")])

    def caption(self) -> str:
        return shown(self.file).rstrip("/").rpartition("/")[2]


class Load(Node):
    """A fitted recipe or a rule model that was saved earlier."""

    file: str = Field(description="A run folder (NAME.assay), or a rule model's JSON file.")

    family = "Input"
    takes: ClassVar[dict[str, Kind | None]] = {}
    gives: ClassVar[dict[str, Kind]] = {"recipe": "recipe", "model": "model"}

    def prepared(self, job: Job, places: Places) -> None:
        path = places.path(self.file)
        folder = path if path.is_dir() else path.parent if path.name == FITTED else None
        for file in [folder / FITTED, *sorted((folder / ARRAYS).glob("*"))] if folder else [path]:
            job.reads += Reads.file(file)
        fitted = fitted_of(self.loaded(places))
        again = [f.step for f in fitted.steps if getattr(f.step, "refresh", False) or hasattr(f.step, "folder")]
        job.reads += Reads((path,)) + Reads.steps(again, places)

    def loaded(self, places: Places) -> Any:
        """With the files that its steps read again found from the flow's folder."""
        found = assay.load(places.path(self.file))
        fitted = fitted_of(found)
        steps = [
            f if getattr(f.step, "refresh", 1) is False else replace(f, step=places.rebased(f.step))
            for f in fitted.steps
        ]
        fitted = replace(fitted, steps=steps)
        return fitted if isinstance(found, Fitted) else replace(found, fitted=fitted)

    def check_holds(self, port: str, places: Places) -> None:
        if (held := "recipe" if isinstance(self.loaded(places), Fitted) else "model") != port:
            raise AssayError(f"{self.file} holds a {held}, and this takes a {port}.")

    def run(self, work: Work) -> None:
        found = self.loaded(work.places)
        found.save(work.path("recipe" if isinstance(found, Fitted) else "model"))
        work.show([Text(repr(found))] if isinstance(found, Fitted) else found.brief())

    def caption(self) -> str:
        return Path(self.file).name


def fitted_of(loaded: Any) -> Fitted:
    fitted: Fitted = loaded if isinstance(loaded, Fitted) else loaded.fitted
    return fitted
