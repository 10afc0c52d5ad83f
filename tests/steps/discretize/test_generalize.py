import pytest

from assay import AssayError, steps

PLACES = {"Europe": {"France": ["Paris", "Lyon"], "Monaco": ["Monaco"]}, "Asia": ["Japan"]}
AGES = {"young": {"child": "[0, 13)", "teen": "[13, 19]"}, "adult": ["(19, inf)"], "unknown": [-1]}


@pytest.mark.parametrize(
    ("level", "wanted"),
    [
        (1, ["France", "France", "Monaco", "Asia", "Mars", None]),
        (2, ["Europe", "Europe", "Europe", "Asia", "Mars", None]),
        (9, ["Europe", "Europe", "Europe", "Asia", "Mars", None]),
    ],
)
def test_labels_climb(trained, level, wanted):
    data = {"x": ["Paris", "France", "Monaco", "Japan", "Mars", None], "other": list("abcabc"), "n": [0, 1] * 3}
    frame = trained(steps.Generalize(hierarchy=PLACES, level=level), data).frame
    assert frame.to_dict(as_series=False) == data | {"x": wanted}


@pytest.mark.parametrize(
    ("level", "wanted"),
    [
        (1, ["child", "teen", "teen", "adult", "unknown", "-5", None]),
        (2, ["young"] * 3 + ["adult", "unknown", "-5", None]),
    ],
)
def test_numbers_climb_nested_bins(trained, level, wanted):
    result = trained(steps.Generalize(hierarchy=AGES, level=level), {"x": [0, 13, 19, 19.5, -1, -5, None]})
    assert result.frame["x"].to_list() == wanted
    assert result.fitted.output["x"].levels[-1] == "adult"


@pytest.mark.parametrize(
    ("hierarchy", "message"),
    [
        ({"a": ["x"], "b": ["x"]}, 'under "a" and under "b"'),
        ({"a": "[0, 5]", "b": "[5, 9)"}, "overlap"),
        ({"a": "[3, 1)"}, "no number"),
    ],
)
def test_a_value_has_one_place(hierarchy, message):
    with pytest.raises(AssayError, match=message):
        steps.Generalize(hierarchy=hierarchy)


def test_levels_may_be_listed_one_after_another(trained):
    flat = {"France": ["Paris"], "Europe": ["France", "Italy"], "Italy": ["Rome"]}
    assert (
        trained(steps.Generalize(hierarchy=flat, level=2), {"x": ["Paris", "Rome"]}).frame["x"].to_list()
        == ["Europe"] * 2
    )
    with pytest.raises(AssayError, match="itself"):
        steps.Generalize(hierarchy={"a": ["b"], "b": ["a"]})
