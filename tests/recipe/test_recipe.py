from pathlib import Path

import pytest

import assay
from assay import steps
from assay.io.documents import parse_yaml


def test_yaml_keeps_levels_as_they_were_typed():
    assert parse_yaml("[NO, 010, 2020-01-02, 1_000, on, 12, 0.5, true]", "r") == [
        "NO",
        "010",
        "2020-01-02",
        "1_000",
        "on",
        12,
        0.5,
        True,
    ]


def test_awkward_text_survives_saving(folder):
    levels = ["NO", "010", "1e3", "true", "null", "a: b", " x", "#", "2020-01-02", "0x1F", "é\n"]
    recipe = assay.Recipe([steps.EncodeOrdinal(columns=["*", 2010], levels=levels)], "y", about={"source": "a: b"})
    recipe.save("r.yaml")
    assert assay.Recipe.of("r.yaml") == recipe


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n  - step: scale_zscore\n   columns: [a]", "r.yaml, line 3: this is not valid YAML"),
        ("", "this is not a recipe"),
        ("step: []", 'no key "step". Did you mean "steps"'),
        ("steps: [scale_zscore]", "step 1: an entry names its step"),
        (
            "steps: [{step: scale_minmax, hihg: 2}]",
            'step 1: scale_minmax: there is no parameter "hihg". Did you mean "high"',
        ),
        ("steps: [{step: scale_minmax, low: tea}]", 'parameter "low": input should be a valid number'),
        ("format: 2\nsteps: []", "Upgrade assay"),
        ("steps: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("[" * 10_000, "not valid YAML"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)), "more than"),
    ],
    ids=range(10),
)
def test_a_bad_recipe_gets_one_message(text, message, folder):
    Path("r.yaml").write_text(text)
    with pytest.raises(assay.AssayError, match=message):
        assay.Recipe.of("r.yaml")
