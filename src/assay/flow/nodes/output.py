"""The node that writes a result where the user wants it."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from pydantic import Field

import assay
from assay.api.inputs import warn_of_malformed
from assay.core.errors import AssayError
from assay.flow.node import Job, Kind, Node
from assay.flow.pages import page_from
from assay.flow.places import Places
from assay.flow.work import Work
from assay.io import ReadOptions, check_writable, write_batches
from assay.io.atomic import replacing
from assay.io.database.address import Address, shown
from assay.io.destination import Destination, destination
from assay.io.documents import read_json
from assay.recipe.sources import open_source
from assay.recipe.storage import RECIPE, check_replaceable

_ENDINGS: dict[Kind, tuple[str, ...]] = {
    "recipe": (".yaml", ".yml", ".assay"),
    "plan": (".yaml", ".yml"),
    "model": (".json", ".sql"),
    "scores": (".json",),
    "report": (".html", ".htm"),
}


class Output(Node):
    """Writes a result. The ending of the file's name says which of a node's results, and in what format."""

    file: str = Field(description="Such as clean.csv, report.html, recipe.yaml or model.json; or a database URL.")

    family = "Output"
    takes: ClassVar[dict[str, Kind | None]] = {"from": None}
    gives: ClassVar[dict[str, Kind]] = {}

    @property
    def ending(self) -> str:
        return Path(self.file).suffix.lower()

    @property
    def editable(self) -> bool:
        """Whether it is a document that people go on to edit."""
        return self.ending in _ENDINGS["plan"]

    def place(self, places: Places) -> Destination:
        return destination(places.place(self.file), ReadOptions())

    def prepared(self, job: Job, places: Places) -> None:
        if isinstance(place := self.place(places), Address) and not place.replace:
            raise AssayError(
                "a flow writes its table anew whenever it changes. To allow that, end the URL in &replace=true."
            )

    def port_for(self, source: type[Node]) -> str:
        fitting = [port for port, kind in source.gives.items() if self.ending in _ENDINGS.get(kind, ())]
        return next(iter([*fitting, *(port for port, kind in source.gives.items() if kind == "table"), *source.gives]))

    def check_takes(self, kind: Kind, places: Places) -> None:
        place = self.place(places)
        if kind != "table" and (isinstance(place, Address) or self.ending not in _ENDINGS[kind]):
            raise AssayError(f"{shown(self.file)}: the name for its {kind} ends in {' or '.join(_ENDINGS[kind])}.")
        if kind == "table" and isinstance(place, Path):
            check_writable(place)

    def write(self, work: Work, together: ExitStack) -> None:
        """A file takes its place when `together` closes. A database's table is written at once."""
        place, kind = self.place(work.places), work.jobs[work.input.node].node.gives[work.input.port]
        if isinstance(place, Address):
            data, read = work.data()
            assay.convert(data, work.places.place(self.file), **read)
            return
        if self.ending == ".assay":
            check_replaceable(place)
        temporary, stored = together.enter_context(replacing(place)), work.stored(work.input)
        if kind == "table":
            _write_table(work, temporary)
        elif kind == "report":
            from assay.report.html import write_page

            write_page(page_from(read_json(stored)), temporary)
        elif self.ending == ".sql":
            temporary.write_text(assay.load(stored).to_sql() + "\n", "utf-8")
        elif self.ending == ".assay":
            shutil.copytree(stored, temporary)
        else:
            shutil.copyfile(stored / RECIPE if kind == "recipe" else stored, temporary)

    def caption(self) -> str:
        return shown(self.file).rpartition("/")[2]


def _write_table(work: Work, path: Path) -> None:
    data, read = work.data()
    loaded, table = open_source(data, ReadOptions(**read), audit=False)
    warn_of_malformed(loaded.reading.source, loaded.malformed)
    write_batches(table.batches(), path, table.schema)
