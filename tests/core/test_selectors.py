import polars as pl
import pytest

import assay
from assay import steps

FRAME = pl.DataFrame(
    {
        "order_id": [1, 2, 3],
        "Net Pay": [1.0, 2, 4],
        "net_tax": [3, 4, 8],
        "flag": [0, 1, 0],
        "k": list("abc"),
        "y": [5.5, 6, 9],
    }
)


def taken(columns):
    return assay.Recipe([steps.ScaleZscore(columns=columns)], target="y").fit(FRAME).steps[0].columns


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (None, ["Net Pay", "net_tax"]),
        ({"match": "net*"}, ["net_tax"]),
        ({"exclude": "net pay"}, ["net_tax"]),
        ({"kind": "binary"}, ["flag"]),
        ("NET_PAY", ["Net Pay"]),
        (["y", "order_id", "y"], ["y", "order_id"]),
    ],
)
def test_selectors_skip_targets_ids_and_indicators_unless_named(columns, names):
    assert taken(columns) == names


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["k"], 'scale_zscore: column "k" is nominal .* takes numbers'),
        (["net_tx"], 'scale_zscore: column "net_tx" is not in the table. Did you mean "net_tax"'),
        ({"kinds": "numeric"}, 'no parameter "kinds"'),
    ],
)
def test_a_wrong_column_is_named(columns, message):
    with pytest.raises(assay.AssayError, match=message):
        taken(columns)
