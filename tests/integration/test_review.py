from pathlib import Path

import assay
from assay.integration.review import column_decisions, pair_decisions, with_suggestions

FILES = [Path(__file__).parents[2] / "examples" / "merge" / name for name in ("crm.csv", "billing.csv", "shop.jsonl")]


def test_a_declined_column_stays_apart_and_the_key_cannot_be_declined():
    plan = assay.integrate(FILES[:2]).plan
    decisions = {decision.entry.column: decision for decision in column_decisions(plan)}
    assert [name for name, decision in decisions.items() if decision.needed] == ["Cust #"]
    assert next(iter(decisions)) == "Balance"
    decisions["Weight (lb)"].decide(False)
    assert "Weight (lb)" in assay.integrate(FILES[:2], plan=plan).frame.columns


def test_a_doubtful_pair_is_open_until_it_is_accepted_or_declined():
    merge = assay.integrate(FILES)
    pair = next(decision for decision in pair_decisions(merge.plan) if "Jonas" in decision.entry.this)
    assert pair.accepted is None
    for accepted in (True, False):
        pair.decide(accepted)
        again = assay.integrate(FILES, plan=merge.plan)
        assert (pair.accepted, again.frame.height) == (accepted, merge.frame.height - accepted)
        assert pair.entry.this not in again.suggestions["this"]


def test_pairs_that_a_replay_doubts_join_the_plan_once():
    plan = assay.integrate(FILES).plan
    proposed, plan.sources[2].pairs = plan.sources[2].pairs, []
    suggestions = assay.integrate(FILES, plan=plan).suggestions
    assert proposed
    assert with_suggestions(with_suggestions(plan, suggestions), suggestions).sources[2].pairs == proposed
