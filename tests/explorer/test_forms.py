"""Generated forms, without a browser."""

import pytest
from nicegui import Client, ui

from assay import steps
from assay.core.errors import AssayError
from assay.explorer.parts.forms import Form


@pytest.fixture(autouse=True)
def page():
    with Client(ui.page("/")) as client:
        yield
    client.delete()


@pytest.mark.parametrize("kind", steps.all_steps().values(), ids=lambda kind: kind.step)
def test_typing_what_a_form_shows_gives_the_same_step(kind):
    step = kind(**kind.example)
    shown = Form(kind, step.spec())
    given = [name for name in step.spec() if name != "step"]
    typed = Form(kind, {}, choices={n: list(c.options) for n, c in shown.controls.items() if isinstance(c, ui.select)})
    for name in given:
        typed.controls[name].value = shown.controls[name].value
    assert typed.parsed().model_dump() == step.model_dump()


def test_lists_and_mappings_need_no_brackets_and_text_stays_text():
    cuts, recode, derive = Form(steps.DiscretizeCuts, {}), Form(steps.Recode, {}), Form(steps.Derive, {})
    cuts.controls["cuts"].value = "1, 2.5"
    recode.controls["mapping"].value = "NO: Norway, 007: null"
    derive.controls["name"].value, derive.controls["expression"].value = "true", "'a: b'"
    assert cuts.values == {"cuts": [1, 2.5]}
    assert recode.values == {"mapping": {"NO": "Norway", "007": None}}
    assert derive.values == {"name": "true", "expression": "'a: b'"}


def test_a_field_that_cannot_be_read_is_blamed_and_its_last_value_is_not_used():
    form = Form(steps.DiscretizeCuts, {"cuts": [1]})
    form.controls["cuts"].value = "[1, 2"
    with pytest.raises(AssayError) as error:
        form.parsed()
    assert form.blame(str(error.value)) and form.controls["cuts"].props["error"]
