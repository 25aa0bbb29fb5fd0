from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import log_ndtr

import nonsep
from nonsep.inference.placing import place
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.slices import sliced
from nonsep.numerics.lanes import pad


def test_the_draws_follow_the_posterior_found_on_a_grid():
    rng = np.random.default_rng(0)
    items, votes = rng.standard_normal((2, 12)), rng.choice([-1, 1], (1, 12))
    drawn = place(
        rng,
        PROBIT,
        sliced(votes),
        np.tile(pad(items), (4000, 1, 1)),
        np.tile([1.5, 0.5], (4000, 1, 1)),
    )
    grid = np.linspace(-5, 5, 2001)
    logs = log_ndtr(votes * (grid[:, None] * items[0] + items[1])).sum(axis=1)
    weights = np.exp(logs - ((grid - 0.5) / 1.5) ** 2 / 2)
    mean = np.average(grid, weights=weights)
    sd = np.average((grid - mean) ** 2, weights=weights) ** 0.5
    assert drawn.mean() == pytest.approx(mean, abs=0.08 * sd)
    assert drawn.std() == pytest.approx(sd, rel=0.05)


def test_those_left_out_of_a_fit_are_placed_at_their_true_positions():
    simulation = nonsep.simulate(members=200, roll_calls=200)
    [whole] = simulation.panel
    fitted, others = (
        replace(whole, votes=whole.votes[s], members=whole.members[s])
        for s in (slice(140), slice(140, None))
    )
    table = nonsep.score(nonsep.fit(fitted, model="nonseparable"), others)
    own = simulation.positions[:140]
    truth = (simulation.positions[140:] - own.mean(axis=0)) / own.std(axis=0, ddof=1)
    assert pl.Series(truth.ravel()).is_between(table["lower"], table["upper"]).mean() > 0.87
    assert table["sd"].mean() < 0.25


def test_a_file_is_matched_by_its_roll_calls_ids(awkward, tmp_path):
    session = awkward.panel[2]
    words = np.array(["No", "", "Yes"])[session.votes[10] + 1]
    columns = {
        f"V{j:03}": [word, ""]
        for j, word in zip(session.roll_calls["roll_call_id"], words, strict=True)
    }
    file = tmp_path / "new.csv"
    pl.DataFrame(
        {"name": ["Copy", "Absent"], **dict(reversed(columns.items())), "V999": "Yes"}
    ).write_csv(file)
    copy, absent = nonsep.score(awkward, nonsep.read(file), session=2).partition_by("name")
    assert (np.abs(copy["mean"] - awkward.means(2, "nonseparable")[10]) < 1.5 * copy["sd"]).all()
    assert copy["votes"][0] == np.count_nonzero(session.votes[10])
    assert absent["mean"].is_null().all()

    with pytest.raises(nonsep.NonsepError, match="Say with --session"):
        nonsep.score(awkward, nonsep.read(file))
    elsewhere = replace(session, roll_calls=session.roll_calls + 1000)
    with pytest.raises(nonsep.NonsepError, match="None of these roll calls"):
        nonsep.score(awkward, elsewhere, session=2)


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        ("session,name,roll_call,vote\n2,Ada,12,yea\n2,Ada,15,nay\n", None),
        ("session,name,roll_call,vote\n7,Ada,12,yea\n7,Ada,15,nay\n", "no fit for 7"),
        (
            "session,name,HR 12,HR 15,HR 16,HR 20\n2,Ada,yea,nay,nay,yea\n",
            "None of these roll calls",
        ),
    ],
)
def test_a_file_is_not_matched_by_guesswork(awkward, tmp_path, content, outcome):
    (file := tmp_path / "ada.csv").write_text(content)
    if outcome:
        with pytest.raises(nonsep.NonsepError, match=outcome):
            nonsep.score(awkward, nonsep.read(file))
    else:
        assert nonsep.score(awkward, nonsep.read(file))["session", "votes"].row(0) == (2, 2)


def test_a_few_votes_with_no_header_are_not_taken_for_the_first(awkward):
    with pytest.raises(nonsep.NonsepError, match="do not name their roll calls"):
        nonsep.score(awkward, nonsep.read(np.array([[1, 0, 1, 1], [0, 1, 1, 0]])), session=1)
