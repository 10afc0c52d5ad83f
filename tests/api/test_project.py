import json

import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

import assay

POINTS = np.random.default_rng(0).normal(size=(90, 5)) + np.repeat(np.eye(5)[:3] * 9, 30, axis=0)
TABLE = pl.DataFrame(POINTS, list("abcde")).with_columns(kind=pl.Series(["<b>x", "y", "z"]).gather(np.arange(90) // 30))
SCALED = POINTS / POINTS.std(axis=0, ddof=1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_pca_agrees_with_scikit_learn(dimensions):
    result, twin = assay.project(TABLE, dimensions=dimensions, colour="KIND"), PCA(dimensions)
    assert result.frame.drop("row", "kind").to_numpy() == pytest.approx(twin.fit_transform(SCALED))
    assert result.to_json()["variance"] == pytest.approx(twin.explained_variance_ratio_)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_tsne_keeps_neighbours_and_repeats(dimensions):
    first, again = (assay.project(TABLE, method="tsne", dimensions=dimensions).frame for _ in range(2))
    assert first.equals(again)
    assert trustworthiness(SCALED, first.drop("row").to_numpy()) > 0.95


def test_gaps_labels_and_samples_are_said():
    gappy = TABLE.with_columns(pl.when(pl.col("a") > 0).then("b"))
    assert "missing numbers" in repr(assay.project(gappy))
    assert "sample" in repr(assay.project(TABLE, max_rows=40))
    assert assay.project(TABLE["a", "kind"]).to_json()["inputs"] == ["a", "kind = <b>x", "kind = y", "kind = z"]
    with pytest.raises(assay.AssayError, match="2 columns that vary"):
        assay.project(TABLE[["a"]])


def test_the_command(cli, folder):
    TABLE.write_csv("in.csv")
    done = cli("project", "in.csv", "--colour", "kind", "-o", "out.csv", "--report", "view.html", "--json")
    assert json.loads(done.stdout)["rows"] == 90
    assert pl.read_csv("out.csv").columns == ["row", "pc1", "pc2", "kind"]
    page = (folder / "view.html").read_text()
    assert "Loadings" in page and "<b>x" not in page
    assert cli("project", "in.csv", "--report", "in.csv").exit_code != 0
