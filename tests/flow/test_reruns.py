"""Only what changed runs again, and nothing of the user's is lost."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest

import assay
from assay.core.errors import Cancelled
from assay.core.progress import listening

NODES = """
    clean: {node: prepare, from: raw, recipe: r.yaml}
    sizes: {node: cube, from: clean, by: size}
    look: {node: cube, from: raw, by: town}
    out: {node: output, from: sizes, file: out/sizes.csv}
"""


@pytest.fixture(autouse=True)
def first(flow):
    Path("towns.csv").write_text("town,size\na,big\nb,big\nc,small\n")
    Path("r.yaml").write_text("steps:\n  - {step: join, table: towns.csv, key: town}\n")
    assert flow(NODES).ran == ["raw", "clean", "sizes", "look", "out"]


def edit(name, old, new):
    """As a quick edit would leave it: the same size and the same time."""
    path, before = Path(name), Path(name).stat()
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_times_comments_and_notes_do_not_count():
    Path("people.csv").touch()
    edit("r.yaml", "steps:", "# Sizes.\nsteps:")
    edit("f.yaml", "node: cube,", "node: cube, note: Counts,")
    assert assay.run("f.yaml").ran == []


def test_an_option():
    edit("f.yaml", "by: town", "by: kind")
    assert assay.run("f.yaml", check=True).to_run == ["look"]
    assert assay.run("f.yaml")["look"].columns[0] == "kind"


def test_a_file_that_a_recipe_names():
    edit("towns.csv", "b,big", "b,wee")
    assert assay.run("f.yaml").ran == ["clean", "sizes", "out"]
    assert pl.read_csv("out/sizes.csv")["size"].to_list() == ["big", "small", "wee"]


def test_a_change_stops_where_the_result_is_the_same():
    edit("people.csv", "young", "yoing")
    assert assay.run("f.yaml").ran == ["raw", "clean", "sizes", "look"]


def test_a_new_file_in_a_glob(flow):
    nodes = "all: {node: source, file: 'peo*.csv'}\nn: {node: cube, from: all}"
    flow(nodes)
    shutil.copy("people.csv", "people2.csv")
    assert flow(nodes)["n"].item() == 240


def test_the_seed_counts_only_where_there_is_chance(flow):
    nodes = "some: {node: sample, from: raw, size: 5}\nown: {node: sample, from: raw, size: 5, seed: 0}"
    flow(nodes)
    assert flow(nodes, seed=1).ran == ["some"]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("x")])
@pytest.mark.parametrize(
    ("name", "node"),
    [("out/sizes.csv", "out"), ("f.flow.assay/sizes/table.parquet", "sizes"), ("f.flow.assay/look/node.json", "look")],
)
def test_what_was_deleted_or_altered_is_remade(harm, name, node):
    before = Path(name).read_bytes()
    harm(Path(name))
    assert assay.run("f.yaml").ran == [node]
    assert Path(name).read_bytes() == before


def test_paths_start_at_the_flow(folder, monkeypatch):
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert assay.run("../f.yaml").ran == []
    assert len(assay.run("../f.yaml", force=True).ran) == 5
    assert list(Path().iterdir()) == []


def test_only():
    edit("people.csv", "young", "yoing")
    assert assay.run("f.yaml", only="look").ran == ["raw", "look"]
    assert assay.run("f.yaml").ran == ["clean", "sizes"]


def test_a_failure_keeps_finished_work_and_writes_no_output(flow):
    before = Path("out/sizes.csv").read_bytes()
    edit("towns.csv", "b,big", "b,wee")
    with pytest.raises(assay.AssayError, match=r'node "bad": column "twon" is not in clean. Did you mean "town"'):
        flow(NODES + "    bad: {node: subgroups, from: clean, target: twon}")
    assert Path("out/sizes.csv").read_bytes() == before
    assert flow(NODES).ran == ["out"]


def test_an_interrupted_run_resumes():
    def stop(task):
        if task.label == "sizes" and not task.finished:
            raise Cancelled

    edit("towns.csv", "b,big", "b,wee")
    with pytest.raises(Cancelled), listening(stop):
        assay.run("f.yaml")
    assert assay.run("f.yaml").ran == ["sizes", "out"]


@pytest.mark.parametrize("name", ["proposed.yaml", "f.flow.assay/clean/recipe.assay/recipe.yaml"])
def test_an_edited_recipe_is_never_replaced(flow, name):
    flow(NODES + "    saved: {node: output, from: clean, file: proposed.yaml}")
    edit(name, "steps:", "steps: # mine")
    with pytest.raises(assay.AssayError, match="edited by hand"):
        assay.run("f.yaml")
    assert "# mine" in Path(name).read_text()


def test_a_warning_lasts_as_long_as_its_result():
    with Path("people.csv").open("a") as file:
        file.write("1,2,3,4,5,6\n")
    for _ in range(2):
        with pytest.warns(assay.AssayWarning, match="look: people.csv: set aside 1 malformed row"):
            assay.run("f.yaml")


def test_the_folder_holds_plain_data_of_present_nodes_only(flow):
    flow("model: {node: rules, from: raw, target: kind}\nfit: {node: prepare, from: raw, target: kind}")
    kept = Path("f.flow.assay")
    assert {path.name for path in kept.iterdir()} == {"raw", "model", "fit", "flow.svg", "report.html"}
    assert {path.suffix for path in kept.glob("*/**/*") if path.is_file()} == {".json", ".parquet", ".yaml"}
