"""Groups are put on one scale only if their links fix a shift, a stretch and a sign."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep import NonsepError, Panel, Session
from nonsep.data.careers import require_links
from nonsep.data.links import Group, attendance_blocks, find_gap
from nonsep.data.screening import screen

SIZE, ROLL_CALLS = 30, 100


def chambers(bridges=(), shared=0, count=2):
    """The `bridges` also sit in the second chamber. Even members are on the left."""
    rng = np.random.default_rng(1)
    people = np.arange(count * SIZE)
    places = people % 2 * 2 - 1 + 0.2 * rng.standard_normal(len(people))
    present = people[:, None] // SIZE == np.arange(count * ROLL_CALLS) // ROLL_CALLS
    present[list(bridges), ROLL_CALLS : 2 * ROLL_CALLS] = present[:, :shared] = True
    slopes, cuts = rng.standard_normal((2, count * ROLL_CALLS))
    yeas = 2 * slopes * (places[:, None] - cuts / 2) + rng.standard_normal(present.shape) > 0
    members = pl.DataFrame({"member_id": people, "hall": people // SIZE}).with_columns(
        person_id=pl.format("{}", "member_id"),
        name=pl.format("M{}", "member_id"),
        party=pl.Series(np.where(people % 2, "R", "L")),
    )
    roll_calls = pl.DataFrame({"roll_call_id": range(count * ROLL_CALLS)})
    return Session(1, np.where(yeas, 1, -1) * present, members, roll_calls)


def gap_in(session, dims=1):
    everyone = np.arange(len(session.votes))
    blocks = attendance_blocks(session.votes)
    return find_gap([Group(session.votes[:, block], everyone) for block in blocks], dims)


@pytest.mark.parametrize(
    ("links", "enough"),
    [
        ({}, False),
        ({"shared": 3}, False),
        ({"shared": 40}, True),
        ({"bridges": range(2)}, False),
        ({"bridges": range(12)}, True),
        ({"bridges": range(0, 24, 2)}, False),  # As many, but all of one party.
        ({"bridges": range(12), "count": 3}, False),
    ],
)
def test_links_are_judged_by_what_they_identify(links, enough):
    assert (gap_in(chambers(**links)) is None) == enough


def test_sparse_votes_are_no_gap():
    session = chambers(shared=2 * ROLL_CALLS)
    seen = np.random.default_rng(0).random(session.votes.shape) < 0.15
    assert gap_in(replace(session, votes=session.votes * seen), 2) is None


@pytest.mark.parametrize("how", [{}, {"engine": "map"}, {"model": "wnominate"}])
def test_the_refusal_names_the_groups(how):
    with pytest.raises(NonsepError, match=r"members \(.*M3\d.*one member votes.*--session hall"):
        nonsep.fit(chambers(bridges=[0]), dims=1, **how)


def test_its_advice_fits_them_apart():
    session = chambers(bridges=[0])
    table = session.members.drop("person_id").hstack(pl.DataFrame(session.votes))
    panel = nonsep.read(table, session="hall", yea=1, nay=-1)
    fitted = nonsep.fit(panel, dims=1, engine="map", low="party=L", high="party=R").fit
    assert fitted["members"].to_list() == [SIZE, SIZE]


@pytest.mark.parametrize("model", ["dynamic", "dwnominate"])
def test_sessions_that_a_few_careers_of_one_party_link(model):
    whole = chambers(bridges=[0, 2, 4])
    halves = np.arange(2 * ROLL_CALLS).reshape(2, -1)
    eras = tuple(replace(whole.only(roll_calls=half), label=n) for n, half in enumerate(halves))
    with pytest.raises(NonsepError, match="barely linked: 3 members vote in both"):
        nonsep.fit(Panel("eras", eras), model=model, dims=1)


@pytest.mark.parametrize(
    ("name", "labels"), [("senate", "79-119"), ("house", "113-117"), ("ep", "1-3,5")]
)
def test_no_real_legislature_is_refused(mirror, name, labels):
    sessions = [screen(each) for each in nonsep.load(name, labels)]
    assert [gap_in(each, 2) for each in sessions] == [None] * len(sessions)
    for pair in pairwise(sessions):
        require_links(pair, "dynamic", "Session", 2)
