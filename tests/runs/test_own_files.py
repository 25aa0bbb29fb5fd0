"""Users' files, fitted into a folder that already holds a run."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import nonsep
from nonsep import NonsepError
from nonsep.runs.folders import default_folder

SETTINGS = {"dims": 1, "low": "party=Left", "high": "party=Right"}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pl.read_csv(nonsep.simulate(members=30, roll_calls=60).write("simulated.csv")[0])


def saved(table, name="votes.csv", sessions=()):
    parts = [table.select(pl.lit(label).alias("session"), pl.all()) for label in sessions]
    pl.concat(parts or [table]).write_csv(name)
    return nonsep.read(name)


def fit(panel, out="run"):
    return nonsep.fit(panel, out=out, jobs=1, **SETTINGS)


def test_the_next_term_s_file_extends_the_run(table):
    first = fit(saved(table, "term8.csv")).fit
    saved(table, "term9.csv")
    both = fit(nonsep.read("term8.csv", "term9.csv")).fit
    assert both["session"].to_list() == [8, 9]
    assert both.head(1).equals(first)


def test_other_votes_under_the_same_name_are_kept_apart(table):
    fit(saved(table), "runs/votes-1")
    assert default_folder(saved(table), **SETTINGS) == Path("runs/votes-1")
    own = saved(table)
    published = replace(own, sessions=(replace(own[1], fingerprint="f00d"),))
    assert default_folder(published, **SETTINGS) == Path("runs/votes-1.2")
    strangers = saved(table.with_columns(pl.col("name") + " of another body"))
    assert default_folder(strangers, **SETTINGS) == Path("runs/votes-1.2")
    with pytest.raises(NonsepError, match="none of these members"):
        fit(strangers, "runs/votes-1")
    with pytest.raises(NonsepError, match="cannot mix numbers with names"):
        fit(saved(table, sessions=["Spring", "Autumn"]), "runs/votes-1")


def test_a_renamed_session_is_not_chained_to_its_old_self(table):
    fit(saved(table, sessions=["Sprnig", "Autumn"]), "runs/votes")
    mended = saved(table, sessions=["Spring", "Autumn"])
    assert default_folder(mended, **SETTINGS) == Path("runs/votes.2")
    with pytest.raises(NonsepError, match="place of Spring, Autumn among them is unclear"):
        fit(mended, "runs/votes")


def test_corrected_details_reach_the_tables_without_a_new_fit(table):
    before = fit(saved(table)).ideal_points
    mend = [
        pl.col("name").replace("Simulated member 1", "Ada"),
        pl.col("party").replace("Centre", None),
    ]
    assert fit(saved(table.with_columns(mend))).ideal_points.equals(before.with_columns(mend))
    assert not Path("run/earlier").exists()


def test_only_the_run_s_own_files_are_set_aside(table):
    fit(saved(table), ".")
    fit(saved(table.head(29)), ".")
    earlier = nonsep.open_run("earlier/1")
    assert earlier.posterior()["posterior"].sizes["member"] == 30
    assert not list(earlier.path.glob("*.csv"))
