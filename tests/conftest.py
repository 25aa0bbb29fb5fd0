"""What every test shares: no user's cache, no internet, and the real data where it is at hand."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import distributed
import numpy as np
import polars as pl
import pytest
import vl_convert
from hypothesis import HealthCheck, settings
from polars.testing import assert_frame_equal
from selenium import webdriver

import nonsep
from nonsep.data.sessions import Panel, Pole, Session
from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.inference.stan.program import find_cmdstan
from nonsep.peers import bridge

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
        # Each test has an empty cache, and would spend seconds on bundling the same scripts.
        patch.setattr(vl_convert, "javascript_bundle", cache(vl_convert.javascript_bundle))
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


@cache
def _r_lacks(package):
    try:
        bridge.version(package)
    except bridge.RUnavailableError as error:
        return str(error)
    return None


@pytest.fixture
def pscl():
    if why := _r_lacks("pscl"):
        _lacking(f"rpy2 and pscl: {why}")


@pytest.fixture
def wnominate():
    """conda-forge has no wnominate, so this is the one skip that the full environment allows."""
    if why := _r_lacks("wnominate"):
        pytest.skip(f"needs wnominate: {why}")


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Headless Chromium, which logs script errors and requests."""
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        _lacking("chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-background-networking disable-component-update"
    flags += " disable-sync disable-quic no-first-run window-size=1000,900"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in (*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('browser')}"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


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
def awkward_names():
    """Text that a page, a spreadsheet, LaTeX or R could take for code, and a name held twice."""
    return ["</script><b>x", "=1+1", "[Zoë] & 50% \\input{x}", "'); stop('", "Twin", "Twin"]


@pytest.fixture(scope="session")
def _awkward(legislature, awkward_names, tmp_path_factory):
    def renamed(session):
        members = session.members
        details = members.with_columns(
            name=members["name"].clone().scatter(range(len(awkward_names)), awkward_names),
            party=pl.col("side1").replace({"low": "Democrat", "high": "<i>Tory", "none": None}),
            state=pl.lit("NY"),
            nominate_dim1=pl.when(pl.col("member_id") != 7).then(-pl.col("true1")),
            nominate_dim2=pl.col("true2") + pl.col("true1"),
        )
        return replace(session, members=details)

    panel = legislature(labels=(1, 2))
    panel = replace(panel, sessions=tuple(map(renamed, panel)))
    return nonsep.fit(panel, out=tmp_path_factory.mktemp("awkward"))


@pytest.fixture
def awkward(_awkward, tmp_path):
    """A run of two sessions, whose first members have the awkward names.

    Its published scores are the true positions, mirrored and sheared. Member 7 has none.
    """
    return _awkward.save(tmp_path / "awkward")


@pytest.fixture(scope="session")
def assert_same_results():
    """Checks that two runs hold the very same tables and draws."""

    def check(run, other):
        for name in ("weights", "ideal_points", "roll_calls", "coefficients", "fit"):
            tables = (each.table(name).drop("seconds", strict=False) for each in (run, other))
            assert_frame_equal(*tables, check_exact=True)
        for slot in run.sampled.select("session", "model").rows():
            assert run.posterior(*slot).identical(other.posterior(*slot))

    return check


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real Dask scheduler and two workers on loopback, each with its own folder and cache."""
    with ExitStack() as stack:

        def start(*arguments):
            home = tmp_path_factory.mktemp("node")
            own = dict.fromkeys(["HOME", "TMPDIR", "NONSEP_CACHE"], str(home))
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=os.environ | own))
            stack.callback(process.kill)
            return process

        file = tmp_path_factory.mktemp("address") / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, workers=workers, client=client)


@pytest.fixture
def made_up_senate(tmp_path_factory, monkeypatch):
    """A mirror with an invented Senate 60. Returns a way to publish it again with other votes."""
    folder = tmp_path_factory.mktemp("mirror")
    monkeypatch.setenv("NONSEP_MIRROR", str(folder))

    def publish(seed):
        session = nonsep.simulate(members=30, roll_calls=60, seed=seed).panel[1]
        members = session.members.select(
            congress=60,
            chamber=pl.lit("Senate"),
            icpsr="member_id",
            district_code=0,
            state_abbrev=pl.col("region").replace({"North": "NY", "South": "AL", "Midlands": "OH"}),
            party_code=pl.col("party").replace({"Left": "100", "Right": "200", "Centre": "328"}),
            bioname="name",
            bioguide_id="person_id",
            **dict.fromkeys(
                [f"{kind}_dim{d}" for kind in ("nominate", "nokken_poole") for d in (1, 2)],
                pl.col("member_id").sin(),
            ),
        )
        member, roll_call = np.indices(session.votes.shape).reshape(2, -1) + 1
        codes = np.where(session.votes.ravel() > 0, 1, 6)
        tables = {
            "members/S060_members": members,
            "votes/S060_votes": pl.DataFrame(
                {"congress": 60, "rollnumber": roll_call, "icpsr": member, "cast_code": codes}
            ),
            "parties/HSall_parties": pl.DataFrame(
                {"congress": 60, "party_code": [100, 200], "party_name": ["Left", "Right"]}
            ),
        }
        for name, table in tables.items():
            table.write_csv(_with_parents(folder / "voteview" / f"{name}.csv"))

    publish(0)
    return publish


def _with_parents(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def pytest_collection_modifyitems(items):
    for item in items:
        if {"cmdstan", "rscript", "pscl", "wnominate"} & set(item.fixturenames):
            item.add_marker("tools")
