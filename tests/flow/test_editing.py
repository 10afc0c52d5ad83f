from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from assay.flow import editing
from assay.flow.layout import laid_out

TEXT = """# Why.
nodes:
  raw: {node: source, file: a.csv}  # Monthly.
  # Halves.
  parts:
    node: split
    from: raw
    test-share: 0.5
    group: 010
  fit: {node: prepare, from: parts.train}
"""


def test_new_nodes_are_linked_as_one_would():
    document = editing.editable(TEXT, "f")
    names = [editing.add(document, node, "fit") for node in ("rules", "rules")]
    names += [editing.add(document, "predict", "parts"), editing.add(document, "output", "rules")]
    assert {name: document["nodes"][name] for name in names} == {
        "rules": {"node": "rules", "from": "fit"},
        "rules_2": {"node": "rules", "from": "fit"},
        "predict": {"node": "predict", "from": "parts.test", "using": "rules_2"},
        "output": {"node": "output", "from": "rules"},
    }
    assert editing.offered(document, "fit", "from") == ["raw", "parts.train", "parts.test"]


def test_links_follow_a_rename_and_close_over_a_removal():
    document = editing.editable(TEXT, "f")
    editing.rename(document, "parts", "halves")
    assert document["nodes"]["fit"]["from"] == "halves.train"
    editing.remove(document, "halves")
    assert document["nodes"]["fit"]["from"] == "raw"


def test_saving_keeps_comments_and_spellings():
    document = editing.editable(TEXT, "f")
    assert editing.text_of(document, TEXT) == TEXT
    document["nodes"]["parts"]["test_share"] = 0.25
    assert editing.text_of(document, TEXT) == TEXT.replace("0.5", "0.25")


def test_an_edit_does_not_reach_an_alias():
    text = "nodes:\n  a: &same {node: source, file: a.csv}\n  b: *same\n"
    document = editing.editable(text, "f")
    document["nodes"]["a"]["file"] = "new.csv"
    assert editing.editable(editing.text_of(document, text), "f")["nodes"]["b"]["file"] == "a.csv"


def test_a_flow_in_another_folder_reads_the_same_files(folder):
    files = ["a.csv", "sqlite:///s.db?table=t", "/data/b.csv", "postgresql:///shop"]
    document = {"nodes": {str(n): {"file": file} for n, file in enumerate(files)}}
    moved = [entry["file"] for entry in editing.moved(document, Path(), Path("flows"))["nodes"].values()]
    assert moved == ["../a.csv", "sqlite:///../s.db?table=t", *files[2:]]


@given(st.sets(st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_no_nodes_overlap_in_a_layout(pairs):
    links = [(str(start), str(end)) for start, end in sorted(pairs)]
    cells, _ = laid_out(list("0123456789"), links)
    assert all(cells[start][0] < cells[end][0] for start, end in links if start < end)
    assert all(a[0] != b[0] or abs(a[1] - b[1]) > 0.99 for n, a in cells.items() for m, b in cells.items() if n < m)
