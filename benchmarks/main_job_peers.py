"""The main job as people do it today, one peer a process: `python main_job_peers.py PEER INPUT OUTPUT [TARGET]`."""

import sys
from pathlib import Path

NUMBERS = [
    "dep_time",
    "sched_dep_time",
    "dep_delay",
    "arr_time",
    "sched_arr_time",
    "flight",
    "air_time",
    "distance",
    "hour",
]
LABELS = ["carrier", "origin"]


def with_pandas(source, output):
    import pandas as pd
    from feature_engine.outliers import Winsorizer
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    capping = Winsorizer(capping_method="iqr", tail="both", fold=1.5)
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), capping, StandardScaler()), NUMBERS),
        (OneHotEncoder(sparse_output=False, dtype="int8"), LABELS),
        remainder="passthrough",
    )
    prepare.set_output(transform="pandas").fit_transform(pd.read_csv(source)).to_parquet(output)


def with_polars(source, output):
    import polars as pl

    numbers = pl.col(NUMBERS)
    low, high = numbers.quantile(0.25, "linear"), numbers.quantile(0.75, "linear")
    frame = pl.read_csv(source).with_columns(numbers.cast(pl.Float64).fill_null(numbers.median()))
    frame = frame.with_columns(numbers.clip(low - 1.5 * (high - low), high + 1.5 * (high - low)))
    frame.with_columns((numbers - numbers.mean()) / numbers.std()).to_dummies(LABELS).write_parquet(output)


def with_vectorizer(source, output, target):
    import pandas as pd
    from skrub import TableVectorizer

    frame = pd.read_csv(source)
    TableVectorizer().fit_transform(frame.drop(columns=target), frame[target]).to_parquet(output)


def with_report(source, output):
    import pandas as pd
    from skrub import TableReport

    Path(output).write_text(TableReport(pd.read_csv(source), verbose=0).html(), "utf-8")


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"](*sys.argv[2:])
