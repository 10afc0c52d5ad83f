"""Writes the samples of the current format of recipes, fitted recipes, rule models and experiments.

Run it once for each new format: `python tests/stored/make_fitted.py`. The samples of a released format never change.
"""

import contextlib
import json
import lzma
import shutil
from pathlib import Path

from PIL import Image

import assay
from assay.recipe.storage import FORMAT, to_document
from assay.steps import all_steps
from assay.steps.example_table import TARGET, example_table

STUDY = "format: 1\ndata: [{file: customers.csv, target: churned}]\nmodels: [majority, oner]\nfolds: 2\nrepeats: 1\n"


def every_step():
    train, new = example_table(60), example_table(12, seed=1)
    new.write_parquet("new.parquet")
    for number, colour in enumerate(["red", "green", "navy"]):
        Image.new("RGB", (8 + number, 8), colour).save(f"photo_{number}.png")
    for name, step in all_steps().items():
        fitted = assay.Recipe([step(**step.example)], target=TARGET).fit(train)
        yield name, {"fitted": to_document(fitted), "rows": json.loads(fitted.apply(new).frame.write_json())}


if __name__ == "__main__":
    (folder := Path(__file__).with_name(f"fitted-{FORMAT}")).mkdir()
    shutil.copy(Path(__file__).parents[2] / "examples" / "customers.csv", folder)
    with contextlib.chdir(folder):
        Path("steps.json.xz").write_bytes(lzma.compress(json.dumps(dict(every_step())).encode()))
        fitted = assay.prepare("customers.csv", target="churned").fitted
        fitted.save("run.assay")
        fitted.apply("customers.csv").frame.write_parquet("prepared.parquet")
        model = assay.rules("customers.csv", target="churned", save="model.json")
        model.predict("customers.csv")["prediction", "confidence", "rule"].write_parquet("predicted.parquet")
        Path("study.yaml").write_text(STUDY)
