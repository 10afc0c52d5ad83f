"""Follows which rows each table holds and what has been learned from them, so that no score rests on a leak.

A node that learns a model takes over the recipes just before it, and fits them itself: `evaluate` inside every split,
and `rules` as part of its model. Whatever else has learned from rows that are about to be tested is refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from assay.core.errors import AssayError
from assay.core.step import Step
from assay.core.wording import listing
from assay.flow.node import Job, Ref
from assay.flow.nodes.exploring import Project
from assay.flow.nodes.modelling import Evaluate, Learner, Metrics, Predict, Rules
from assay.flow.nodes.preparing import Apply, Integrate, Prepare, Split
from assay.flow.nodes.sources import Load, Source, fitted_of
from assay.flow.places import Places, Reads
from assay.recipe.recipe import Recipe

_CHOOSING = {"filter", "dedupe"}
_SHAPING = {*_CHOOSING, "aggregate"}
_FIXED = {"derive", "join", "keep", "remove", "rename", "recode", "set_cell", "check", "check_reference"}
_FIXED |= {*_SHAPING, "impute_constant", "encode_date", "discretize_cuts"}
"""With the parse steps, those that give a row nothing that was learned from other rows."""
_RULE_MODELS = ("oner", "ripper", "irep", "covering", "majority")

Rows = frozenset[tuple[str, frozenset[Ref]]]
"""Each file or table that the rows are from, with the sides of splits that they took."""


@dataclass(frozen=True)
class Trace:
    """The past of a result."""

    rows: Rows = frozenset()
    learned: frozenset[tuple[str, Rows]] = frozenset()
    """The nodes whose learning it bears, with the rows that each learned from."""
    prepared: frozenset[str] = frozenset()
    """The recipes that have changed a table's values, or those of the table that a model takes."""
    holds: frozenset[str] = frozenset()
    """The recipes that a model holds."""
    summary: str | None = None
    """The node that made each of its rows from many."""
    again: Reads = field(default_factory=Reads)
    """What a fitted recipe reads at each replay."""


def _overlap(one: Rows, other: Rows) -> bool:
    def apart(sides: frozenset[Ref], others: frozenset[Ref]) -> bool:
        return any(a.node == b.node and a.port != b.port for a in sides for b in others)

    return any(source == same and not apart(sides, others) for source, sides in one for same, others in other)


def _steps(job: Job) -> list[Step] | None:
    """The steps of a prepare node, unless the advisor proposes them."""
    given = job.recipes[0] if job.recipes else None
    return [step for step in given.steps if step.enabled] if isinstance(given, Recipe) else None


def _learns(job: Job) -> bool:
    return (steps := _steps(job)) is None or any(s.step not in _FIXED and s.family != "parse" for s in steps)


def _uses(job: Job, names: set[str]) -> bool:
    return any(step.step in names for step in _steps(job) or ())


class Lineage:
    """Is given each job after its inputs, and settles what the job really needs."""

    def __init__(self, jobs: Mapping[str, Job], places: Places) -> None:
        self.jobs, self.places, self.traces = jobs, places, dict[str, Trace]()

    def of(self, ref: Ref) -> Trace:
        trace, node = self.traces[ref.node], self.jobs[ref.node].node
        if isinstance(node, Split):
            return replace(trace, rows=frozenset((source, sides | {ref}) for source, sides in trace.rows))
        return trace

    def trace(self, job: Job) -> None:
        node = job.node
        held = self._take_over_recipes(job) if isinstance(node, Learner) else frozenset[str]()
        if isinstance(node, Predict):
            self._match_model(job)
        tables = [self.of(ref) for ref in job.needs.get("from", ())]
        trace = tables[0] if tables else Trace()
        if isinstance(node, Evaluate | Metrics | Split):
            self._refuse_leak(job, trace)
        learned = trace.learned | {(job.name, trace.rows)}
        match node:
            case Source():
                trace = Trace(frozenset((source, frozenset()) for source in _sources(job, node)))
            case Load():
                trace = Trace(prepared=frozenset([job.name]), again=job.reads)
            case Integrate():
                trace = _merged(tables)
            case Prepare():
                only_chooses = not _learns(job) and all(step.step in _CHOOSING for step in _steps(job) or ())
                trace = replace(
                    trace, again=job.reads, summary=job.name if _uses(job, {"aggregate"}) else trace.summary
                )
                trace = trace if only_chooses else replace(trace, prepared=trace.prepared | {job.name})
                trace = replace(trace, learned=learned) if _learns(job) else trace
            case Rules():
                trace = replace(trace, learned=learned, holds=held, again=job.reads, summary=job.name)
            case Apply() | Predict():
                used = self.of(ref := job.needs["using"][0])
                job.reads += used.again
                applied = used.prepared & {ref.node} if isinstance(node, Apply) else frozenset[str]()
                trace = replace(trace, learned=trace.learned | used.learned, prepared=trace.prepared | applied)
                self._doubt_loaded(job, trace)
            case Project():
                trace = replace(trace, learned=learned)
            case _ if node.family in ("Mining", "Describing", "Modelling"):
                trace = replace(trace, summary=job.name)
        self.traces[job.name] = trace

    def _take_over_recipes(self, job: Job) -> frozenset[str]:
        """A recipe that only says which rows there are is left to run beforehand."""
        ref, before = job.needs["from"][0], list[Job]()
        while isinstance((maker := self.jobs[ref.node]).node, Prepare) and ref.port == "table":
            job.target = job.target or maker.target
            if _uses(maker, _SHAPING) and not _learns(maker):
                break
            before.insert(0, maker)
            job.reads += maker.reads
            ref = maker.needs["from"][0]
        job.needs["from"] = [ref]
        if job.target is None:
            raise AssayError("it needs a `target`: the column to predict.")
        proposing, evaluating = [maker for maker in before if not maker.recipes], isinstance(job.node, Evaluate)
        if proposing and len(before) + len(job.recipes) == 1:
            job.remarks += _remarks_on_advisor(job, proposing[0])
        elif proposing and evaluating:
            raise AssayError(
                f'the advisor of "{proposing[0].name}" is combined with another recipe, and the two cannot be refitted '
                "together inside each split. Put all the steps in one recipe file, and name it in one prepare node."
            )
        else:
            job.recipes[:0] = [maker.recipes[0] if maker.recipes else Ref(maker.name, "recipe") for maker in before]
            if before and evaluating:
                job.remarks.append(f"The recipe of {listing(m.name for m in before)} is refitted inside each split.")
        return frozenset(maker.name for maker in before)

    def _match_model(self, job: Job) -> None:
        """A model replays the recipes that it holds, so it must not get rows that have been through them."""
        ref, using = job.needs["from"][0], job.needs["using"][0]
        model = self.of(using)
        while ref.port == "table" and self._recipe_behind(maker := self.jobs[ref.node]) in model.holds:
            ref = maker.needs["from"][0]
        if ref != job.needs["from"][0]:
            job.needs["from"] = [ref]
            job.remarks.append(f'"{using.node}" holds its recipe, so it is given the rows from before that recipe.')
        prepared = self.of(ref).prepared
        if isinstance(self.jobs[using.node].node, Rules) and prepared != model.prepared:
            if extra := prepared - model.prepared:
                raise AssayError(
                    f'these rows went through {listing(sorted(extra))}, and "{using.node}" takes them without.'
                )
            lacking = listing(sorted(model.prepared - prepared))
            raise AssayError(
                f'"{using.node}" takes rows that went through {lacking}. Add an apply node before this one.'
            )

    @staticmethod
    def _recipe_behind(job: Job) -> str:
        return job.needs["using"][0].node if isinstance(job.node, Apply) else job.name

    def _refuse_leak(self, job: Job, trace: Trace) -> None:
        for name in sorted(name for name, rows in trace.learned if _overlap(rows, trace.rows)):
            if isinstance(job.node, Metrics):
                fix = "Split first, learn from the train side and predict the test side; or use an evaluate node."
            elif not isinstance(self.jobs[name].node, Prepare) or not _learns(self.jobs[name]):
                fix = f'Leave it out, or let "{name}" learn from other rows.'
            elif isinstance(job.node, Split):
                fix = "Split first, prepare the train side, and apply that recipe to the test side."
            else:
                fix = f'Move "{name}" to just before this node, which then refits it inside each split.'
            raise AssayError(
                f'"{name}" has learned from the rows that the test rows are drawn from, so the scores would leak. {fix}'
            )

    def _doubt_loaded(self, job: Job, trace: Trace) -> None:
        """All that a saved recipe knows of its training rows is the name of their file."""
        maker = self.jobs[job.needs["using"][0].node]
        if isinstance(maker.node, Load):
            fitted_on = fitted_of(maker.node.loaded(self.places)).reading.source
            if any(source.partition("\0")[0].endswith(f"/{fitted_on}") for source, _ in trace.rows):
                job.remarks.append(
                    f'"{maker.name}" was fitted on a file called {fitted_on}. Scores on the same rows flatter it.'
                )


def _sources(job: Job, node: Source) -> list[str]:
    """What identifies the rows of a source, whatever path leads to them."""
    places = [file.resolve().as_posix() for file in job.reads.files] or [str(job.reads.places[0]).partition("?")[0]]
    part = node.sheet or node.table or node.query or node.file.partition("?")[2] * job.reads.unknown
    return [f"{place}\0{part}" for place in places]


def _merged(tables: list[Trace]) -> Trace:
    """A summary that is joined back to its own rows has learned from them."""
    learned = {entry for table in tables for entry in table.learned}
    for place, table in enumerate(tables):
        if table.summary and any(_overlap(table.rows, other.rows) for other in tables[:place] + tables[place + 1 :]):
            learned.add((table.summary, table.rows))
    rows, prepared = (frozenset().union(*parts) for parts in zip(*((t.rows, t.prepared) for t in tables), strict=True))
    return Trace(rows, frozenset(learned), prepared, summary=tables[0].summary)


def _remarks_on_advisor(job: Job, maker: Job) -> list[str]:
    assert isinstance(maker.node, Prepare)
    theirs = maker.node.goal or ("model" if maker.node.target else "clean")
    ours = "model" if isinstance(job.node, Evaluate) and job.node.model not in _RULE_MODELS else "clean"
    if isinstance(job.node, Evaluate):
        goal = f", with the goal {ours}, which {job.node.model} needs" * (ours != theirs)
        return [f'The advisor of "{maker.name}" proposes and fits anew inside each split{goal}.']
    return [f'Rules take labels and gaps as they are, so the advisor of "{maker.name}" only cleans here.'] * (
        ours != theirs
    )
