"""What a step in another package needs, in one place."""

from assay.core.effects import Batch, Output, Reject, Repair, Reshape, Transform, Watch
from assay.core.selectors import ANYTHING, DATES, LABELS, MEASURES, NUMBERS, STRINGS, Name, Names
from assay.core.step import Step
from assay.core.stored import Array, Frame, Value
from assay.core.table import Table

__all__ = [
    "ANYTHING",
    "DATES",
    "LABELS",
    "MEASURES",
    "NUMBERS",
    "STRINGS",
    "Array",
    "Batch",
    "Frame",
    "Name",
    "Names",
    "Output",
    "Reject",
    "Repair",
    "Reshape",
    "Step",
    "Table",
    "Transform",
    "Value",
    "Watch",
]
