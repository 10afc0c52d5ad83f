"""The main job as whole processes: a given recipe, the automatic one, the profile, and start-up."""

import json
import sys
import tempfile
from pathlib import Path

from main_job_peers import LABELS, NUMBERS
from tables import csv_of, flights
from timing import ASSAY, Comparison, Timing, time_process

RECIPE = [
    {"step": "impute_median", "columns": NUMBERS},
    {"step": "outliers_iqr", "columns": NUMBERS, "action": "cap"},
    {"step": "scale_zscore", "columns": NUMBERS},
    {"step": "encode_onehot", "columns": LABELS},
]


def peer(name, *arguments, cwd):
    return time_process(sys.executable, Path(__file__).with_name("main_job_peers.py"), name, *arguments, cwd=cwd)


def run(scale):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recipe.yaml").write_text(json.dumps({"steps": RECIPE}))

        def ours(*words, runs=5):
            return time_process(ASSAY, *words, cwd=folder, runs=runs)

        large, job = csv_of(flights, 2e6 * scale), f"Given recipe, {2e6 * scale:,.0f} × 19, CSV to Parquet"
        given = ours("prepare", large, "--recipe", "recipe.yaml", "-o", "given.parquet", "--no-report")
        yield Comparison(
            job, given, "pandas + scikit-learn + feature-engine", peer("pandas", large, "p.parquet", cwd=folder), 4
        )
        yield Comparison(job, given, "Polars by hand", peer("polars", large, "p.parquet", cwd=folder), 1 / 1.5)

        medium, shape = csv_of(flights, 337e3 * scale), f"{337e3 * scale:,.0f} × 19"
        automatic = ours("prepare", medium, "--target", "arr_delay", "-o", "auto.parquet")
        vectorizer = peer("vectorizer", medium, "p.parquet", "arr_delay", cwd=folder)
        yield Comparison(f"Automatic with report, {shape}", automatic, "skrub TableVectorizer", vectorizer, 5)
        profiled = ours("profile", medium, "--report", "profile.html")
        yield Comparison(
            f"Profile with HTML, {shape}",
            profiled,
            "skrub TableReport",
            peer("report", medium, "p.html", cwd=folder),
            5,
        )

        small = csv_of(flights, 1000)
        yield Comparison("`assay --help`", ours("--help"), "limit", Timing(0.3), 1)
        yield Comparison("`prepare`, 1,000 rows", ours("prepare", small, "-o", "small.parquet"), "limit", Timing(1), 1)
        modelled = ours("prepare", small, "--target", "arr_delay", "-o", "model.parquet")
        yield Comparison("`prepare --target`, 1,000 rows", modelled, "limit", Timing(1), 1)
