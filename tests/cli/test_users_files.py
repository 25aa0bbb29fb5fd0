"""No command deletes or replaces a file that nonsep did not write."""

import shlex
import shutil
from pathlib import Path

import pytest
import typer

import nonsep
from nonsep import NonsepError
from nonsep.cli import app
from nonsep.studies.claims import SESSIONS

MINE = b"A year of work.\n"
POLES = "--low party=Left --high party=Right --dims 1"
# What each command needs in the folder before it runs, and a line that writes there.
WRITERS = {
    "demo": (None, "demo --out {out}"),
    "fit": (None, f"fit {{votes}} {POLES} --out {{out}}"),
    "update": ("published", "update {out}"),
    "report": (None, "report {run} --figures svg --latex --out {out}"),
    "export": (None, "export {run} --to csv,dta,rds --draws 2 --out {out}"),
    "compare": ("published", "compare {out} --against published"),
    "sensitivity": ("own", "sensitivity {out} --high region=South"),
    "score": (None, "score {run} {votes} --out {out}/scores.csv"),
    "dimensions": (None, "dimensions {votes} --most 1 --out {out}"),
    **{
        name: (None, f"{name} {{run}} {'1 2' * (name == 'contrast')} --out {{out}}/answer.csv")
        for name in ("ranks", "medians", "pivots", "contrast", "key-votes", "predict", "check")
    },
    "spectrum": ("own", "spectrum {out}"),
    "loo": ("own", "loo {out}"),
    "simulate": (None, "simulate --members 10 --roll-calls 10 --out {out}/votes.csv"),
    "montecarlo": (None, "montecarlo --replicates 1 --members 30 --roll-calls 60 --out {out}"),
    "replicate": (None, "replicate senate --out {out}"),
}
# `fetch` writes only in nonsep's own cache.
OTHERS = {"datasets", "fetch", "summary", "accuracy", "doctor"}


def run_line(line, **paths):
    app(
        shlex.split(line.format(**{k: v.as_posix() for k, v in paths.items()})),
        standalone_mode=False,
    )


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file()}


def plant(paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(MINE)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A file of votes, and a run of it."""
    folder = tmp_path_factory.mktemp("own")
    votes, _ = nonsep.simulate(members=30, roll_calls=60).write(folder / "votes.csv")
    run_line(WRITERS["fit"][1], votes=votes, out=folder / "run")
    return {"votes": votes, "run": folder / "run"}


def test_every_command_is_accounted_for():
    assert set(typer.main.get_command(app).commands) == {*WRITERS, *OTHERS}


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_leaves_files_with_its_names_intact(
    name, own, made_up_senate, tmp_path, monkeypatch
):
    start, line = WRITERS[name]
    before, clean = tmp_path / "before", tmp_path / "clean"
    if start == "published":
        nonsep.fit(nonsep.load("senate", 60), dims=1, out=before)
    elif start == "own":
        shutil.copytree(own["run"], before, ignore=shutil.ignore_patterns("loo.*", "spectrum.*"))
    else:
        before.mkdir()
    if name == "update":
        made_up_senate(seed=1)
    monkeypatch.setitem(SESSIONS, "senate", [60])
    run_line(line, out=shutil.copytree(before, clean), **own)
    written = files(clean) - files(before)
    assert written

    # All at once, and then without a run's own files, which would stop a fit before the rest.
    extras = {path for path in written if path.suffix not in (".json", ".parquet", ".nc")}
    for n, names in enumerate(dict.fromkeys(map(frozenset, (written, extras or written)))):
        out = shutil.copytree(before, tmp_path / str(n))
        plant(mine := [out / each for each in (*names, ".lock")])
        try:
            run_line(line, out=out, **own)
        except NonsepError as error:
            assert "--out" in str(error)  # noqa: PT017
        assert [path for path in mine if path.read_bytes() != MINE] == []


def test_folders_under_a_run_s_votes_outlive_a_refit(legislature, tmp_path):
    panel, options = legislature(), {"model": "separable", "out": tmp_path}
    [superseded] = (nonsep.fit(panel, **options).path / "votes").iterdir()
    backup = shutil.copytree(superseded, tmp_path / "votes/backup")
    mine = [tmp_path / "votes/raw/votes.parquet", superseded / "notes.txt", tmp_path / "draws/a.nc"]
    plant(mine := [*mine, tmp_path / "earlier/.partial/notes.txt"])
    panel[1].votes[0, :5] *= -1
    nonsep.fit(panel, **options)
    assert all(path.read_bytes() == MINE for path in mine)
    assert len(files(backup)) == 3
    assert files(superseded) == {Path("notes.txt")}


def test_draws_are_not_written_over_a_user_s(legislature, tmp_path):
    run = nonsep.fit(legislature(), model="separable", out=tmp_path)
    plant([mine := tmp_path / "draws/2-separable.nc"])
    with pytest.raises(NonsepError, match=r"2-separable\.nc exists already"):
        nonsep.fit(legislature(labels=(2,)), model="separable", out=tmp_path)
    assert mine.read_bytes() == MINE
    assert nonsep.open_run(tmp_path).manifest == run.manifest


def test_its_own_files_are_replaced_until_the_user_edits_one(awkward, own, tmp_path):
    out = tmp_path / "tables"
    nonsep.export(awkward, out=out)
    nonsep.export(nonsep.open_run(own["run"]), out=out)
    assert "nonseparable" not in (out / "fit.csv").read_text("utf-8")
    with (out / "weights.csv").open("ab") as file:
        file.write(MINE)
    edited = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(NonsepError, match=r"weights\.csv exists already"):
        nonsep.export(awkward, out=out)
    assert {path: path.read_bytes() for path in out.iterdir()} == edited
