"""The base of results that are more than a table."""

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any

from assay.io.atomic import replacing
from assay.report.blocks import Block, Page


class Result(ABC):
    """Something to print, show in a notebook, write as a page, or give as JSON."""

    @abstractmethod
    def brief(self) -> list[Block]:
        """One screen, for the terminal and for notebooks."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """What `--json` prints. Frames in it become lists of records."""

    def page(self) -> Page:
        """The full report."""
        return Page(type(self).__name__, "", self.brief())

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write the full report as one offline HTML file."""
        write_report(self.page(), path)

    def __repr__(self) -> str:
        from assay.report.terminal import as_text

        return as_text(self.brief())

    def _repr_html_(self) -> str:
        from assay.report.html import fragment

        return fragment(self.brief())


def write_report(page: Page, path: str | PathLike[str]) -> None:
    from assay.report.html import write_page

    with replacing(Path(path)) as temporary:
        write_page(page, temporary)
