"""What is learned from a column does not grow with its number of different values."""

from datetime import datetime, timedelta

import polars as pl
import pytest

import assay
from assay import steps
from assay.engines.local import LocalTable
from assay.steps.parse.base import text_tallies


@pytest.fixture
def few_tallied(monkeypatch):
    monkeypatch.setattr("assay.steps.parse.base.MOST_TALLIED", 50)


@pytest.mark.parametrize("odd", [(9000, "$9,000.00"), (1000.05, "$1,000.05"), (None, "ask")])
def test_very_many_amounts_are_tallied_by_form(few_tallied, odd):
    frame = pl.DataFrame({"paid": [*(f"${n:,}.00" for n in range(1, 5000)), odd[1], None]})
    tally = text_tallies(LocalTable.of(frame), ["paid"], [])["paid"]
    assert tally.height < 10 and tally["count"].sum() == 5000
    assert assay.prepare(frame).frame["paid"].to_list() == [*range(1, 5000), odd[0], None]


def test_very_many_timestamps_keep_their_evidence_of_order(few_tallied):
    times = [datetime(2024, 3, 1) + timedelta(seconds=7 * n) for n in range(3000)] + [datetime(2024, 3, 13)]
    frame = pl.DataFrame({"at": [f"{time:%m/%d/%Y %H:%M:%S}" for time in times]})
    assert text_tallies(LocalTable.of(frame), ["at"], ["at"])["at"].height == 7
    assert assay.prepare(frame).frame["at"].to_list() == times


def test_levels_beyond_the_cap_share_one_mean():
    frame = pl.DataFrame({"k": [*"aaaabbbcd", None], "y": [1.0, 2, 3, 6, 4, 5, 6, 10.5, 20.5, 0]})
    fitted = assay.prepare(frame, target="y", recipe=[steps.EncodeTarget(columns=["k"], max_levels=2, smooth=0)]).fitted
    assert fitted.apply({"k": [*"abcz"]}).frame["k"].to_list() == pytest.approx([3, 5, 15.5, 15.5])


def test_the_advisor_caps_the_levels(monkeypatch):
    monkeypatch.setattr("assay.advisor.encoding.MOST_MEANS", 45)
    frame = pl.DataFrame({"shop": [f"{'abcdefghij'[n % 10] * 4} {'klmnopq'[n % 7] * 4}" for n in range(1400)]})
    recipe = assay.prepare(frame.with_columns(y=pl.int_range(1400) % 3 == 0), target="y").recipe
    assert [step.spec()["max_levels"] for step in recipe.steps if step.step == "encode_target"] == [45]
