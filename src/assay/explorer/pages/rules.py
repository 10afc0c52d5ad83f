"""Rules that predict the target."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field

from assay.api.rule_model import Rules
from assay.api.rules import rules
from assay.explorer.desk import Desk
from assay.explorer.parts.analysis import Analysis, Costs
from assay.explorer.parts.files import save_file
from assay.explorer.parts.layout import button
from assay.explorer.parts.rows import export_button, show_findings
from assay.mining.rules.options import Method, Multiclass
from assay.report.blocks import Page


class Options(BaseModel):
    method: Method = Field("ripper", description="ripper and irep prune, covering does not, and oner tests one column.")
    multiclass: Multiclass = Field("ordered", description="One list of rules, or a vote between pairs of classes.")
    max_conditions: int | None = Field(None, ge=1, title="Most conditions in a rule")
    max_rules: int | None = Field(None, ge=1, title="Most rules")
    min_coverage: int | None = Field(None, ge=1, title="Fewest rows for a rule")
    cost: Costs = []


def build(desk: Desk) -> None:
    def work(options: dict[str, Any]) -> Callable[[], Any]:
        bench = desk.bench

        def learn() -> tuple[Rules, Page]:
            # The model takes the recipe in, so that once it is saved it predicts from raw files.
            model = rules(bench.loaded, recipe=bench.recipe, **options)
            return model, model.page()

        return learn

    def draw(found: tuple[Rules, Page]) -> None:
        model, report = found

        def pick(place: int) -> None:
            page.rows.open(str(model.rules[place]), lambda: model.rows_of(place + 1))

        def save() -> None:
            hint = "It holds the fitted recipe too. `assay predict` applies it to a new file."
            save_file(desk, "Save the model", "model.json", model.save, hint=hint)

        def tools() -> None:
            export_button(desk, model.frame, "rules.csv")
            page.report_button(lambda: report)
            button("Save model", save, "save", quiet=True)

        show_findings(report.blocks, model.frame.rename({"description": "if", "prediction": "then"}), pick, tools)

    page = Analysis(desk, "rules", "Readable if-then rules that predict the target's class.")
    page.form(Options)
    page.action("Learn rules", "rule", work, draw, target="classes")
