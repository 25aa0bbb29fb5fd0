"""Poles, and the predictors that are built from them."""

import numpy as np
import polars as pl
import pytest

from nonsep import NonsepError
from nonsep.data.poles import parse_pole, pole_matrix
from nonsep.data.sessions import Pole
from nonsep.inference.specification import Priors, specify

MEMBERS = pl.DataFrame(
    {
        "name": ["Ash", "Birch", "Cedar", "Zúñiga"],
        "party": [100.0, 200.0, None, 100.0],
        "region": ["North", " south", "South", None],
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("party=Green", (1, "party", "Green")),
        (" 2 : home state = New York ", (2, "home state", "New York")),
        ("name=ASH, Bo: a=b", (1, "name", "ASH, Bo: a=b")),
    ],
)
def test_reading_a_pole(text, expected):
    dim, column, value = expected
    assert parse_pole(text, -1) == Pole(dim, -1, column, value)


@pytest.mark.parametrize("text", ["Green", "party=", "=Green", "0:party=Green", ""])
def test_a_pole_that_cannot_be_read(text):
    with pytest.raises(NonsepError, match="Write COLUMN=VALUE"):
        parse_pole(text, 1)


def test_poles_match_however_they_are_typed():
    low = [parse_pole(text, -1) for text in ("party=100", "2:Region=NORTH", "2:name=zúñiga")]
    high = [parse_pole(text, 1) for text in ("party=200", "2:region=South")]
    sides = pole_matrix(MEMBERS, low + high, 3)
    assert sides.T.tolist() == [[-1, 1, 0, -1], [-1, 1, 1, -1], [0, 0, 0, 0]]


def test_nobody_stands_at_both_poles():
    with pytest.raises(NonsepError, match="Both poles of dimension 1 take in Ash"):
        pole_matrix(MEMBERS, [parse_pole("party=100", -1), parse_pole("region=North", 1)], 1)


def test_predictors_that_do_not_vary_are_left_out():
    spec = specify(
        np.array([[-1.0, 1], [0, 1], [1, 1]]),
        separable=True,
        residuals=np.array([[0.5, 0.5], [0, 0], [-0.5, -0.5]]),
        covariates={"age": np.array([40.0, 50, 60]), "term": np.full(3, 0.1)},
        priors=Priors(pole=2, residual=3, covariate=4),
    )
    assert spec.terms == ("intercept", "age", "term", "residual", "pole")
    assert spec.present.tolist() == [[1, 1, 0, 1, 1], [1, 1, 0, 0, 0]]
    assert spec.design[0, 1].tolist() == [-1, 0, 1]
    assert spec.scales.tolist() == [10, 4, 4, 3, 2]
