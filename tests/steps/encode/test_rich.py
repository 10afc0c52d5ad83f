from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.feature_extraction.text import TfidfVectorizer

from assay import AssayError, steps
from assay.algorithms.ngrams import hashed_ngrams


def test_date_parts_are_local(trained):
    moment = datetime(2021, 1, 3, 23, 30, 36, tzinfo=ZoneInfo("America/New_York"))
    wanted = {"year": 2021, "quarter": 1, "week": 53, "day": 3, "weekday": 7, "weekend": 1, "day_of_year": 3}
    wanted |= {"hour": 23, "second": 36, "time": 23.51, "days": moment.timestamp() / 86400, "ksp": 2021 + 2.5 / 365}
    wanted |= {"time_sin": np.sin(2 * np.pi * 23.51 / 24), "season_cos": np.cos(2 * np.pi * 2.5 / 365)}
    frame = trained(steps.EncodeDate(parts=list(wanted)), {"d": [moment, None]}).frame
    assert frame.row(0) == pytest.approx(tuple(wanted.values()))
    assert set(frame.row(1)) == {None}


def test_each_column_gets_the_parts_that_it_has(trained):
    data = {"d": [date(2024, 2, 29)], "t": [time(7, 5)]}
    wanted = {"d_year": 2024, "d_month": 2, "d_day": 29, "d_weekday": 4, "t_hour": 7, "t_minute": 5}
    assert trained(steps.EncodeDate(), data).frame.row(0, named=True) == wanted
    assert trained(steps.EncodeDate(columns="s", parts="days"), {"s": [timedelta(hours=36)]}).frame.item() == 1.5
    with pytest.raises(AssayError, match='"d" has no hour'):
        trained(steps.EncodeDate(parts=["hour"]), data)


def test_the_hash_never_changes():
    def by_hand(text):
        state = 0
        for letter in text:
            state = (state ^ state >> 29 ^ ord(letter)) * 0x9E3779B97F4A7C15 % 2**64
        return state >> 44

    wanted = [" té", " té茶", "té茶", "té茶 ", "é茶 ", " a "]
    assert hashed_ngrams(["té茶", "a"]).items.tolist() == list(map(by_hand, wanted))


def test_texts_lie_as_they_do_under_scikit_learns_tfidf(trained):
    texts = ["Police Officer III", "police  officer", "Bus Operator", "bus driver", "Fire chief", "Chief of Police"]
    twin = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4)).fit_transform(texts).toarray()
    placed = trained(steps.EncodeText(columns=["t"]), {"t": texts}).frame.to_numpy()
    placed = placed / np.linalg.norm(placed, axis=1, keepdims=True)
    np.testing.assert_allclose(placed @ placed.T, twin @ twin.T, atol=1e-4)


def test_a_new_spelling_lands_by_its_kin_and_gaps_stay(trained):
    result = trained(steps.EncodeText(columns=["t"]), {"t": ["accountant", "engineer", "nurse"]})
    new = result.fitted.apply(pl.DataFrame({"t": ["Senior enginer", " ", None, "x" * 10**6]})).frame
    assert (result.frame.to_numpy() @ new.row(0)).argmax() == 1
    assert new.rows()[1:] == [(0, 0, 0), (None, None, None), (0, 0, 0)]


def test_images(trained, tmp_path):
    pixels = np.zeros((10, 20, 3), np.uint8)
    pixels[:, :10, 0] = 255
    Image.fromarray(pixels).save(tmp_path / "half.png")
    (tmp_path / "broken.png").write_text("no picture")
    data = {"p": ["half.png", "broken.png", None]}
    result = trained(steps.EncodeImage(columns=["p"], folder=str(tmp_path)), data)
    wanted = {"width": 20, "aspect": 2, "red": 0.5, "blue": 0, "hue_red": 0.5, "edges": 0.1, "edges_vertical": 0.1}
    assert {name: result.frame[f"p_{name}"][0] for name in wanted} == pytest.approx(wanted)
    assert result.frame["p_width"].null_count() == 2
    assert [notice.examples for notice in result.notices] == [{"broken.png": 1}]
    with pytest.raises(AssayError, match="Set `folder`"):
        trained(steps.EncodeImage(columns=["p"]), data)
