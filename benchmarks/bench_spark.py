"""The given-recipe job on Spark, beside the same work as a Spark ML pipeline. Both are whole processes."""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from bench_main_job import RECIPE
from tables import csv_of, flights
from timing import ASSAY, Comparison, time_process

MASTER = "local[*]"


def run(scale):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recipe.yaml").write_text(json.dumps({"steps": RECIPE}))
        large = csv_of(flights, 2e6 * scale)
        words = ["--recipe", "recipe.yaml", "--engine", "spark", "--master", MASTER, "--no-report"]
        ours = time_process(ASSAY, "prepare", large, "-o", "given.parquet/", *words, cwd=folder)
        peer = time_process(
            sys.executable, Path(__file__).with_name("spark_peer.py"), MASTER, large, "p.parquet", cwd=folder
        )
        job = f"Given recipe on Spark, {2e6 * scale:,.0f} × 19, CSV to Parquet"
        # The peak size of the Python process alone would say nothing about Java's.
        yield Comparison(job, replace(ours, peak_mb=None), "Spark ML", replace(peer, peak_mb=None), 1, "audit on")
