"""What every test shares: no user's cache, no internet, and the real data where it is at hand."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings
from polars.testing import assert_frame_equal

from nonsep.data.containers import Panel, Pole, Session
from nonsep.engines.stan.program import find_cmdstan
from nonsep.model.simulation import draw_items, draw_votes

settings.register_profile(
    "nonsep",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("nonsep")


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """Covers fixtures of a wider scope, which are set up before `_isolated`."""
    folder = tmp_path_factory.mktemp("offline")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NONSEP_CACHE", str(folder / "cache"))
        patch.setenv("NONSEP_MIRROR", str(folder / "no-mirror"))
        yield


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """An empty cache, and a mirror folder that does not exist."""
    folder = tmp_path_factory.mktemp("isolated")
    monkeypatch.setenv("NONSEP_CACHE", str(folder / "cache"))
    monkeypatch.setenv("NONSEP_MIRROR", str(folder / "no-mirror"))


def _lacking(what):
    (pytest.fail if os.environ.get("NONSEP_NO_SKIPS") == "1" else pytest.skip)(f"needs {what}")


@pytest.fixture
def cmdstan(request, monkeypatch):
    """Needs CmdStan. The program is compiled once, into pytest's own cache."""
    if find_cmdstan() is None:
        _lacking("CmdStan")
    monkeypatch.setenv("NONSEP_CACHE", str(request.config.cache.mkdir("stan")))


@pytest.fixture
def rscript(tmp_path):
    """Runs R code, with pscl attached, in `tmp_path`."""
    found = shutil.which("Rscript")
    if not found or subprocess.run([found, "-e", "library(pscl)"], capture_output=True).returncode:
        _lacking("R with pscl")

    def run(code):
        script = f"library(pscl)\n{code}\n"
        subprocess.run([found, "-"], input=script, text=True, cwd=tmp_path, check=True)

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of real votes and reference values, which may not be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        _lacking("the real data in ../shared, beside the repository")
    return folder


@pytest.fixture
def mirror(shared, monkeypatch):
    """Fetch from the copy of the publishers' files."""
    folder = shared / "data" / "mirror"
    monkeypatch.setenv("NONSEP_MIRROR", str(folder))
    return folder


@pytest.fixture(scope="session")
def legislature():
    """Makes a small simulated panel, whose members stay put from session to session.

    A is in proportion to `weights`. The columns side1 to side3 say "low", "none" or "high", and
    predict the true positions in true1 to true3. The dimensions in `poled` have them as default
    poles. `age` adds its standard score, times `ageing`, to the first dimension.
    """

    def make(weights=((1, 0.4), (0.4, 0.8)), *, poled=(1, 2), labels=(1,), seed=0, ageing=0):
        rng, size = np.random.default_rng(seed), 50
        sides = rng.integers(-1, 2, (size, 3))
        age = rng.standard_normal(size)
        positions = 1.5 * sides + rng.standard_normal((size, 3)) + np.outer(age, [ageing, 0, 0])
        names = np.array(["low", "none", "high"])[sides + 1]
        members = pl.DataFrame(
            {
                "member_id": range(size),
                "person_id": [f"p{n}" for n in range(size)],
                "name": [f"Member {n}" for n in range(size)],
                "party": "Independent",
                "age": 55 + 10 * age,
                **{f"side{d + 1}": names[:, d] for d in range(3)},
                **{f"true{d + 1}": positions[:, d] for d in range(3)},
            }
        )
        poles = [Pole(d, s, f"side{d}", v) for d in poled for s, v in ((-1, "low"), (1, "high"))]
        sessions = []
        for label in labels:
            rng = np.random.default_rng([seed, label])
            items = draw_items(rng, 0.6 * np.array(weights), 150)
            votes = draw_votes(rng, positions[:, : len(weights)], items, absence=0.05)
            roll_calls = pl.DataFrame({"roll_call_id": range(len(items))})
            sessions.append(Session(label, votes, members, roll_calls, tuple(poles)))
        return Panel("toy", tuple(sessions))

    return make


@pytest.fixture(scope="session")
def assert_same_results():
    """Checks that two runs hold the very same tables and draws."""

    def check(run, other):
        for name in ("weights", "ideal_points", "roll_calls", "coefficients", "fit"):
            tables = (each.table(name).drop("seconds", strict=False) for each in (run, other))
            assert_frame_equal(*tables, check_exact=True)
        for slot in run.fit.select("session", "model").rows():
            assert run.posterior(*slot).identical(other.posterior(*slot))

    return check
