import textwrap

import numpy as np
import polars as pl
import pytest

import assay


@pytest.fixture
def people(folder):
    """people.csv, in which `age` decides `kind` but for some noise, and has gaps."""
    chance = np.random.default_rng(0)
    age = chance.integers(18, 80, 120)
    kind = np.where((age > 50) ^ (chance.random(120) < 0.1), "old", "young")
    frame = pl.DataFrame(
        {"age": age, "spend": chance.normal(50, 9, 120).round(2), "town": list("abc") * 40, "kind": kind}
    )
    frame = frame.with_columns(frame["age"].scatter(range(0, 120, 15), None))
    frame.write_csv("people.csv")
    return frame


@pytest.fixture
def flow(folder, people):
    """`flow(nodes)` writes f.yaml, in which `raw` reads people.csv, and runs it."""

    def run(nodes, **options):
        entries = "raw: {node: source, file: people.csv}\n" + textwrap.dedent(nodes)
        (folder / "f.yaml").write_text("nodes:\n" + textwrap.indent(entries, "  "))
        return assay.run("f.yaml", **options)

    return run


@pytest.fixture
def refusal(flow, folder):
    """The message with which a flow is refused, having checked that nothing was written."""

    def message(nodes):
        before = set(folder.rglob("*")) | {folder / "f.yaml"}
        with pytest.raises(assay.AssayError) as raised:
            flow(nodes)
        assert set(folder.rglob("*")) == before
        return str(raised.value)

    return message
