"""What one session hands to the next."""

import numpy as np
import polars as pl

import nonsep
from nonsep.data.sessions import Session
from nonsep.models.interface import Prepared
from nonsep.runs.chaining import inherit

LEAST_PERSISTENCE = 0.6  # The true ρ is 1.


def session(people, sides, votes=None):
    votes = np.ones((len(people), 2), np.int8) if votes is None else np.array(votes, np.int8)
    members = pl.DataFrame({"member_id": range(len(people)), "person_id": list(people)})
    members = members.with_columns(name=pl.lit("Smith"))
    return Prepared(
        Session(1, votes, members, pl.DataFrame({"roll_call_id": [1, 2]})),
        np.array(sides, float).T,
        {},
    )


def residuals(earlier, means, later):
    return inherit(earlier, np.array(means, float).T, np.array([True]), later).residuals.T.tolist()


def test_members_are_linked_by_person_and_newcomers_have_no_residual():
    earlier = session("abcdef", [[-1, -1, 1, 1, 0, 0]])
    later = session("dnaef", [[1, 0, -1, 0, 0]])
    assert residuals(earlier, [[-3, -1, 1, 5, 0, 1]], later) == [[2, 0, -1, -0.5, 0.5]]


def test_a_residual_lapses_on_the_dimension_whose_pole_changed():
    earlier = session("abc", [[-1, -1, 1], [1, 1, 0]])
    later = session("ab", [[1, -1], [1, 1]])
    assert residuals(earlier, [[-3, -1, 1], [4, 0, 0]], later) == [[0, 1], [2, -2]]


def test_the_later_of_two_spells_feeds_forward_in_whichever_row():
    spells = [([1, 0], -1, -1), ([0, -1], 1, 2)]
    for order in (spells, spells[::-1]):
        votes, sides, means = zip(*order, ([1, 1], -1, -3), ([1, 1], 1, 8), strict=True)
        earlier = session("aabc", [sides], votes)
        assert residuals(earlier, [means], session("a", [[1]])) == [[-3]]


def test_a_dimension_that_had_no_poles_hands_on_no_residual():
    earlier, later = session("abc", [[0, 0, 0]]), session("abc", [[-1, 0, 1]])
    assert residuals(earlier, [[-3, 2, 1]], later) == [[0, 0, 0]]


def test_residuals_predict_the_next_session(chained):
    rho = chained.coefficients.filter(parameter="residual")
    assert rho["session"].to_list() == [2] * 4 + [3] * 4
    assert rho["mean"].min() > LEAST_PERSISTENCE


def test_unchained_sessions_are_as_if_fitted_alone(legislature):
    panel = legislature(labels=(1, 2))
    both = nonsep.fit(panel, model="separable", chain=False)
    assert both.weights.filter(session=2).equals(nonsep.fit(panel[2], model="separable").weights)


def test_a_gap_is_announced(legislature, caplog):
    run = nonsep.fit(legislature(labels=(1, 4)), model="separable")
    assert "Session 4 takes its residuals from 1, across a gap" in caplog.text
    assert "residual" in run.coefficients.filter(session=4)["parameter"]
