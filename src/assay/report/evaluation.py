"""An evaluation and an experiment, as blocks."""

from typing import Any

import polars as pl

from assay.core.plots import Bars
from assay.core.wording import count, listing
from assay.evaluation.standings import Contender, Standings
from assay.evaluation.trial import Trial
from assay.report.blocks import Block, Chart, Grid, Section, Text
from assay.report.charts import GREY, PALETTE, chart, drawn, named_axis
from assay.report.scores import figure, remarks, score_blocks, score_charts, target_text, title

_MOST_POINTS = 2_000
_MARKS = {"win": " ▲", "loss": " ▼"}


def trial_blocks(trial: Trial, ablation: pl.DataFrame | None) -> list[Block]:
    problem, steps = trial.problem, trial.step_counts
    source = f"{count(problem.table.height, 'row')} of {problem.reading.source}"
    who = "The advisor" if problem.steps is None else "The recipe"
    blocks: list[Block] = [
        Text(
            f"predicting {target_text(problem.target)} in {source}: {problem.splitting.description}.", lead=trial.model
        ),
        *([Text(f"{who} was fitted anew in each split: {listing(steps, 12, quote=False)}.", "muted")] if steps else []),
        *remarks([], trial.notes),
        *score_blocks(problem.scorer, trial.scores, trial.baseline, trial.least_cost),
    ]
    if trial.bootstrap:
        left_out, apparent = (figure(values[problem.scorer.main]) for values in trial.bootstrap.values())
        text = f"{title(problem.scorer.main)} is {left_out} on rows left out, and {apparent} on the training rows."
        blocks.append(Section("Bootstrap", [Text(text)]))
    if ablation is not None:
        blocks.append(Section("What each step gains", _ablation_blocks(trial, ablation)))
    return blocks


def trial_page(trial: Trial, ablation: pl.DataFrame | None) -> list[Block]:
    charts = [*score_charts(trial.scores), _split_chart(trial)]
    if trial.problem.target.labels is None:
        charts.insert(0, _fit_chart(trial.predictions))
    if ablation is not None and ablation.height:
        gains = {"gain": ablation["gain"].to_list()}
        charts.append(drawn(Bars("Gain from each step", ablation["step"].to_list(), gains)))
    by_split = Grid(trial.by_split.with_columns(pl.col(pl.Float64).round_sig_figs(4)), most=200)
    return [
        *remarks(trial.warnings, []),
        *trial_blocks(trial, ablation),
        Section("Charts", charts, tiled=True),
        Section("Scores by split", [by_split], folded=True),
    ]


def _ablation_blocks(trial: Trial, ablation: pl.DataFrame) -> list[Block]:
    if not ablation.height:
        return [Text("No step ran, so there is none to take out.")]
    score = title(trial.problem.scorer.main)
    text = f"{score} without each step, on the same splits. A gain above 0 favours the step; low to high is at 95%."
    return [Text(text, "muted"), Grid(ablation.with_columns(pl.col(pl.Float64).round_sig_figs(4)))]


def _split_chart(trial: Trial) -> Chart:
    score, scores = trial.problem.scorer.main, trial.by_split.head(_MOST_POINTS)
    level = trial.baseline.values[score]
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
    points = {"type": "scatter", "mode": "markers", "x": scores["split"], "y": scores[score], "marker": {"size": 8}}
    shapes = [line | {"line": {"color": GREY, "dash": "dash"}}]
    heading = f"{title(score)} in each split, and the baseline (dashed)"
    return chart(heading, [points], 320, shapes=shapes, xaxis={"title": {"text": "Split"}, "showgrid": False})


def _fit_chart(predictions: pl.DataFrame) -> Chart:
    some = predictions.gather_every(predictions.height // _MOST_POINTS + 1)
    low, high = some["truth"].min(), some["truth"].max()
    points = {"type": "scatter", "mode": "markers", "x": some["truth"], "y": some["predicted"], "opacity": 0.5}
    exact = {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": {"color": GREY, "dash": "dash"}}
    axes: dict[str, Any] = {"xaxis": {"title": {"text": "True"}}, "yaxis": {"title": {"text": "Predicted"}}}
    return chart("Predicted against true values", [points], 320, shapes=[exact], **axes)


def experiment_blocks(standings: Standings) -> list[Block]:
    design, cells = standings.design, standings.cells
    sizes = (
        count(len(design.data), "data set"),
        count(len(design.recipes), "recipe"),
        count(len(design.models), "model"),
    )
    reused, failed = sum(cell.reused for cell in cells), sum(cell.error is not None for cell in cells)
    tally = f"{len(cells) - reused - failed:,} run, {reused:,} reused, {failed:,} failed."
    test = f"the corrected resampled t-test at {design.significance:g}"
    first = _name(standings, standings.contenders[0])
    return [
        Text(tally, "warning" if failed else "plain", " × ".join(sizes) + ":"),
        Section("Scores", [Text(f"▲ better and ▼ worse than {first}, by {test}.", "muted"), _score_grid(standings)]),
        Section(
            "Wins, ties and losses",
            [Text("Against each other contender, on each data set.", "muted"), Grid(standings.table, most=200)],
        ),
    ]


def experiment_page(standings: Standings) -> list[Block]:
    measured = [(cell.data, cell.measured) for cell in standings.cells if cell.measured]
    notes = dict.fromkeys(f"{name}: {note}" for name, one in measured for note in [f"{one.splitting}.", *one.notes])
    comparisons = standings.comparisons.with_columns(pl.col(pl.Float64).round_sig_figs(4))
    charts = [_spread_chart(standings, name) for name in dict(measured)]
    return [
        *remarks(standings.warnings, []),
        *experiment_blocks(standings),
        Section("Head to head", [Text("Wins / ties / losses of each row.", "muted"), _head_to_head(standings)]),
        Section("Scores by split", charts, tiled=True),
        Section("Method", remarks([], list(notes))),
        Section("Every comparison", [Grid(comparisons, most=2_000)], folded=True),
    ]


def _name(standings: Standings, contender: Contender) -> str:
    return contender[1] if len(standings.design.recipes) == 1 else " + ".join(contender)


def _score_grid(standings: Standings) -> Grid:
    """A row for each contender, and a column for each data set."""
    names = [_name(standings, contender) for contender in standings.contenders]
    columns = {"contender": [*names, "(trivial baseline)"]}
    for results in standings.results.partition_by("data"):
        texts = [
            "failed" if row["error"] else figure(row["value"]) + _MARKS.get(row["against_first"], "")
            for row in results.iter_rows(named=True)
        ]
        score, baseline = (next(iter(results[name].drop_nulls()), None) for name in ("score", "baseline"))
        columns[f"{results['data'][0]} ({score or 'failed'})"] = [*texts, figure(baseline)]
    return Grid(pl.DataFrame(columns), most=200)


def _head_to_head(standings: Standings) -> Grid:
    verdicts: dict[tuple[str, ...], list[str]] = {}
    for _, *pair, outcome in standings.comparisons.drop("gain", "low", "high", "p").iter_rows():
        verdicts.setdefault(tuple(pair), []).append(outcome)

    def record(one: Contender, other: Contender) -> str:
        outcomes = verdicts.get((*one, *other))
        return " / ".join(str(outcomes.count(kind)) for kind in ("win", "tie", "loss")) if outcomes else ""

    everyone = standings.contenders
    columns = {_name(standings, other): [record(one, other) for one in everyone] for other in everyone}
    return Grid(pl.DataFrame({"contender": list(columns), **columns}), most=200)


def _spread_chart(standings: Standings, data: str) -> Chart:
    cells = [(cell, cell.measured) for cell in standings.cells if cell.data == data and cell.measured]
    names, score = [_name(standings, (c.recipe, c.model)) for c, _ in cells], standings.score_of(cells[0][1])
    boxes = [
        {"type": "box", "orientation": "h", "y0": place, "x": one.by_split.get(score, []), "hoverinfo": "x"}
        for place, (_, one) in enumerate(cells)
    ]
    axis = named_axis(names) | {"autorange": "reversed"}
    return chart(
        f"{data}: {title(score)}",
        boxes,
        max(160, 34 * len(boxes) + 60),
        yaxis=axis,
        showlegend=False,
        colorway=PALETTE[:1],
    )
