"""Abstentions in the middle, and absence as a second response."""

from dataclasses import replace

import arviz as az
import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep import Ballot
from nonsep.data.ballots import MIDDLE, absences_of
from nonsep.data.screening import screen
from nonsep.plots.roll_calls import cutting_lines


@pytest.fixture(scope="module")
def drawn():
    return nonsep.simulate(members=40, roll_calls=100, abstentions=0.3)


@pytest.fixture(scope="module")
def ordered(drawn):
    return nonsep.fit(drawn.panel, abstentions="middle")


def error(run, drawn):
    return np.sqrt(np.mean((run.means(1, "nonseparable") - drawn.positions) ** 2))


def test_simulated_ballots_are_saved_and_read(tmp_path):
    session = (made := nonsep.simulate(abstentions=0.15, absences=0.1)).panel[1]
    shares = [(session.ballots == each).mean() for each in (Ballot.ABSTAINED, Ballot.ABSENT)]
    assert shares == pytest.approx([0.135, 0.1], abs=0.015)
    assert np.array_equal(
        nonsep.read(made.write(tmp_path / "a.csv")[0])[1].ballots, session.ballots
    )


def test_screening_counts_abstentions_as_dissent(drawn):
    session = drawn.panel[1]
    ballots = session.ballots.copy()
    ballots[:, 0], ballots[:5, 0] = Ballot.YEA, Ballot.ABSTAINED
    session = nonsep.Session.of_ballots(1, ballots, session.members, session.roll_calls)
    assert 1 not in screen(session).roll_calls["roll_call_id"]
    assert 1 in screen(replace(session, middle=True)).roll_calls["roll_call_id"]


def test_a_spell_of_absence_counts_once():
    ballots = np.array([[1, 4, 4, 4, -1, 3, 4, 5, 0, -2]], np.int8)
    assert absences_of(ballots).tolist() == [[-1, 1, 0, 0, 0, -1, 1, 0, 0, -1]]


def test_point_estimates_gain_from_abstentions(drawn):
    without, run = (
        nonsep.fit(drawn.panel, engine="map", abstentions=how) for how in (None, "middle")
    )
    assert error(run, drawn) < error(without, drawn)
    assert "abstentions were left out, which is" in " ".join(str(nonsep.summary(without)).split())
    assert "left out" not in str(nonsep.summary(run))
    assert run.fit["votes"][0] == run.panel[1].votes.size
    assert run.roll_calls.filter(parameter="width")["mean"].min() > 0
    right = nonsep.accuracy(run, "member").filter(model="nonseparable")["classification"].mean()
    assert right == pytest.approx(run.fit["classification"][0], abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"abstentions": "nay"}, "Choose from: missing, middle"),
        ({"abstentions": "middle", "model": "separable,wnominate"}, "knows only yeas and nays"),
        ({"abstentions": "middle", "model": "unfolding"}, "knows only yeas and nays"),
        ({"absences": "informative"}, "have no absences.*--absent"),
    ],
)
def test_what_cannot_be_fitted_is_refused(drawn, options, message):
    with pytest.raises(nonsep.NonsepError, match=message):
        nonsep.fit(drawn.panel, **options)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Estimated shape")
def test_every_question_knows_three_outcomes(ordered, drawn, tmp_path):
    run = ordered.save(tmp_path / "run")
    assert error(run, drawn) < 0.3
    tree = run.posterior(observed_data=True, log_likelihood=True, posterior_predictive=True)
    shares = [
        (tree[f"{g}/vote"] == MIDDLE).mean() for g in ("observed_data", "posterior_predictive")
    ]
    assert float(shares[1]) == pytest.approx(float(shares[0]), abs=0.01)
    theirs, ours = az.loo(tree, reff=1.0), nonsep.loo(run).row(0, named=True)
    assert [ours["elpd"], ours["p_loo"]] == pytest.approx([theirs.elpd, theirs.p], abs=0.02)

    placed = nonsep.score(run, drawn.panel[1].only(slice(3)))
    assert placed["votes"].min() == run.fit["roll_calls"][0]
    np.testing.assert_allclose(placed["mean"], run.means(1, "nonseparable")[:3].ravel(), atol=0.3)

    line = next(cutting_lines(run))
    assert {"a", "A"} <= set("".join(line.rows["votes"]))
    right = 1 - line.rows["errors"].sum() / run.fit["votes"][0]
    assert right == pytest.approx(run.fit["classification"][0], abs=0.01)
    assert "Abstentions lie between" in nonsep.write_report(run).read_text("utf-8")


@pytest.mark.slow
def test_loo_compares_only_the_same_outcomes(ordered, drawn):
    line = nonsep.fit(drawn.panel, dims=1, abstentions="middle")
    gain = nonsep.loo(ordered, against=line).row(0, named=True)
    assert gain["difference"] > 5 * gain["difference_se"]
    with pytest.raises(nonsep.NonsepError, match="outcomes differ: one counts abstentions"):
        nonsep.loo(ordered, against=nonsep.fit(drawn.panel, dims=1))
    fewer = nonsep.fit(drawn.panel[1].only(slice(30)), dims=1, abstentions="middle")
    with pytest.raises(nonsep.NonsepError, match="other members"):
        nonsep.loo(ordered, against=fewer)


def with_and_without(scale):
    drawn = nonsep.simulate(members=50, roll_calls=100, absences=0.2, absence_scale=scale)
    choices = ("informative", "missing")
    return drawn, *(nonsep.fit(drawn.panel, model="nonseparable", absences=how) for how in choices)


@pytest.mark.slow
def test_strategic_absence_is_recovered():
    drawn, run, ignoring = with_and_without(0.6)
    found = run.weights.filter(parameter="absence_scale").row(0, named=True)
    assert 0.3 < found["lower"] < 0.6 < found["upper"]
    assert error(run, drawn) < error(ignoring, drawn)
    assert "That is clear on" in " ".join(str(nonsep.summary(run)).split())
    missed = (run.panel[1].ballots == Ballot.ABSENT).sum(axis=1)
    assert np.corrcoef(missed, run.ideal_points.filter(dim=1)["habit"])[0, 1] > 0.7


@pytest.mark.slow
def test_absence_at_random_changes_nothing():
    _, run, ignoring = with_and_without(0)
    assert run.weights.filter(parameter="absence_scale")["upper"].item() < 0.15
    np.testing.assert_allclose(run.ideal_points["mean"], ignoring.ideal_points["mean"], atol=0.05)
    slopes = run.roll_calls.filter(pl.col("parameter").str.starts_with("absence_slope"))
    assert (slopes["lower"] * slopes["upper"]).max() < 0


@pytest.mark.slow
def test_repeats_share_their_parameters_in_the_dynamic_model(drawn):
    def part(label, columns):
        session = drawn.panel[1].only(roll_calls=columns)
        repeats = pl.when(pl.col("roll_call_id").is_between(41, 60)).then("roll_call_id")
        return replace(
            session, label=label, roll_calls=session.roll_calls.with_columns(same_as=repeats)
        )

    panel = replace(drawn.panel, sessions=(part(1, slice(60)), part(2, slice(40, None))))
    run = nonsep.fit(panel, model="dynamic", abstentions="middle", dims=1, omega=0.1)
    rows = run.roll_calls.pivot("session", index=["roll_call_id", "parameter"], values="mean")
    assert rows.drop_nulls()["roll_call_id"].n_unique() > 15
    np.testing.assert_allclose(*rows.drop_nulls()["1", "2"], atol=1e-5)
