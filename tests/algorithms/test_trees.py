import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from assay.algorithms.trees import consult, node_arrays


@pytest.fixture(scope="module")
def fitted():
    chance = np.random.default_rng(0)
    rows = 1 + chance.integers(0, 9, (900, 3)) * 2.0**-22  # Thresholds fall between neighbouring float32 values.
    rows[:, 2] = chance.normal(size=900)
    rows[chance.random(rows.shape) < 0.1] = np.nan
    forest = RandomForestRegressor(5, random_state=0).fit(rows[:300], chance.normal(size=300))
    trees = [tree.tree_ for tree in forest.estimators_]
    return forest, rows, node_arrays(trees, [tree.value[:, 0, 0] for tree in trees])


def test_node_arrays_predict_as_scikit_learn_does(fitted):
    forest, rows, arrays = fitted
    np.testing.assert_allclose(consult(arrays, rows), forest.predict(rows))


@pytest.mark.parametrize("part", ["roots", "children", "features"])
def test_damaged_arrays_never_reach_the_kernel(fitted, part):
    _, rows, arrays = fitted
    with pytest.raises(ValueError, match="damaged"):
        consult(arrays | {part: arrays[part] + 10**6}, rows)
