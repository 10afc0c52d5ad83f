"""What a user can choose about rule learning."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from assay.core.errors import AssayError, UsageError
from assay.core.names import plain
from assay.core.schema import Column, Schema
from assay.core.stored import Value
from assay.core.wording import listing, show

Method = Literal["ripper", "irep", "covering", "oner"]
Multiclass = Literal["ordered", "pairwise"]
MOST_CONDITIONS = 400
"""SQLite refuses expressions that are much deeper."""


@dataclass(frozen=True)
class RuleOptions:
    method: Method = "ripper"
    multiclass: Multiclass = "ordered"
    max_conditions: int | None = None
    max_rules: int | None = None
    """In each list, not counting its last rule, `otherwise`."""
    min_coverage: int | None = None
    """The fewest training rows that a rule must decide: by default 2, or 1 for `covering` and `oner`."""
    costs: tuple[tuple[Value, Value, float], ...] = ()
    """A true class, a predicted class, and the cost. Any other error costs 1, and a right answer 0."""

    def __post_init__(self) -> None:
        for name, choices in (("method", get_args(Method)), ("multiclass", get_args(Multiclass))):
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} is one of {listing(choices, 4)}, not {show(getattr(self, name))}.")
        for name in ("max_conditions", "max_rules", "min_coverage"):
            if (limit := getattr(self, name)) is not None and not (isinstance(limit, Integral) and int(limit) >= 1):
                raise UsageError(f"{name} is a whole number from 1, not {show(limit)}.")

    @property
    def most_conditions(self) -> int:
        return int(min(self.max_conditions or MOST_CONDITIONS, MOST_CONDITIONS))

    @property
    def fewest_rows(self) -> int:
        return int(self.min_coverage or (2 if self.method in ("ripper", "irep") else 1))


def classes_target(schema: Schema) -> Column:
    """The target, which rules can predict only if it holds classes."""
    target = schema.required_target()
    if not target.is_label:
        raise AssayError(
            f'rules predict classes, and the target "{plain(target.name)}" holds {target.kind} values. Use a recipe '
            "that cuts it into bins or declares it nominal with set_kind, or describe it with `assay subgroups`."
        )
    return target
