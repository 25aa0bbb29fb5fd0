"""Real Senates, against an independent implementation of the same model."""

import numpy as np
import polars as pl
import pytest

import nonsep

MEAN, MEAN_IN_STANDARD_DEVIATIONS = 0.03, 0.5  # Whichever is larger.
STANDARD_DEVIATION = 0.2  # Relative.
CORRELATION = 0.999


@pytest.fixture
def reference(shared):
    return lambda name: pl.read_csv(shared / "reference" / f"{name}.csv", infer_schema_length=None)


def beside(expected, found, keys):
    both = expected.join(found, keys, suffix="_found")
    assert both.height == expected.height > 0
    return both


def assert_same_spread(both):
    ratio = pl.col("sd_found") / pl.col("sd")
    assert both.filter((ratio - 1).abs() > STANDARD_DEVIATION).to_dicts() == []


def assert_same_weights(run, expected):
    counts = ["session", "model", "members", "roll_calls", "votes"]
    assert set(run.fit.select(counts).rows()) == set(expected.select(counts).rows())
    both = beside(expected, run.weights, ["session", "model", "parameter"])
    allowed = pl.max_horizontal(MEAN, MEAN_IN_STANDARD_DEVIATIONS * pl.col("sd"))
    assert both.filter((pl.col("mean_found") - pl.col("mean")).abs() > allowed).to_dicts() == []
    assert_same_spread(both)
    assert not both["weakly_anchored"].any()


def test_senate_90(mirror, reference):
    run = nonsep.fit(nonsep.load("senate", 90), seed=2)
    assert_same_weights(run, reference("senate_weights").filter(run="90"))
    keys = ["model", "member_id", "dim"]
    both = beside(reference("senate_90_ideal_points"), run.ideal_points, keys)
    assert_same_spread(both)
    for points in both.partition_by("model", "dim"):
        assert np.corrcoef(points["mean"], points["mean_found"])[0, 1] >= CORRELATION


@pytest.mark.slow
def test_the_chain_from_89_to_99(mirror, reference):
    run = nonsep.fit(nonsep.load("senate", "89-99"))
    assert_same_weights(run, reference("senate_weights").filter(run="89-99"))
