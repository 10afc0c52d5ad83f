"""Writes docs/steps.md and docs/engines.md from the steps themselves: `python docs/generate.py`."""

import contextlib
import tempfile
from pathlib import Path

import polars as pl
from PIL import Image

import assay
from assay.api.catalogue import SCOPES, description, example_yaml, parameters
from assay.core.wording import count, show
from assay.recipe.spark.shipping import runs_in_parts, runs_on_spark
from assay.report.blocks import cell_text
from assay.steps import all_steps
from assay.steps.example_table import TARGET, example_table

ROWS = 120
HEAD = f"""# Step reference

This page is generated from the steps by `python docs/generate.py`. `assay steps NAME` prints the same for one step.
Every step also takes `columns`, `enabled` and `reason`; see [recipes](recipes.md).

Each example runs on `assay.steps.example_table.example_table({ROWS})`, a made-up table whose target is `{TARGET}`,
and shows some rows that it changed.
"""
ENGINES = """# What runs where

This page is generated from the steps by `python docs/generate.py`. Every step runs in memory. One that needs all rows
at once is refused by name when the table is [streamed](large-data.md) or on [Spark](spark.md); on Spark, before the
source is opened. A fitted recipe holds nothing of its engine, so it replays on any that runs its steps.

| word | meaning |
| --- | --- |
| by part | Each part of the table is handled on its own. On Spark, consecutive steps of this kind are one pass. |
| in order | Parts are run with the few rows around them that they depend on. `by` and `order_by` add a sort. |
| by key | Rows are regrouped so that those of a key meet. The rows of one key must fit in memory. |
| aggregates | Spark's own `groupBy` and aggregate functions. A group may be of any size. |
"""
VARIANTS = {"dedupe": {"with `similarity`": {"similarity": 0.9}}, "aggregate": {"without `by`": {"by": []}}}
"""Parameters that change where a step runs."""


def markdown(frame):
    rows = [frame.columns, ["---"] * frame.width, *([cell_text(value) for value in row] for row in frame.iter_rows())]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def rounded(frame):
    return frame.with_columns(pl.col(pl.Float32, pl.Float64).cast(pl.Float64).round_sig_figs(4) + 0.0)


def effect(step):
    before = example_table(ROWS)
    result = assay.prepare(before, recipe=[step(**step.example)], target=TARGET)
    after, source = result.frame, before[result.applied.rows - 1]
    gone = [name for name in before.columns if name not in after.columns]
    differs = {
        n: source[n].cast(pl.String).ne_missing(after[n].cast(pl.String)) for n in after.columns if n in source.columns
    }
    new = [name for name in after.columns if name not in differs or differs[name].any()][:4]
    words = [f"{count(ROWS, 'row')} become {after.height}."] * (after.height != ROWS)
    words += [f"Gone: {', '.join(map(show, gone))}."] * (0 < len(gone) <= 8)
    if not new:
        return " ".join(words) or "The values stay as they are."
    origins = [result.applied.schema[name].origin or name for name in new]
    shown = [name for name in dict.fromkeys(origins) if name in source.columns and after.height == ROWS]
    changed = [row for name in new if name in differs for row in differs[name].arg_true()[:3]]
    if result.changes.height and after.height == ROWS:
        changed = (result.changes["row"] - 1).to_list()
    rows = sorted(set(changed))[:3] or list(range(min(3, after.height)))
    table = pl.DataFrame([*(source[n].alias(f"{n} (before)") for n in shown), *after[new]])[rows]
    return "\n\n".join([*words, markdown(rounded(table))])


def section(step):
    own = parameters(step).with_columns(pl.format("`{}`", "parameter").alias("parameter"))
    training = " Runs in training only." * step.training_only
    return "\n\n".join(
        [
            f"### {step.step}",
            description(step),
            f"`steps.{step.__name__}` takes {step.accepts.what}, and works on {SCOPES[step.scope]}.{training}",
            *([markdown(own)] if own.height else []),
            f"```yaml\n{example_yaml(step)}```",
            effect(step),
        ]
    )


def reference():
    steps = [step for step in all_steps().values() if step.__module__.startswith("assay.")]
    families = {step.family: [other for other in steps if other.family == step.family] for step in steps}
    index = [
        f"| {name} | {', '.join(f'[{s.step}](#{s.step})' for s in members)} |" for name, members in families.items()
    ]
    parts = [HEAD + "\n" + "\n".join(["| family | steps |", "| --- | --- |", *index])]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number, colour in enumerate(["red", "green", "navy"]):
            Image.new("RGB", (8 + number, 8), colour).save(f"photo_{number}.png")
        for name, members in families.items():
            parts += [f"## {name}", *map(section, members)]
    return "\n\n".join(parts) + "\n"


def placed(step, label):
    way = {"row": "by part", "ordered": "in order", "table": "by key"}[step.scope] if runs_in_parts(step) else "**no**"
    spark = "aggregates" if step.grouped_measures() and runs_on_spark(step) else way
    return {"step": label, "family": step.family, "in memory": "yes", "streamed": way, "Spark": spark}


def engines():
    rows = [
        placed(kind(**kind.example | changes), f"[{name}](steps.md#{name}) {how}".strip())
        for name, kind in all_steps().items()
        if kind.__module__.startswith("assay.")
        for how, changes in {"": {}, **VARIANTS.get(name, {})}.items()
    ]
    return f"{ENGINES}\n{markdown(pl.DataFrame(rows))}\n"


if __name__ == "__main__":
    Path(__file__).with_name("engines.md").write_text(engines(), "utf-8")
    Path(__file__).with_name("steps.md").write_text(reference(), "utf-8")
