import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nonsep.data.screening import screen
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.sources.datasets import load


def session_of(votes):
    votes = np.array(votes, dtype=np.int8)
    members = pl.DataFrame({"member_id": np.arange(votes.shape[0])})
    return Session(1, votes, members, pl.DataFrame({"roll_call_id": np.arange(votes.shape[1])}))


@pytest.mark.parametrize(("members", "kept"), [(39, (39, 20)), (40, (0, 0))])
def test_a_minority_of_exactly_the_limit_is_too_small(members, kept):
    votes = np.ones((members, 20))
    votes[0] = -1
    assert screen(session_of(votes)).votes.shape == kept


def test_dropping_a_member_can_drop_a_roll_call_and_then_another_member():
    votes = [[1, 1, 1], [-1, -1, 1], [1, 0, 1], [0, 0, -1]]
    assert screen(session_of(votes), min_votes=2).votes.tolist() == [[1, 1], [-1, -1]]


@given(st.integers(0, 2**32), st.floats(0, 0.4), st.integers(1, 6))
def test_what_is_left_meets_both_limits_and_keeps_its_labels(seed, minority, min_votes):
    votes = np.random.default_rng(seed).choice([-1, 0, 1], size=(12, 15), p=[0.2, 0.4, 0.4])
    left = screen(session_of(votes), minority, min_votes)
    rows, columns = left.members["member_id"], left.roll_calls["roll_call_id"]
    assert np.array_equal(left.votes, votes[rows.to_numpy()][:, columns.to_numpy()])
    assert all(np.count_nonzero(row) >= min_votes for row in left.votes)
    for column in left.votes.T.tolist():
        yeas, nays = column.count(1), column.count(-1)
        assert min(yeas, nays) / (yeas + nays) > minority


@pytest.mark.parametrize("limits", [{"minority": 2.5}, {"minority": np.nan}, {"min_votes": -1}])
def test_impossible_limits(limits):
    with pytest.raises(NonsepError, match="must be"):
        screen(session_of([[1]]), **limits)


def test_real_senates_screen_to_the_reference_counts(shared, mirror):
    reference = pl.read_csv(shared / "reference" / "senate_weights.csv")
    expected = set(reference.select("session", "members", "roll_calls", "votes").rows())
    screened = map(screen, load("senate", reference["session"]))
    assert {(s.label, *s.votes.shape, np.count_nonzero(s.votes)) for s in screened} == expected
