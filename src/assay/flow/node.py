"""The base of every node, and the references that join nodes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from assay.flow.places import Places, Reads
from assay.recipe.recipe import Recipe

if TYPE_CHECKING:
    from assay.flow.work import Work

Kind = Literal["table", "recipe", "plan", "model", "scores", "report"]
Texts = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])]
"""A list, for which one value may stand."""
Seed = Annotated[int | None, Field(ge=0, description="Fixes all chance; the flow's seed unless given.")]
MemoryLimit = Annotated[str | None, Field(description="Stream the table if it needs more than this, such as 2GB.")]


class Ref(NamedTuple):
    """One result of one node."""

    node: str
    port: str

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class Node(BaseModel):
    """The options of one operation. Only those that were given are passed on, so its function's defaults hold."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    family: ClassVar[str]
    takes: ClassVar[dict[str, Kind | None]] = {"from": "table"}
    """Its inputs by key. None stands for any kind."""
    many: ClassVar[bool] = False
    """`from` is a list of two or more."""
    gives: ClassVar[dict[str, Kind]] = {"table": "table", "report": "report"}
    """Its results by name. The node's bare name stands for the first."""

    @classmethod
    def named(cls) -> str:
        return cls.__name__.lower()

    def prepared(self, job: Job, places: Places) -> None:
        """Note in the job what this node reads from outside the flow, and refuse what cannot work."""

    def port_for(self, source: type[Node]) -> str:
        """The result of another node that its bare name stands for."""
        return next(iter(source.gives))

    def run(self, work: Work) -> None:
        """Call the function, and put each of `gives` with `work`."""
        raise NotImplementedError

    def given(self, *but: str) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude={*but, "seed"})

    def caption(self) -> str:
        """The few words that say most about it."""
        return ""


@dataclass
class Job:
    """A node in its flow."""

    name: str
    node: Node
    links: dict[str, list[Ref]]
    """Its inputs as they were written."""
    seed: int = 0
    note: str = ""
    needs: dict[str, list[Ref]] = field(default_factory=dict)
    """The inputs that it really takes: a node that refits a recipe takes the rows from before it."""
    reads: Reads = field(default_factory=Reads)
    recipes: list[Recipe | Ref] = field(default_factory=list)
    """What it fits, in order. With none, the advisor proposes."""
    target: str | None = None
    remarks: list[str] = field(default_factory=list)

    @property
    def needed(self) -> list[Ref]:
        links = [ref for refs in self.needs.values() for ref in refs]
        return links + [recipe for recipe in self.recipes if isinstance(recipe, Ref)]
