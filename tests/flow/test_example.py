import json
import shutil
from pathlib import Path


def test_the_example_goes_from_raw_files_to_evaluated_rules(cli):
    shutil.copytree(Path(__file__).parents[2] / "examples", "examples", ignore=shutil.ignore_patterns("*.assay"))
    assert "Late payments" in cli("run", "examples/churn.yaml").stdout
    again = json.loads(cli("run", "examples/churn.yaml", "--json").stdout)
    scores = again["scores"]["scores"]
    assert again["ran"] == []
    assert scores["intervals"]["accuracy"][0] > scores["baseline"]["accuracy"]
    assert {path.name for path in Path("out/churn").iterdir()} == {"by_term.csv", "model.json", "scores.html"}
