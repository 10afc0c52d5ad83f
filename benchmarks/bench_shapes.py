"""The automatic job on other shapes of table, through the command line and the library, and replay of one row."""

import tempfile

import pandas as pd
import polars as pl
from bench_main_job import RECIPE, peer
from main_job_peers import LABELS, NUMBERS
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from skrub import TableVectorizer
from tables import csv_of, flights, many_levels, text_heavy, wide
from timing import ASSAY, Comparison, time_call, time_process

import assay


def run(scale):
    shapes = {"5,000 columns": (wide, 1e3), "text-heavy": (text_heavy, 3e4), "many levels": (many_levels, 2e5)}
    with tempfile.TemporaryDirectory() as folder:
        for name, (make, rows) in shapes.items():
            source = csv_of(make, rows * scale)
            ours = time_process(ASSAY, "prepare", source, "--target", "y", "-o", "out.parquet", cwd=folder)
            theirs = peer("vectorizer", source, "p.parquet", "y", cwd=folder)
            yield Comparison(
                f"Automatic with report, {name}, {rows * scale:,.0f} rows", ours, "skrub TableVectorizer", theirs, 5
            )

    source = csv_of(flights, 1e5 * scale)
    frame, table = pl.read_csv(source), pd.read_csv(source)
    ours = time_call(lambda: assay.prepare(frame, target="arr_delay").frame)
    theirs = time_call(lambda: TableVectorizer().fit_transform(table.drop(columns="arr_delay")), runs=1)
    yield Comparison(f"Automatic in the library, {frame.height:,} × 19", ours, "skrub TableVectorizer", theirs, 5)

    fitted, row, line = assay.Recipe.of(RECIPE).fit(frame), frame.head(1), table.head(1)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    twin = make_column_transformer(
        (numbers, NUMBERS), (OneHotEncoder(sparse_output=False), LABELS), remainder="passthrough"
    ).fit(table)
    ours, theirs = time_call(lambda: fitted.apply(row).frame, 50), time_call(lambda: twin.transform(line), 50)
    yield Comparison(
        "Replay of one row, given recipe", ours, "scikit-learn", theirs, note="ours also caps, audits and checks"
    )
