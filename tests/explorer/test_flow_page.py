import json
from pathlib import Path

import polars as pl
import pytest

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def people(folder):
    rows = "".join(f"{age},{'old' if age > 50 else 'young'}\n" for age in range(20, 80))
    Path("people.csv").write_text(f"age,kind\n{rows}")


def node(page, name):
    return page.locator(f"[data-node='{name}']")


def add(page, kind):
    page.get_by_role("button", name="Add node").click()
    page.get_by_role("dialog").get_by_role("button", name=kind, exact=True).click()
    node(page, kind).wait_for()
    page.get_by_role("dialog").wait_for(state="detached")


def run(page):
    page.get_by_role("button", name="Run", exact=True).click()


def test_build_and_run_a_flow_that_the_command_line_takes(explorer, expect, choose, cli):
    page = explorer(at="flow")
    add(page, "source")
    expect(page.get_by_role("alert")).to_contain_text('"file" is required')
    page.get_by_role("button", name="Browse").click()
    page.get_by_role("button", name="people.csv").click()
    expect(page.locator(".flow-result")).to_contain_text("young")
    add(page, "prepare")
    page.locator(".sidebar").get_by_label("Target").fill("kind")
    expect(node(page, "prepare")).to_contain_text("goal model")
    add(page, "evaluate")
    choose(page, "Model", "ripper")
    node(page, "prepare").click()
    expect(page.get_by_label("Name")).to_have_value("prepare")
    add(page, "rules")
    add(page, "output")
    page.get_by_label("File", exact=True).fill("rules.csv")
    expect(node(page, "output")).to_contain_text("rules.csv")
    run(page)
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_text("Ran 5 nodes; 0 unchanged.")).to_be_visible()
    node(page, "evaluate").press("Enter")
    expect(page.locator(".flow-result")).to_contain_text("anew inside each split")
    assert pl.read_csv("rules.csv")["coverage"].sum() == 60

    page.get_by_label("Folds").fill("3")
    expect(page.locator(".flow-result")).to_contain_text("its options changed")
    page.reload()
    expect(page.get_by_label("Folds")).to_have_value("3")
    run(page)
    expect(page.get_by_text("Ran 1 node; 4 unchanged.")).to_be_visible()
    found = json.loads(cli("run", "flow.yaml", "--json").stdout)
    assert (found["ran"], found["scores"]["evaluate"]["splits"]) == ([], 3)


def test_faults_are_shown_at_their_node_and_comments_are_kept(explorer, expect):
    Path("f.yaml").write_text("""# Mine.
nodes:
  raw: {node: source, file: ../people.csv}
  sums: {node: cube, from: raw, by: "<img src=x onerror=alert(1)>"}
""")
    page = explorer(at="flow")
    page.get_by_role("button", name="Open a flow").click()
    page.get_by_role("button", name="f.yaml").click()
    expect(page.get_by_role("alert")).to_contain_text("outside the folder")
    page.get_by_label("File", exact=True).fill("postgresql:///shop?table=t")
    expect(page.get_by_role("alert")).to_contain_text("not a file in the folder")
    page.get_by_label("File", exact=True).fill("people.csv")
    expect(node(page, "sums")).to_contain_text("<img")
    run(page)
    expect(page.get_by_role("alert")).to_contain_text('"<img src=x onerror=alert(1)>" is not in people.csv')
    expect(page.get_by_label("Name")).to_have_value("sums")
    assert Path("f.yaml").read_text().startswith("# Mine.\nnodes:\n  raw: {node: source, file: people.csv}")


def test_a_flow_starts_from_the_open_table(explorer, expect):
    page = explorer("people.csv", at="flow")
    page.get_by_role("button", name="Start from the open table").click()
    page.get_by_role("button", name="Run up to here").click()
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.locator(".flow-result")).to_contain_text("60 rows × 2 columns")
