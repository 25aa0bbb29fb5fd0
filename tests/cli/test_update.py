"""Following a Congress while a made-up publisher adds to it."""

import numpy as np
import polars as pl
import pytest

import nonsep

MEMBERS, TURNCOAT = 40, 7


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Writes a Senate's first roll calls. From the 100th on, one senator votes the other way."""
    monkeypatch.setenv("NONSEP_MIRROR", str(tmp_path / "mirror"))

    def write(name, table):
        file = tmp_path / "mirror" / "voteview" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        table.write_csv(file)

    def publish(congress, roll_calls):
        rng, ids = np.random.default_rng(congress), np.arange(MEMBERS) + 1
        positions = np.where(ids % 2, 1.0, -1.0) + np.linspace(-1, 1, MEMBERS)
        votes = np.outer(positions, rng.normal(size=200)) + rng.normal(size=(MEMBERS, 200)) > 0
        votes[TURNCOAT - 1, 100:] ^= True
        about = {"congress": congress, "chamber": "Senate"}
        cast = {
            "rollnumber": np.tile(np.arange(roll_calls) + 1, MEMBERS),
            "icpsr": ids.repeat(roll_calls),
            "cast_code": np.where(votes[:, :roll_calls], 1, 6).ravel(),
        }
        people = {
            "icpsr": ids,
            "state_abbrev": "OH",
            "district_code": 0,
            "party_code": np.where(ids % 2, 200, 100),
            "bioname": [f"SENATOR {n}" for n in ids],
            "bioguide_id": [f"S{n}" for n in ids],
            **{f"{score}_dim{d}": 0.0 for score in ("nominate", "nokken_poole") for d in (1, 2)},
        }
        write(f"votes/S{congress}_votes.csv", pl.DataFrame(about | cast))
        write(f"members/S{congress}_members.csv", pl.DataFrame(about | people))
        parties = {"party_code": [100, 200], "party_name": ["Democrat", "Republican"]}
        write("parties/HSall_parties.csv", pl.DataFrame(about | parties))

    return publish


def test_update_refits_what_changed_and_names_who_moved(publish, command, tmp_path):
    publish(118, 100)
    publish(119, 100)
    run = nonsep.fit(nonsep.load("senate", "118-119"), dims=1, out=tmp_path / "run")
    fits, points = run.fit, run.ideal_points
    assert nonsep.update(run).refitted == []

    publish(119, 200)
    done = command("update", run.path)
    assert "Fitted again: 119." in done.stdout, done.stderr
    assert done.stdout.split("The largest moves")[1].split("SENATOR ")[1].startswith(f"{TURNCOAT} ")
    assert run.fit.row(0) == fits.row(0)
    assert run.fit["roll_calls"][1] > fits["roll_calls"][1]
    assert nonsep.open_run(run.path / "earlier" / "1").ideal_points.equals(points)


def test_a_run_of_files_has_nothing_to_fetch(demo, command):
    done = command("update", demo[1])
    assert done.returncode == 1
    assert "same fit again" in done.stderr
