"""Prepare: the attributes, the rows, and the recipe beside them."""

from assay.explorer.desk import Desk
from assay.explorer.parts.grid import DataGrid


def build(desk: Desk) -> None:
    DataGrid(desk.bench.table.frame, filtering=True).classes("fill")
