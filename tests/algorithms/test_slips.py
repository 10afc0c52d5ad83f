import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from assay.algorithms.slips import ANY, GRADES, LETTERS, folded, slip


@pytest.mark.parametrize(
    ("typed", "meant", "grade"),
    [
        ("rgeen", "green", "swaps"),
        ("GREEN ", "green", "swaps"),
        ("Brstol", "Bristol", "keys"),
        ("Brisstol", "Bristol", "keys"),
        ("Zurich", "Zürich", "keys"),
        ("St Louis", "St. Louis", "keys"),
        ("hqart attack", "heart attack", "letters"),
        ("he#rt #tt#ck", "heart attack", "keys"),
        ("Iceland", "Ireland", "letters"),
        ("Daniela", "Daniel", "letters"),
        ("rde", "red", "letters"),
        ("Iraq", "Iran", "short"),
        ("1qq32", "10032", "short"),
        ("ebok store", "ebook store", "keys"),
    ],
)
def test_grades(typed, meant, grade):
    assert GRADES[slip(typed, meant).grade] == grade


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Store 12", "Store 13"),
        ("Store 12", "Store 21"),
        ("Store 1", "Store 11"),
        ("Plan A", "Plan B"),
        ("Type I", "Type II"),
        ("XXL", "XXXL"),
        ("Premium", "Premium+"),
        ("AB+", "AB-"),
        ("1.5 litres", "15 litres"),
        ("typical angina", "atypical angina"),
        ("North Carolina", "South Carolina"),
        ("Austria", "Australia"),
        ("married", "unmarried"),
        ("Slovakia", "Slovenia"),
        ("ACGTACGTAA", "ACGTACGTCA"),
        ("m", "M"),
    ],
)
def test_different_things_are_never_spelling_slips(one, other):
    assert all(how is None or how.grade == ANY for how in (slip(one, other), slip(other, one)))


@pytest.mark.parametrize(("one", "other"), [("June", "July"), ("FuseA", "FuseP"), ("5 kg", "5 mg"), ("Male", "Mole")])
def test_short_words_take_more_than_the_default(one, other):
    how = slip(one, other)
    assert how is None or how.grade > LETTERS


@given(st.text("abAB 1-İ", max_size=7), st.text("abAB 1-İ", max_size=7))
def test_one_edit_agrees_with_the_edit_distance(typed, meant):
    a, b, how = folded(typed), folded(meant), slip(typed, meant)
    if OSA.distance(a, b) == 1 and min(len(a), len(b)) > 1:
        assert how.edits == 1
    if how and how.kind != "replacement":
        assert how.edits == OSA.distance(a, b)
