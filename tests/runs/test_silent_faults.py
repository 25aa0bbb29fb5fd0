"""Votes and options that would give a converged fit with a wrong meaning."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep import NonsepError
from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.studies.legislature import simulated_panel, simulated_session


@pytest.mark.parametrize(
    "poles",
    [
        {"low": "2:side1=low", "high": "2:side1=high"},
        {"low": "2:side1=high", "high": "2:side1=low"},
    ],
)
def test_the_same_poles_on_two_dimensions_are_refused(legislature, tmp_path, poles):
    with pytest.raises(NonsepError, match=r"dimension 2 .* dimension 1 do, so they cannot tell"):
        nonsep.fit(legislature(), out=tmp_path / "run", **poles)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("poles", "name"),
    [({"high": "side1=high"}, "pole 1:side1=high"), ({}, "high pole of dimension 1")],
)
def test_a_pole_that_one_session_lacks_is_named(legislature, caplog, poles, name):
    first, second = panel = legislature(labels=(1, 2))
    members = second.members.with_columns(pl.col("side1").replace("high", "renamed"))
    panel = replace(panel, sessions=(first, replace(second, members=members)))
    run = nonsep.fit(panel, dims=1, **poles)
    nonsep.export(run)
    for text in (caplog.text, (run.path / "export/README-nonsep.txt").read_text("utf-8")):
        assert f"The {name} matches nobody in Session 2," in text


@pytest.mark.parametrize(
    "options",
    [
        {"model": "wnominate", "bootstrap": 3},
        {"model": "separable"},
        {"model": "separable", "chain": False},
        {"model": "separable", "chain": False, "engine": "map"},
    ],
    ids=str,
)
def test_axes_without_poles_follow_the_session_before(options):
    """Three members change ends from session to session, and so does the longer tail."""
    rng, sessions = np.random.default_rng(0), []
    for label in range(1, 4):
        theta = np.append(np.linspace(-1, 1, 37), np.full(3, 3.0 * (-1) ** label))
        votes = draw_votes(rng, theta[:, None], draw_items(rng, np.array([[1.5]]), 150))
        session = simulated_session(label, votes, np.arange(40), np.zeros((40, 2), int))
        sessions.append(replace(session, poles=()))
    # Those three are newcomers each time.
    person = pl.when(pl.col("member_id") < 37).then("person_id")
    sessions = [
        replace(
            s, members=s.members.with_columns(person.otherwise(pl.col("person_id") + f"/{s.label}"))
        )
        for s in sessions
    ]
    run = nonsep.fit(simulated_panel("tails", *sessions), dims=1, **options)
    means = [run.means(label, options["model"])[:37, 0] for label in run.labels]
    assert np.corrcoef(means).min() > 0.9
    assert run.ideal_points.select(pl.col("mean").is_between("lower", "upper").all()).item()
    for label, model in run.sampled["session", "model"].rows():
        drawn = run.posterior(label, model)["posterior/theta"].mean(["chain", "draw"])
        np.testing.assert_allclose(drawn, run.means(label, model), atol=0.05)
    by_member = nonsep.accuracy(run, "member")
    assert by_member["classification"].mean() == pytest.approx(
        run.fit["classification"].mean(), abs=0.01
    )


def test_only_the_dimension_that_the_votes_lack_is_weak(legislature):
    run = nonsep.fit(legislature([[1.5]]))
    assert run.fit["anchored"].to_list() == [[True, False]] * 2
    assert "Fit with --dims 1." in " ".join(str(nonsep.summary(run)).split())


def test_two_real_dimensions_get_no_such_advice(chained):
    assert chained.fit["dimensions_seen"].unique().to_list() == [2]
    assert "--dims" not in str(nonsep.summary(chained))


def test_the_discrimination_is_tabulated(chained):
    posterior = chained.posterior(2, "nonseparable")["posterior"]
    expected = (posterior["beta"].values @ posterior["A"].values).mean(axis=(0, 1))
    table = chained.roll_calls.filter(session=2, model="nonseparable")
    wide = table.pivot("parameter", index="roll_call_id", values="mean")
    b = wide["discrimination[1]", "discrimination[2]"].to_numpy()
    np.testing.assert_allclose(b, expected, atol=1e-4)
    votes = chained.panel[2].votes
    margins = votes * (chained.means(2, "nonseparable") @ b.T + wide["alpha"].to_numpy())
    stated = chained.fit.filter(session=2, model="nonseparable")["classification"].item()
    assert (margins[votes != 0] > 0).mean() == pytest.approx(stated, abs=0.005)


def test_an_export_of_an_interrupted_run_says_what_is_missing(copy):
    fits = pl.read_parquet(copy / "fit.parquet")
    fits.head(3).write_parquet(copy / "fit.parquet")
    *_, readme = nonsep.export(nonsep.open_run(copy))
    missing = "missing: Session 2-3 (separable); Session 3 (nonseparable)."
    assert missing in readme.read_text("utf-8")


def blocs(count, label=1, dissent=False):
    rng, bloc = np.random.default_rng(label), np.arange(42) % count
    votes = rng.choice(np.int8([-1, 1]), (count, 100))[bloc] * (rng.random((42, 100)) > 0.1)
    if dissent:
        votes *= np.where(rng.random(votes.shape) < 0.1, -1, 1).astype(np.int8)
    sides = np.column_stack([np.array([-1, 1, 0])[bloc], rng.integers(-1, 2, 42)])
    return simulated_session(label, votes, np.arange(42), sides)


@pytest.mark.parametrize(
    ("count", "options", "words"),
    [
        (2, {}, "only two blocs (21 vote with"),
        (2, {"dims": 1, "model": "wnominate"}, "only two blocs"),
        (3, {}, "or fit with --dims 1."),
    ],
)
def test_party_line_votes_are_diagnosed(count, options, words):
    with pytest.raises(NonsepError, match=re.escape(words)):
        nonsep.fit(blocs(count), **options)


def test_one_such_session_does_not_stop_a_joint_model():
    panel = simulated_panel("blocs", blocs(2, 1, dissent=True), blocs(2, 2))
    assert nonsep.fit(panel, model="dwnominate", dims=1).labels == [1, 2]
