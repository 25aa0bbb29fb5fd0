import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

import nonsep


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"]], ids=" ".join)
def test_help_imports_nothing_heavy(command, arguments):
    done = command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("Usage:")
    assert {"typer", "numpy", "polars", "numba", "scipy"} & imported == {"typer"}


def test_summary_does_not_wait_for_the_compiler(command, demo):
    done = command("summary", demo[1], env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert {"polars", "numba", "scipy", "xarray"} & imported == {"polars"}


def test_the_demo_says_that_it_is_simulated(demo):
    done, folder = demo
    assert done.stdout.startswith("Simulated legislature (not real votes)")
    assert nonsep.open_run(folder).ideal_points["name"].str.starts_with("Simulated").all()


def test_results_go_to_standard_output_and_progress_to_standard_error(demo):
    done, _ = demo
    assert re.findall(r"^(\d) .* yes", done.stdout, re.MULTILINE) == list("1234")
    assert done.stderr.count("converged after") == 8
    assert "converged after" not in done.stdout


def test_summary_repeats_the_table_whole_in_a_narrow_terminal(command, demo):
    done, folder = demo
    narrow = command("summary", folder, env=os.environ | {"COLUMNS": "40"})
    assert narrow.stdout.splitlines()[:9] == done.stdout.splitlines()[:9]


def test_the_progress_bar_shows_in_a_terminal(tmp_path):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "nonsep", "demo", "--out", tmp_path],
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"COLUMNS": "40", "TERM": "xterm", "NO_COLOR": "1"},
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            # The count, and below it what a fit is doing.
            while not re.search(rb"[1-7]/8 [^\n]*\nSession \d, \w+: ", shown):
                more = os.read(screen, 4096)
                assert more
                shown += more
        finally:
            process.kill()
            os.close(screen)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit", "Say which votes"),
        ("fit --congress 900", "There is no Congress 900"),
        ("fit --congress 99-89", "runs backwards"),
        ("fit --congress 90", "no-mirror"),
        ("fit votes.csv --delegates", "for published data sets"),
        ("demo --jobs 0", "jobs must be a whole number"),
        ("summary .", "is not a run"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(command, tmp_path, arguments, message):
    done = command(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(f"Error: .*{message}.*", done.stderr.splitlines()[-1])
    assert not list(tmp_path.iterdir())


def test_the_cap_exits_with_an_error_and_a_higher_one_resumes(command, mirror, tmp_path):
    fit = ["fit", "--congress", "115-116", "--model", "separable", "--no-spectrum"]
    capped = command(*fit, "--max-iterations", 250, cwd=tmp_path)
    assert capped.returncode == 1
    assert re.search(r"^115 .* NO *\n116 +pending", capped.stdout, re.MULTILINE)
    assert "Raise --max-iterations" in capped.stderr
    assert command(*fit, cwd=tmp_path).returncode == 0
    assert nonsep.open_run(tmp_path / "runs/senate-115-116").fit["converged"].sum() == 2


def test_options_reach_the_run_which_then_needs_no_cache(command, mirror, tmp_path, monkeypatch):
    options = "--dims 1 --no-chain --seed 7 --minority 0.2 --min-votes 30 --jobs 1"
    poles = "--low party=republican --high party=democrat"
    done = command("fit", "--congress", 90, *options.split(), *poles.split(), "--out", tmp_path)
    assert done.returncode == 0
    shutil.rmtree(os.environ["NONSEP_CACHE"])
    monkeypatch.setenv("NONSEP_MIRROR", str(tmp_path / "no-mirror"))

    assert command("summary", tmp_path).stdout == done.stdout
    run = nonsep.open_run(tmp_path)
    expected = {"dims": 1, "chain": False, "seed": 7, "minority": 0.2, "min_votes": 30}
    assert expected.items() <= vars(run.settings).items()
    assert run.panel[90].votes.shape == run.fit["members", "roll_calls"].row(0)
    assert run.ideal_points.filter(party="Republican")["mean"].mean() < 0


def test_names_survive_a_pipe_with_a_windows_code_page(command, legislature, tmp_path):
    session = legislature()[1]
    members = session.members.with_columns(name=pl.lit("Dvořák"))
    nonsep.fit(replace(session, members=members), engine="map", out=tmp_path)
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Dvořák" in command("accuracy", tmp_path, "--by", "member", env=windows).stdout
