"""From a file to a fit."""

import shlex

import numpy as np
import polars as pl
import pytest

import nonsep

CONFIG = """
files = "votes.csv"
out = "run"
model = "separable"
dims = 1
chain = false
seed = 5
min-votes = 10
low = ["party=Left"]
high = "party=Right"
covariate = "member_id"
exclude = "vote_1:vote_10"
prior = { pole = 2.5 }
"""


def test_the_command_that_simulate_prints_recovers_the_truth(command, tmp_path):
    done = command("simulate", "--members", 50, "--roll-calls", 120, cwd=tmp_path)
    fitted = command(*shlex.split(done.stdout.splitlines()[-1])[1:], "--out", "run", cwd=tmp_path)
    assert fitted.returncode == 0, fitted.stderr
    truth = pl.read_csv(tmp_path / "simulated-truth.csv")
    points = nonsep.open_run(tmp_path / "run").ideal_points.filter(model="nonseparable")
    both = points.join(truth, ["member_id", "dim"])
    assert both.height == 100
    assert np.corrcoef(both["mean"], both["value"])[0, 1] > 0.95
    assert "difference" in command("loo", tmp_path / "run").stdout
    assert "Simulated member 50" in command("accuracy", tmp_path / "run", "--by", "member").stdout


def test_settings_come_from_a_toml_file_and_flags_overrule_it(command, tmp_path):
    nonsep.simulate(members=30, roll_calls=60).write(tmp_path / "votes.csv")
    (tmp_path / "fit.toml").write_text(CONFIG)
    done = command("fit", "--config", tmp_path / "fit.toml", "--seed", 6)
    assert done.returncode == 0, done.stderr
    run = nonsep.open_run(tmp_path / "run")
    settings = run.settings
    assert (settings.dims, settings.chain, settings.seed, settings.min_votes) == (1, False, 6, 10)
    assert (settings.low, settings.high) == (("1:party=Left",), ("1:party=Right",))
    assert (settings.covariates, settings.priors.pole) == (("member_id",), 2.5)
    assert run.fit["roll_calls"].item() <= 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["senat"], "neither a file nor one of the data sets"),
        (["senate", "--congress", "90", "--yea", "1"], "--yea is for your own files"),
        (["votes.csv", "--congress", "90"], "for published data sets"),
        (["--config", "wrong.toml"], "'colour', which is not a setting"),
        (["--config", "absent.toml"], "Cannot read absent.toml"),
    ],
)
def test_a_mistake_is_explained(command, tmp_path, arguments, message):
    (tmp_path / "wrong.toml").write_text("colour = 'red'")
    done = command("fit", *arguments, cwd=tmp_path)
    assert done.returncode == 1
    assert message in done.stderr
