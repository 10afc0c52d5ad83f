"""What is refused before anything runs."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

import assay
from assay.core.confinement import confined

CLEAN = "clean: {node: prepare, from: raw, target: kind}\n"


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("a: {node: prepare, from: b}\nb: {node: prepare, from: a}", "depends on itself: a → b → a"),
        ("a: {node: prepare, from: a}", "a → a"),
        ("a: {node: prepair, from: raw}", 'Did you mean "prepare"?'),
        ("a: {from: raw}", "names its type"),
        ("a: 3", "names its type"),
        ("a: {node: prepare, from: rwa}", 'Did you mean "raw"?'),
        ("a: {node: prepare, from: people.csv}", "through a source"),
        ("a: {node: prepare}", "`from` names the one node"),
        ("a: {node: prepare, form: raw}", 'Did you mean "from"?'),
        ("a: {node: prepare, from: raw, targt: kind}", 'no option "targt". Did you mean "target"?'),
        ("a: {node: prepare, from: raw, output: x.csv}", "An output node"),
        ("a: {node: prepare, from: raw, goal: tidy}", 'option "goal"'),
        ("a: {node: prepare, from: raw, recipe: none.yaml}", "none.yaml: no such file"),
        ("a: {node: prepare, from: raw, recipe: [{step: impute_medain}]}", 'Did you mean "impute_median"?'),
        ("a: {node: prepare, from: raw, recipe: [{step: join, table: t.csv, key: town}]}", "t.csv: no such file"),
        ("a: {node: source, file: peple.csv}", 'Did you mean "people.csv"?'),
        ("a: {node: source, file: '-'}", "not the name of a file"),
        ("a: {node: load, file: people.csv}", "damaged JSON"),
        ("a: {node: integrate, from: [raw]}", "two or more"),
        ("a: {node: sample, from: raw}", "fraction or"),
        ("a: {node: itemsets, from: raw}", "min_support or min_count"),
        ("a: {node: rules, from: raw}", "needs a `target`"),
        ("a: {node: evaluate, from: raw, target: kind, folds: 1}", "at least 2 folds"),
        ("a: {node: split, from: raw}\nb: {node: prepare, from: a}", '"a.train" or "a.test"'),
        ("a: {node: split, from: raw}\nb: {node: prepare, from: a.tset}", 'Did you mean "test"?'),
        (CLEAN + "a: {node: predict, from: raw, using: clean}", '`using` takes a model, and "clean" gives its table'),
        ("m: {node: rules, from: raw, target: kind}\na: {node: cube, from: m}", 'Did you mean "m.table"?'),
        ("o: {node: output, from: raw, file: x.csv}\na: {node: cube, from: o}", "gives nothing"),
        ("RAW: {node: profile, from: raw}", 'already a node "raw"'),
        ("../up: {node: profile, from: raw}", "a name has"),
        ("o: {node: output, from: raw, file: x.docx}", "cannot write .docx"),
        (CLEAN + "o: {node: output, from: clean.recipe, file: x.csv}", "ends in .yaml"),
        ("o: {node: output, from: raw, file: ./people.csv}", "would replace the input"),
        (CLEAN + "o: {node: output, from: clean, file: f.yaml}", "would replace the input"),
        ("all: {node: source, file: '*.csv'}\no: {node: output, from: raw, file: x.csv}", "one of the inputs"),
        ("o: {node: output, from: raw, file: x.csv}\np: {node: output, from: raw, file: y/../X.csv}", '"o" writes'),
        ("o: {node: output, from: raw, file: f.flow.assay/x.csv}", "this flow's results"),
        ("o: {node: output, from: raw, file: people.csv/x.csv}", "is a file"),
        ("o: {node: output, from: raw, file: 'sqlite:///x.db?table=t'}", "replace=true"),
    ],
)
def test_a_faulty_node(refusal, nodes, expected):
    assert expected in refusal(nodes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "not a flow"),
        ("steps: []", "not a flow"),
        ("node: {}", 'Did you mean "nodes"?'),
        ("nodes: [a]", "a block `nodes:`"),
        ("nodes: {}", "no nodes"),
        ("format: 2\nnew: 1", "Upgrade assay"),
        ("seed: -1\nnodes: {}", "`seed`"),
        ("nodes:\n  a: {node: source}\n  a: {node: load}", "line 3"),
    ],
)
def test_a_faulty_document(cli, text, expected):
    Path("f.yaml").write_text(text)
    done = cli("run", "f.yaml")
    assert (done.exit_code, expected in done.stderr) == (1, True)


def test_all_faults_are_told_at_once_and_only_where_they_are(refusal):
    message = refusal("a: {node: source, file: no.csv}\nb: {node: prepare, from: a}\nc: {node: cube, from: b, bye: x}")
    assert ('node "a"' in message, 'node "b"' in message, 'node "c"' in message) == (True, False, True)


def test_no_output_replaces_what_a_recipe_names(refusal):
    Path("towns.csv").write_text("town,size\na,1\n")
    Path("r.yaml").write_text("steps: [{step: join, table: towns.csv, key: town}]")
    for name in ("towns.csv", "r.yaml"):
        nodes = f"a: {{node: prepare, from: raw, recipe: r.yaml}}\no: {{node: output, from: a, file: {name}}}"
        assert f"would replace the input {name}" in refusal(nodes)


def test_a_pipe_is_refused_without_being_read(refusal):
    os.mkfifo("pipe.csv")
    assert "cannot be read again" in refusal("a: {node: source, file: pipe.csv}")


@pytest.mark.parametrize(
    "entry",
    [
        "{node: source, file: ../people.csv}",
        "{node: source, file: link.csv}",
        "{node: source, file: '../*.csv'}",
        "{node: source, file: 'sqlite:///../shop.db?table=t'}",
        "{node: load, file: ../model.json}",
        "{node: output, from: in, file: ../out.csv}",
        "{node: prepare, from: in, recipe: ../r.yaml}",
        "{node: prepare, from: in, recipe: r.yaml}",
        "{node: prepare, from: in, recipe: [{step: encode_image, columns: [a], folder: ..}]}",
        "{node: integrate, from: [in, in], plan: ../plan.yaml}",
    ],
)
def test_confinement_covers_every_path(people, entry):
    Path("start").mkdir()
    Path("start/in.csv").write_text("town\na\n")
    Path("start/link.csv").symlink_to("../people.csv")
    Path("start/r.yaml").write_text("steps: [{step: join, table: ../people.csv, key: town}]")
    Path("start/f.yaml").write_text(f"nodes:\n  in: {{node: source, file: in.csv}}\n  it: {entry}")
    with confined(Path("start")), pytest.raises(assay.AssayError, match=r'"it".*outside the folder'):
        assay.run("start/f.yaml", check=True)


def test_a_check_runs_nothing_and_draws_the_graph(flow, cli):
    flow("a: {node: cube, from: raw, by: '<b>&'}", check=True)
    done = cli("run", "f.yaml", "--check", "--picture", "f.svg", "--json")
    assert json.loads(done.stdout)["to_run"] == ["raw", "a"]
    assert not Path("f.flow.assay").exists()
    drawn = ElementTree.parse("f.svg")
    assert [group.get("data-node") for group in drawn.findall("{*}g")] == ["raw", "a"]
    assert "cube · <b>&" in drawn.getroot().itertext()
