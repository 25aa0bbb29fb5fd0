"""What every test shares: no user's cache, no internet, and the real data where it is at hand."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(scope="session")
def shared():
    """The folder of real votes and reference values, which may not be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        stop = pytest.fail if os.environ.get("NONSEP_NO_SKIPS") == "1" else pytest.skip
        stop("needs the real data in ../shared, beside the repository")
    return folder


@pytest.fixture
def mirror(shared, monkeypatch):
    """Fetch from the copy of the publishers' files."""
    folder = shared / "data" / "mirror"
    monkeypatch.setenv("NONSEP_MIRROR", str(folder))
    return folder
