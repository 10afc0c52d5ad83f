"""On pure noise, steps that use the target must evaluate at chance. Fitted on all rows first, the same steps do not."""

import numpy as np
import polars as pl
import pytest

import assay

ROWS = 200


def noise(columns):
    chance = np.random.default_rng(0)
    return pl.DataFrame(chance.normal(size=(ROWS, columns))).with_columns(y=chance.permutation(ROWS) % 2)


def with_gaps():
    return noise(6).with_columns(pl.when(pl.col(f"column_{n}") > 0).then(f"column_{n - 3}") for n in (3, 4, 5))


def with_many_levels():
    return noise(4).with_columns((pl.exclude("y") * 40).cast(pl.Int64).cast(pl.String) + "x")


INDICATORS = {"step": "encode_onehot", "max_levels": 200, "min_count": 1}
CASES = {
    "class-mean imputation": (with_gaps, [{"step": "impute_mean", "by": ["y"]}], "tree"),
    "target encoding": (with_many_levels, [{"step": "encode_target"}], "linear"),
    "supervised binning": (lambda: noise(2), [{"step": "discretize_class", "merge": True}, INDICATORS], "bayes"),
    "supervised selection": (lambda: noise(400), [{"step": "select_anova", "keep": 20}], "linear"),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.filterwarnings("ignore::assay.AssayWarning")
def test_a_supervised_step_gains_nothing_on_noise(case):
    make, steps, model = CASES[case]
    table, options = make(), {"target": "y", "model": model, "folds": 5}
    honest = assay.evaluate(table, recipe=steps, **options)
    assert abs(honest.accuracy - 0.5) < 0.1

    fitted = assay.prepare(table, target="y", recipe=steps)
    leaked = fitted.frame if case == "class-mean imputation" else fitted.fitted.apply(table).frame
    assert assay.evaluate(leaked, recipe=[], **options).accuracy > 0.68


def test_the_advisor_gains_nothing_on_noise():
    table = pl.concat([with_gaps(), with_many_levels().drop("y").select(pl.all().name.prefix("l"))], how="horizontal")
    assert abs(assay.evaluate(table, target="y", model="tree", folds=5).accuracy - 0.5) < 0.1
