"""Classification rules for people: a listing, and a page with each rule's coverage and precision."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from assay.core.conditions import value_text
from assay.core.names import plain
from assay.core.plots import Bars
from assay.core.wording import count, listing, percent
from assay.mining.rules import RuleModel
from assay.recipe.fitted import Fitted
from assay.report.blocks import Block, Chart, Code, Figures, Grid, Page, Section, Text
from assay.report.charts import GREY, PALETTE, chart, drawn, label, named_axis

_METHODS = {"ripper": "RIPPER", "irep": "I-REP", "covering": "separate and conquer", "oner": "OneR"}
_MOST_LISTED, _MOST_DRAWN, _MOST_TABLED = 60, 40, 2_000
_LONGEST_SQL = 200_000


@dataclass(frozen=True)
class Record:
    """What a model was trained on, and how it did there."""

    rows: int
    accuracy: float
    left_out: dict[str, int]
    """Rows, by reason."""
    respelt: int
    """Labels that were read as another spelling of their class."""
    weight: str | None


def rules_table(model: RuleModel) -> pl.DataFrame:
    """One line a rule, in the order in which they are tried."""
    placed = [(number, rules, rule) for number, rules in enumerate(model.lists, 1) for rule in rules.rules]
    pairs = {"list": [number for number, _, _ in placed], "pair": [rules.title for _, rules, _ in placed]}
    return pl.DataFrame(
        {
            "rule": range(1, len(placed) + 1),
            **(pairs if model.votes else {}),
            "description": [rule.description if rule.conditions else "otherwise" for rule in model.rules],
            "prediction": pl.Series([rule.prediction for rule in model.rules], dtype=model.dtype),
            "coverage": [rule.coverage for rule in model.rules],
            "precision": pl.Series([rule.precision for rule in model.rules], dtype=pl.Float64),
        }
    )


def rules_brief(model: RuleModel, fitted: Fitted, record: Record) -> list[Block]:
    return [
        Text(_subtitle(model, fitted), lead=_title(model)),
        _listing(model, _MOST_LISTED),
        _figures(model, record),
        *_notes(model, fitted, record),
    ]


def rules_page(model: RuleModel, fitted: Fitted, record: Record) -> Page:
    reading = (
        "Each pair of classes has two lists. In each, the first rule that fits a row votes, by its precision."
        if model.votes
        else "The first rule that fits a row decides it."
    )
    reading += " Coverage and precision are of the training rows that a rule decides; new rows usually do less well."
    sql = model.sql()
    blocks: list[Block] = [
        _figures(model, record),
        *_notes(model, fitted, record),
        Section("Rules", [Text(reading, "muted"), _listing(model, _MOST_TABLED)]),
        Section("Coverage", [_coverage(model), _precision(model), *_columns(model)]),
        Section("SQL for the cleaned table", [Code(sql)] if len(sql) <= _LONGEST_SQL else [], folded=True),
        Section("Recipe", [Code(fitted.recipe.to_yaml())] if fitted.steps else [], folded=True),
    ]
    return Page(_title(model), _subtitle(model, fitted), [b for b in blocks if not isinstance(b, Section) or b.blocks])


def _title(model: RuleModel) -> str:
    return f"Rules for {plain(model.target)}"


def _subtitle(model: RuleModel, fitted: Fitted) -> str:
    voting = f", in {len(model.lists):,} lists that vote" if model.votes else ""
    return f"from {fitted.reading.source}, by {_METHODS[model.options.method]}{voting}"


def _listing(model: RuleModel, most: int) -> Grid:
    shares = ["" if rule.precision is None else percent(rule.precision) for rule in model.rules]
    table = rules_table(model).with_columns(precision=pl.Series(shares))
    return Grid(table.rename({"description": "if", "prediction": "then"}), most=most)


def _figures(model: RuleModel, record: Record) -> Figures:
    accuracy = f"{'Weighted training' if record.weight else 'Training'} accuracy"
    return Figures({"Rules": f"{len(model.rules):,}", "Rows": f"{record.rows:,}", accuracy: percent(record.accuracy)})


def _notes(model: RuleModel, fitted: Fitted, record: Record) -> list[Block]:
    notes: list[Block] = []
    if len(model.classes) == 1:
        notes.append(
            Text(f"Every row is {value_text(model.classes[0])}, so there is nothing to tell apart.", "warning")
        )
    elif not model.conditions:
        notes.append(Text("No rule was found that does better than one answer for all rows.", "warning"))
    if record.left_out:
        reasons = "; ".join(f"{count(rows, 'row')} {why}" for why, rows in record.left_out.items())
        notes.append(Text(f"{reasons}.", "warning", "Left out:"))
    if record.respelt:
        notes.append(Text(f"{count(record.respelt, 'label')} counted as another spelling of a class.", "muted"))
    if fitted.steps:
        steps = "; ".join(f"{step.step.step} ({listing(step.columns, quote=False)})" for step in fitted.steps)
        notes.append(Text(f"{steps.replace(' ()', '')}.", "muted", "Prepared first:"))
    if model.unused:
        reasons = listing((f"{name} ({why})" for name, why in model.unused.items()), 10, quote=False)
        notes.append(Text(f"{reasons}.", "muted", "Not used:"))
    if costs := [f"{value_text(true)} as {value_text(said)}: {cost:g}" for true, said, cost in model.options.costs]:
        notes.append(Text(f"{listing(costs, 10, quote=False)}.", "muted", "Costs:"))
    return notes


def _coverage(model: RuleModel) -> Chart:
    numbered = list(enumerate(model.rules, 1))
    shown = sorted(sorted(numbered, key=lambda entry: -entry[1].coverage)[:_MOST_DRAWN], key=lambda entry: entry[0])
    right = [round(rule.coverage * (rule.precision or 0)) for _, rule in shown]
    wrong = [rule.coverage - rows for (_, rule), rows in zip(shown, right, strict=True)]
    texts = [label(str(rule), 140) for _, rule in shown]
    bar = {"type": "bar", "orientation": "h", "y": list(range(len(shown))), "hovertext": texts, "hoverinfo": "text+x"}
    traces = [
        bar | {"x": rows, "name": name, "marker": {"color": colour}}
        for rows, name, colour in ((right, "right", PALETTE[0]), (wrong, "wrong", PALETTE[1]))
    ]
    names = named_axis([f"{number}: {value_text(rule.prediction)}" for number, rule in shown], 28)
    title = "Rows that each rule decides" + (f" (the {len(shown)} widest)" if len(shown) < len(numbered) else "")
    return chart(title, traces, 22 * len(shown) + 80, barmode="stack", yaxis=names | {"autorange": "reversed"})


def _precision(model: RuleModel) -> Chart:
    traces = []
    for place, predicted in enumerate(model.classes):
        rules = [rule for rule in model.rules[:_MOST_TABLED] if rule.prediction == predicted and rule.coverage]
        points = {"x": [rule.coverage for rule in rules], "y": [rule.precision for rule in rules]}
        texts = {"name": label(predicted), "hovertext": [label(str(rule), 140) for rule in rules], "hoverinfo": "text"}
        marker = {"size": 9, "opacity": 0.8, "color": PALETTE[place] if len(model.classes) <= len(PALETTE) else GREY}
        traces.append({"type": "scatter", "mode": "markers", "marker": marker} | points | texts)
    across = {"type": "log", "dtick": "D2", "tickformat": ",d", "title": {"text": "rows decided"}}
    axes = {"xaxis": across, "yaxis": {"range": [0, 1.05], "tickformat": ".0%"}}
    return chart("Precision against coverage", traces, 320, showlegend=len(traces) <= len(PALETTE), **axes)


def _columns(model: RuleModel) -> list[Chart]:
    reach = Counter[str]()
    for rule in model.rules:
        reach.update(dict.fromkeys({condition.column for condition in rule.conditions}, rule.coverage))
    top = sorted(reach, key=lambda name: (-reach[name], name))[:_MOST_DRAWN]
    bars = Bars("Rows decided by rules that test each column", top, {"rows": [reach[name] for name in top]})
    return [drawn(bars)] if top else []
