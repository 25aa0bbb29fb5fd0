"""The compiled diagnostics, against ArviZ."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from nonsep.numerics.diagnostics import summarise

ROUNDING = 1e-8

CHAINS = {
    "independent": lambda noise: noise,
    "sticky": lambda noise: lfilter([1], [1, -0.95], noise, axis=1),
    "antithetic": lambda noise: lfilter([1], [1, 0.6], noise, axis=1),
    "one astray": lambda noise: noise + np.array([0, 0, 0, 2])[:, None, None],
    "one too wide": lambda noise: noise * np.array([1, 1, 1, 4])[:, None, None],
    "heavy tails": lambda noise: noise**5,
    "ties": lambda noise: noise.round(1),
}


@pytest.mark.parametrize("length", [250, 376])
@pytest.mark.parametrize("kind", CHAINS)
def test_agrees_with_arviz(kind, length):
    draws = CHAINS[kind](np.random.default_rng(length).standard_normal((4, length, 12)))
    axes = {"chain_axis": 0, "draw_axis": 1}
    expected = {
        "mean": draws.mean(axis=(0, 1)),
        "sd": draws.std(axis=(0, 1), ddof=1),
        "lower": np.quantile(draws, 0.025, axis=(0, 1)),
        "upper": np.quantile(draws, 0.975, axis=(0, 1)),
        "ess_bulk": array_stats.ess(draws, method="bulk", **axes),
        "ess_tail": array_stats.ess(draws, method="tail", prob=(0.05, 0.95), **axes),
        "r_hat": array_stats.rhat(draws, method="rank", **axes),
    }
    for name, found in vars(summarise(draws)).items():
        np.testing.assert_allclose(
            found, expected[name], rtol=ROUNDING, atol=ROUNDING, err_msg=name
        )


def test_many_parameters_keep_their_places():
    draws = np.random.default_rng(0).standard_normal((4, 100, 300, 2))
    summary = summarise(draws)
    np.testing.assert_allclose(summary.mean, draws.mean(axis=(0, 1)), atol=ROUNDING)
    assert summary.ess_bulk[-1, 0] == pytest.approx(summarise(draws[..., -1, :]).ess_bulk[0])


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("broken", [np.nan, np.inf, -np.inf])
def test_a_draw_that_is_not_finite_cannot_pass_or_spoil_its_neighbours(broken):
    draws = np.random.default_rng(0).standard_normal((4, 100, 3))
    sound = summarise(draws)
    draws[2, 7, 1] = broken
    found = summarise(draws)
    assert np.isnan([found.ess_bulk[1], found.ess_tail[1], found.r_hat[1]]).all()
    np.testing.assert_array_equal(found.r_hat[::2], sound.r_hat[::2])


def test_draws_that_differ_only_in_their_last_bits_are_ranked_by_them():
    steps = np.random.default_rng(0).integers(500, size=(4, 100, 1))
    found, expected = summarise(1 + steps * 2.0**-52), summarise(steps)
    assert found.ess_bulk == pytest.approx(expected.ess_bulk)
