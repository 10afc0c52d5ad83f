import polars as pl
import pytest

import assay


@pytest.fixture
def trained():
    """Fits one step on a frame or a dict of columns, and gives the outcome: `.frame`, `.changes`, `.fitted`."""
    return lambda step, data, target=None, seed=0: assay.prepare(
        pl.DataFrame(data, strict=False), recipe=[step], target=target, seed=seed
    )
