from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.models.interface import Task
from nonsep.models.linked import DYNAMIC
from nonsep.questions.parties import party_positions
from nonsep.runs.preparation import prepare
from nonsep.runs.settings import Settings
from nonsep.studies.legislature import simulated_panel, simulated_session

pytestmark = pytest.mark.slow

OMEGA = 0.25
# Member 0 misses the second session, and each session has members who sit only then.
SITTING = [[*range(t == 1, 40), *range(40 + 3 * t, 43 + 3 * t)] for t in range(4)]


@pytest.fixture(scope="module")
def walk():
    """A panel, and its seats' true positions."""
    rng = np.random.default_rng(0)
    sides = rng.integers(-1, 2, (52, 2))
    positions, sessions, truth = 1.5 * sides + rng.standard_normal((52, 2)), [], []
    for t, sitting in enumerate(SITTING):
        positions = positions + OMEGA * rng.standard_normal(positions.shape)
        items = draw_items(rng, np.array([[0.7, 0.25], [0.25, 0.6]]), 150)
        votes = draw_votes(rng, positions[sitting], items)
        sessions.append(simulated_session(t + 1, votes, np.array(sitting), sides[sitting]))
        truth.append(positions[sitting])
    return simulated_panel("walk", *sessions), np.vstack(truth)


@pytest.fixture(scope="module")
def run(walk):
    return nonsep.fit(walk[0], model="dynamic")


def test_all_sessions_share_one_scale_that_holds_the_truth(walk, run):
    theta = np.concatenate([run.posterior(t)["posterior/theta"] for t in run.labels], axis=2)
    np.testing.assert_allclose(theta.std(axis=2, ddof=1), 1, atol=1e-4)
    assert not np.allclose(theta[:, :, :43].std(axis=2, ddof=1), 1, atol=1e-3)
    found = run.ideal_points["mean"].to_numpy().reshape(-1, 2)
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(found.T, walk[1].T, strict=True)) > 0.97
    omega = run.weights.filter(pl.col("parameter").str.starts_with("omega"), session=1)
    assert (np.abs(omega["mean"] - OMEGA / walk[1].std(axis=0)) < 3 * omega["sd"]).all()
    cross = run.weights.filter(parameter="A[1,2]")
    assert cross["mean"].n_unique() == 1
    assert cross["lower"][0] > 0


def test_a_fixed_omega(walk):
    run = nonsep.fit(walk[0], model="dynamic", omega=0.001)
    assert run.ideal_points.filter(member_id=5, dim=1)["mean"].std() < 0.01


def distances(of_member):
    """Found and true, between the parties' medians in eight sessions of 60 members.

    Each session replaces a fifth of them. `of_member` gives how far out each member's party stands,
    from when the member came and from the session, both as shares of the whole period.
    """
    rng, came = np.random.default_rng(3), np.clip(np.arange(144) - 48, 0, None) // 12 / 7
    sides = np.column_stack([np.resize([-1, 1], 144), np.zeros(144, int)])
    own, sessions, truth = 0.5 * rng.standard_normal(144), [], []
    for t in range(8):
        sitting, own = np.arange(60) + 12 * t, own + 0.05 * rng.standard_normal(144)
        theta = (sides[:, 0] * of_member(came, t / 7) + own)[sitting]
        votes = draw_votes(rng, theta[:, None], draw_items(rng, np.array([[1.5]]), 300))
        sessions.append(simulated_session(t + 1, votes, sitting, sides[sitting]))
        truth.append(theta)
    run = nonsep.fit(simulated_panel("drift", *sessions), model="dynamic", dims=1)
    truth = np.array(truth) / np.std(truth)
    found = party_positions(run).filter(pl.col("party").is_null())["mean"].to_numpy()
    return found, np.median(truth[:, 1::2], axis=1) - np.median(truth[:, ::2], axis=1)


@pytest.mark.parametrize("growth", [0, 1], ids=["steady", "polarising"])
def test_the_distance_between_the_parties_is_recovered(growth):
    found, truth = distances(lambda came, _: 0.75 + growth * came)
    np.testing.assert_allclose(found, truth, rtol=0.1)
    assert (found[-1] > 1.5 * found[0]) == bool(growth)


def test_a_drift_that_all_members_share_is_found_though_understated():
    found, truth = distances(lambda _, now: 0.75 + 0.75 * now)
    assert np.corrcoef(found, truth)[0, 1] > 0.9
    assert 1.2 < found[-1] / found[0] < truth[-1] / truth[0]


def test_the_senate_has_polarised(mirror):
    run = nonsep.fit(nonsep.load("senate", "103-118"), model="dynamic", dims=1)
    gaps = party_positions(run).filter(pl.col("party").is_null())
    assert gaps.select(pl.corr("session", "mean", method="spearman")).item() >= 0.85


def test_gaps_count_and_a_new_party_starts_a_new_career(walk):
    def with_party(session, member, party):
        chosen = pl.when(pl.col("member_id") == member).then(pl.lit(party, pl.String))
        return replace(
            session, members=session.members.with_columns(party=chosen.otherwise("party"))
        )

    first, second, third, _ = walk[0]
    panel = replace(
        walk[0], sessions=(first, with_party(second, 2, None), with_party(third, 1, "New"))
    )
    settings = Settings()
    spec = DYNAMIC.specification(Task(tuple(prepare(panel, settings)), settings, 1))
    gaps = (spec.link.gaps * (spec.link.previous >= 0))[spec.reported]
    assert gaps[-43:].tolist() == [2, 0, *[1] * 38, 0, 0, 0]


def test_the_distance_is_between_the_medians(run):
    rows = party_positions(run).filter(session=2, dim=1)
    first, second, *_, gap = rows["mean"]
    assert gap == pytest.approx(abs(first - second), abs=1e-5)
    members = run.ideal_points.filter(session=2, dim=1, party=rows["party"][0])
    assert first == pytest.approx(members["mean"].median(), abs=0.1)


def test_the_summary_and_the_report_show_it(run):
    assert "substitutes" in str(nonsep.summary(run))
    page = nonsep.write_report(run).read_text(encoding="utf-8")
    assert all(f'id="{name}"' in page for name in ("careers", "party-medians", "party-distance"))
    assert "change of agenda" in page
    assert "standardised one by one" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "dynamic", "engine": "map"}, "only the native engine"),
        ({"model": "dynamic", "omega": 0}, "above 0"),
        ({"omega": 0.1}, "--omega is for --model dynamic"),
    ],
)
def test_mistakes(walk, options, message):
    with pytest.raises(nonsep.NonsepError, match=message):
        nonsep.fit(walk[0], **options)


def test_one_more_session_extends_a_run(walk, tmp_path):
    options = {"model": "dynamic", "dims": 1, "omega": 0.3, "out": tmp_path}
    nonsep.fit(replace(walk[0], sessions=walk[0].sessions[:2]), **options)
    run = nonsep.fit(replace(walk[0], sessions=walk[0].sessions[2:3]), **options)
    assert (run.labels, run.fit["key"].n_unique()) == ([1, 2, 3], 1)
