"""The example, the command and the folder that it writes."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import assay
from assay.core.errors import AssayError, AssayWarning, UsageError

FILES = ["crm.csv", "billing.csv", "shop.jsonl"]


@pytest.fixture(autouse=True)
def example(folder):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "merge", folder, dirs_exist_ok=True)


def test_three_customer_files():
    merge = assay.integrate(FILES)
    frame = merge.frame
    assert frame["cust-id"].to_list() == [*(f"C-{number:03}" for number in range(1, 12)), None, None]
    assert frame["tier"].to_list() == [*"ABCABCABBCA", None, None]
    assert frame["weight_kg"][2] == pytest.approx(121.3 * 0.45359237)
    assert frame["balance", "Balance (€)"].row(3) == (1310, 1205.2)
    assert frame["newsletter"].to_list() == ["yes", None, "no", None, "yes", None, "yes", *[None] * 4, "no", "yes"]
    assert str(frame["dob"][12]) == "1993-05-03"
    assert merge.provenance["tier", "weight_kg", "newsletter"].row(2) == ("crm", "billing", "shop")
    assert merge.conflicts.select("entity", "column", "value", "kept").rows() == [
        ("C-001", "name", "Anne Whitlock", "Ann Whitlock"),
        ("C-004", "city", "Hull", "Leeds"),
    ]
    assert merge.unmatched.select("source", "source_row").rows() == [
        ("crm", 10),
        ("billing", 9),
        ("shop", 5),
        ("shop", 6),
    ]
    assert merge.suggestions["kind"].to_list() == ["column", "pair"]


def test_the_command_writes_the_table_and_its_account(cli):
    result = cli("integrate", *FILES, "-o", "all.parquet")
    assert result.exit_code == 0
    assert "8 of 9 rows matched" in result.stdout
    assert {path.name for path in Path("all.assay").iterdir()} == {
        *("plan.yaml", "provenance.parquet", "links.parquet", "conflicts.csv", "unmatched.csv"),
        *("suggestions.csv", "report.html", "merge.json"),
    }
    assert pl.read_parquet("all.assay/provenance.parquet").shape == pl.read_parquet("all.parquet").shape
    assert json.loads(cli("integrate", *FILES, "--json").stdout)["rows"] == 13


def test_an_edited_plan_is_used_and_never_replaced(cli):
    cli("integrate", *FILES, "-o", "all.csv")
    plan, own = Path("all.assay/plan.yaml"), Path("all.assay/notes.txt")
    edited = plan.read_text("utf-8") + "priority: [billing]  # Mine.\n"
    plan.write_text(edited, "utf-8")
    own.write_text("mine")
    for _ in range(2):
        refused = cli("integrate", *FILES, "-o", "all.csv")
        assert refused.exit_code == 1
        assert "edited by hand" in refused.stderr
        assert cli("integrate", *FILES, "-o", "all.csv", "--plan", plan).exit_code == 0
    assert (plan.read_text("utf-8"), own.read_text()) == (edited, "mine")
    assert pl.read_csv("all.csv")["city"][3] == "Hull"


def test_a_plan_replays_on_later_files_in_any_order():
    plan = assay.integrate(FILES).plan
    Path("billing.csv").write_text("Balance;Cust #;Tier;Weight (lb);Age;City\n5,50 €;12;3;100,0;30;Ely\n", "utf-8")
    with pytest.warns(AssayWarning, match="none of its rows matched"):
        frame = assay.integrate(FILES[::-1], plan=plan).frame
    assert frame["cust-id", "tier", "weight_kg"].row(10) == ("C-012", "C", 45.359237)
    Path("billing.csv").write_text("Cust #;Tier\n12;3\n")
    with pytest.raises(AssayError, match=r'billing: there is no column "Weight \(lb\)"'):
        assay.integrate(FILES, plan=plan)


def test_an_input_is_never_overwritten(cli):
    before = Path("billing.csv").read_bytes()
    assert cli("integrate", *FILES, "-o", "billing.csv").exit_code == 1
    assert Path("billing.csv").read_bytes() == before


def test_preparing_the_result_leaves_the_account_of_the_merge():
    assay.integrate(["crm.csv", "billing.csv"], "out.csv", no_report=True)
    with pytest.raises(AssayError, match="account of a merge"):
        assay.prepare("out.csv", "out.parquet")


def test_a_fitted_recipe_is_never_replaced():
    assay.prepare("crm.csv", "out.csv", no_report=True)
    with pytest.raises(AssayError, match="fitted recipe"):
        assay.integrate(FILES, "out.csv")


@pytest.mark.parametrize("options", [{"sources": ["crm.csv"]}, {"sources": "crm.csv"}, {"policy": "best"}])
def test_bad_usage(options):
    with pytest.raises(UsageError):
        assay.integrate(**{"sources": FILES} | options)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "Upgrade"), ({"polcy": "vote"}, "no such key"), ({"priority": ["cmr"]}, 'Did you mean "crm"')],
)
def test_a_bad_plan(change, message):
    with pytest.raises(AssayError, match=message):
        assay.integrate(FILES, plan=assay.integrate(FILES).plan.spec() | change)


def test_one_of_three_sources_may_lack_the_given_key():
    with pytest.warns(AssayWarning, match='shop: it could not be matched on "cust-id"'):
        assert assay.integrate(FILES, key="cust-id").frame.equals(assay.integrate(FILES).frame)
    with pytest.raises(UsageError, match="no column of shop"):
        assay.integrate(["crm.csv", "shop.jsonl"], key="cust-id")
