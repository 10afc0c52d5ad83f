import json

import polars as pl
import pytest

from assay.io import batches, read, write
from assay.io.batch import joined

pytestmark = pytest.mark.shared


def test_wekas_files_have_the_shape_that_weka_gives_and_survive_writing(shared_data, tmp_path):
    for name, known in json.loads((shared_data / "weka/reference.json").read_text()).items():
        loaded = read(shared_data / f"weka/{name}.arff")
        found = (*loaded.frame.shape, sum(loaded.frame.null_count().row(0)))
        assert found == (known["rows"], known["columns"], known["missing"]), name
        write(loaded.frame, tmp_path / "again.arff", loaded.schema)
        again = read(tmp_path / "again.arff")
        assert again.frame.equals(loaded.frame), name
        assert [column.levels for column in again.schema] == [column.levels for column in loaded.schema], name


def test_csv_spectrum_keeps_its_values(shared_data):
    paths = list((shared_data / "csv-spectrum").glob("*.csv"))
    assert paths
    for path in paths:
        right = json.loads(path.with_suffix(".json").read_text("utf-8"))
        assert joined(list(batches(path))).frame.fill_null("").to_dicts() == right, path.name
        assert read(path).frame.cast(pl.String).fill_null("").to_dicts() == right, path.name
