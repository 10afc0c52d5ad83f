"""The plan of a merge, as users edit and replay it."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from assay.algorithms.conflicts import Policy
from assay.core.errors import AssayError, located
from assay.io.atomic import replace_text
from assay.io.documents import check_format, read_yaml, yaml_text

FORMAT = 1
PLAN = "plan.yaml"
Grain = Literal["same", "finer", "coarser"]
Summary = Literal["sum", "mean", "min", "max", "mode", "distinct", "list"]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_assignment=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class ColumnPlan(_Entry):
    """Where one column of a source goes. A column with no enabled entry is kept apart, under its own name."""

    column: str = Field(description="Its name in the source.")
    into: str | None = Field(None, description="The column of the result that it feeds.")
    unit: str | None = Field(None, description="The unit of its bare numbers; by default, the one in its name.")
    factor: float | None = Field(None, description="Multiplies its numbers, in place of a conversion by units.")
    offset: float = Field(0, description="Is added after `factor`.")
    codes: dict[str, str] = Field({}, description="Its codes, and what the result calls them.")
    prefix: str | None = Field(None, description="Read values as this prefix and a number; spell them as `into` does.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="How to read dates such as 03/04/2021.")
    summaries: list[Summary] = Field([], description="In a finer source: what to make of an entity's values.")
    enabled: bool = Field(True, description="False for a suggestion.")
    reason: str = ""


class PairPlan(_Entry):
    """A decision on two records, which are named by their values so that it holds for later files."""

    this: str = Field(description="The record of this source.")
    that: str = Field(description="The record of the sources before it.")
    same: bool = Field(True, description="False keeps the two apart.")
    enabled: bool = Field(True, description="False for a suggestion.")
    reason: str = ""


class AgePlan(_Entry):
    """Two columns of the result that say the same, one as an age and one as a date of birth."""

    age: str
    born: str
    as_of: date = Field(description="The day on which the ages were true.")
    reason: str = ""


class SourcePlan(_Entry):
    """How one source joins those before it."""

    name: str
    grain: Grain = Field("same", description="A finer source is summarized by entity, and a coarser one is looked up.")
    key: list[str] = Field([], description="Columns of the result whose equal values mean the same entity.")
    similar: list[str] = Field([], description="Columns of the result that are compared where no key decides.")
    certainty: float = Field(0.95, gt=0.5, le=1, description="The least probability of a match by similarity.")
    dated_by: str | None = Field(None, description="Its column that dates each row, for the policy `newest`.")
    reason: str = ""
    joined: dict[str, list[str]] = Field({}, description="New columns, each made of others with spaces between.")
    months: dict[str, str] = Field({}, description="New columns, each the month of a column of dates.")
    columns: list[ColumnPlan] = []
    pairs: list[PairPlan] = []

    @property
    def key_decides(self) -> bool:
        """Whether rows with different keys are different entities. A key that is also compared may be mistyped."""
        return bool(self.key) and not set(self.key) <= set(self.similar)


class DropPlan(_Entry):
    """A column of the result to leave out."""

    column: str
    same_as: str | None = Field(None, description="Leave it out only while this column says all that it says.")
    enabled: bool = True
    reason: str = ""


class Plan(_Entry):
    """Everything that a merge decides. The first source sets the grain, and earlier sources have priority."""

    format: Literal[1] = 1
    policy: Policy = Field("priority", description="What settles a conflict.")
    policies: dict[str, Policy] = Field({}, description="Other policies, by column of the result.")
    priority: list[str] = Field([], description="Sources from most to least trusted; by default, their order.")
    sources: list[SourcePlan] = Field(min_length=2)
    ages: list[AgePlan] = []
    drop: list[DropPlan] = []

    @classmethod
    def of(cls, plan: Plan | Mapping[str, Any] | str | PathLike[str]) -> Plan:
        """A plan of its own from whatever stands for one: a plan, its document, its file or the folder of a merge."""
        if not isinstance(plan, str | PathLike):
            return cls._from_spec(plan.spec() if isinstance(plan, Plan) else plan)
        path = plan_file(plan)
        document = read_yaml(path)
        with located(str(path)):
            return cls._from_spec(document)

    @classmethod
    def _from_spec(cls, document: Any) -> Plan:
        if not isinstance(document, Mapping):
            raise AssayError("this is not a plan. A plan has a list under `sources:`.")
        check_format(document, "plan", FORMAT)
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            place = ", ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in first["loc"])
            problem = "a plan has no such key" if first["type"] == "extra_forbidden" else first["msg"].lower()
            raise AssayError(f"{place}: {problem}.") from None

    def spec(self) -> dict[str, Any]:
        """The plan as a document of plain data."""
        return {"format": FORMAT, "policy": self.policy} | self.model_dump(mode="json", exclude_defaults=True)

    def to_yaml(self) -> str:
        return yaml_text(self.spec())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the plan as YAML."""
        replace_text(Path(path), self.to_yaml())


def plan_file(path: str | PathLike[str]) -> Path:
    """The file that a path stands for, which may be the folder of a merge."""
    return Path(path, PLAN) if Path(path).is_dir() else Path(path)
