import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from assay.algorithms import splits

codes = st.lists(st.integers(0, 5), min_size=2, max_size=60).map(np.array)
seeds = st.integers(0, 1000)


def test_splits_are_the_same_everywhere():
    assert [split.test.tolist() for split in splits.k_fold(7, 3)] == [[3, 5, 6], [0, 2], [1, 4]]
    assert splits.bootstrap(6, seed=1).train.tolist() == [0, 1, 1, 4, 4, 5]


@given(codes, st.integers(2, 10), seeds)
def test_folds_test_each_row_once_and_spread_each_class(classes, folds, seed):
    found = splits.k_fold(len(classes), folds, seed, classes)
    assert len(found) == min(folds, len(classes))
    assert sorted(np.concatenate([split.test for split in found])) == list(range(len(classes)))
    assert all(sorted([*split.train, *split.test]) == list(range(len(classes))) for split in found)
    counts = np.array([np.bincount(classes[split.test], minlength=6) for split in found])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


@given(codes, st.floats(0.01, 0.99), seeds)
def test_a_holdout_takes_its_share_of_each_class(classes, share, seed):
    split = splits.holdout(len(classes), share, seed, classes)
    assert len(split.test) == np.clip(round(share * len(classes)), 1, len(classes) - 1)
    expected = np.bincount(classes) * len(split.test) / len(classes)
    assert np.abs(np.bincount(classes[split.test], minlength=len(expected)) - expected).max() < 1


@given(codes.filter(np.ptp), seeds)
def test_no_method_divides_a_group(groups, seed):
    rows, classes = len(groups), np.arange(len(groups)) % 2
    folds = splits.k_fold(rows, 3, seed, classes, groups)
    others = [splits.holdout(rows, 0.3, seed, classes, groups), splits.bootstrap(rows, seed, groups)]
    assert sum(len(split.test) for split in folds) == rows
    for split in [*folds, *others, *splits.leave_one_out(rows, groups)]:
        assert len(split.test) and len(split.train) and not set(groups[split.test]) & set(groups[split.train])


def test_grouped_folds_are_even_and_stratified():
    groups = np.repeat(np.arange(100), np.arange(100) % 7 + 1)
    classes = (groups % 10 == 0).astype(int)
    found = splits.k_fold(len(groups), 5, 0, classes, groups)
    assert np.ptp([len(split.test) for split in found]) <= 7
    assert all(classes[split.test].any() for split in found)


def test_a_bootstrap_leaves_out_about_a_third():
    split = splits.bootstrap(20_000)
    assert len(split.train) == 20_000 and abs(len(split.test) / 20_000 - 0.368) < 0.01
    assert set(split.test) == set(range(20_000)) - set(split.train)


@given(codes.filter(np.ptp), st.integers(2, 8))
def test_a_split_by_time_trains_only_on_the_past(times, folds):
    found = splits.forward_folds(times, folds)
    assert 1 <= len(found) <= folds
    assert len(found[0].train) + sum(len(split.test) for split in found) == len(times)
    for split in [*found, splits.forward_holdout(times)]:
        assert times[split.train].max() < times[split.test].min()


def test_seeds_and_repeats_differ():
    tests = {tuple(splits.holdout(50, seed=seed, repeat=repeat).test) for seed in range(3) for repeat in range(3)}
    assert len(tests) == 9
