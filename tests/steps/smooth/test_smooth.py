import numpy as np
import polars as pl
import pytest
from scipy import ndimage, signal

from assay import AssayError, steps

WAVE = np.sin(np.arange(400) / 20) + np.random.default_rng(0).normal(0, 0.3, 400)


@pytest.mark.parametrize(
    ("to", "wanted"),
    [
        ("mean", [2, 2, 2, 2, 12, 12, 12, 12]),
        ("median", [1.5] * 4 + [11.5] * 4),
        ("boundary", [0, 0, 0, 5, 10, 10, 10, 15]),
    ],
)
def test_bins(trained, to, wanted):
    result = trained(steps.SmoothBins(bins=2, to=to), {"x": [0, 1, 2, 5, 10, 11, 12, 15, None]})
    assert result.frame["x"].to_list() == [*wanted, None]


def test_a_tie_between_boundaries_goes_low(trained):
    assert trained(steps.SmoothBins(bins=1, to="boundary"), {"x": [0.1, 0.2, 0.3]}).frame["x"].to_list() == [
        0.1,
        0.1,
        0.3,
    ]


def test_the_median_agrees_with_scipy_away_from_the_ends(trained):
    ours = trained(steps.SmoothMedian(window=7), {"x": WAVE}).frame["x"].to_numpy()
    assert (ours[3:-3] == ndimage.median_filter(WAVE, 7)[3:-3]).all()
    assert ours[0] == pytest.approx(np.median(WAVE[:4]))


@pytest.mark.parametrize(("cutoff", "window"), [(0.1, 41), (0.01, 1201)])
def test_the_lowpass_agrees_with_scipy(trained, cutoff, window):
    ours = trained(steps.SmoothLowpass(cutoff=cutoff, window=window), {"x": WAVE}).frame["x"].to_numpy()
    padded = np.pad(WAVE, window // 2, "reflect", reflect_type="odd")
    assert ours == pytest.approx(signal.convolve(padded, signal.firwin(window, cutoff), "valid"))


def test_the_lowpass_keeps_a_trend_and_its_gaps(trained):
    trend = [None, 1.0, 2.0, None, None, 5.0, 6.0, 7.0]
    assert trained(steps.SmoothLowpass(), {"x": trend}).frame["x"].to_list() == pytest.approx(trend)


@pytest.mark.parametrize("step", [steps.SmoothMedian, steps.SmoothLowpass])
def test_order_and_groups(trained, step):
    table = pl.DataFrame({"x": WAVE, "t": range(400), "g": ["a"] * 150 + ["b"] * 250})
    apart = [trained(step(columns=["x"]), part).frame for part in table.partition_by("g")]
    mixed = table.sample(fraction=1, shuffle=True, seed=1)
    result = trained(step(order_by="t", by="g"), mixed).frame
    assert result["t"].equals(mixed["t"])
    assert result.sort("t").equals(pl.concat(apart))


@pytest.mark.parametrize("degree", [1, 3, 8])
def test_regression_agrees_with_numpy(trained, degree):
    t = 2e9 + np.arange(400.0)
    ours = trained(steps.SmoothRegression(using="t", degree=degree), {"t": t, "x": WAVE}).frame["x"].to_numpy()
    assert ours == pytest.approx(np.polynomial.Polynomial.fit(t, WAVE, degree)(t), abs=1e-7)


def test_regression_on_dates_leaves_gaps_and_what_it_cannot_predict(trained):
    days = pl.Series([1, 2, 3, 4, None]).cast(pl.Date)
    frame = trained(steps.SmoothRegression(using="t"), {"t": days, "x": [1, 4, 4, None, 99]}).frame
    assert frame["x"].to_list() == pytest.approx([1.5, 3, 4.5, None, 99])
    assert frame["t"].dtype == pl.Date


def test_refusals(trained):
    with pytest.raises(AssayError, match="odd"):
        steps.SmoothMedian(window=4)
    with pytest.raises(AssayError, match="using"):
        trained(steps.SmoothRegression(), {"x": [1, 2, 4]})
