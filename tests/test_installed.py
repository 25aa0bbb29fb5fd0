"""The package as a stranger gets it: built, in a new environment, and read-only."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses chmod")]

ROOT = Path(__file__).parents[1]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.fixture
def install(tmp_path):
    """Installs a requirement under a path with a space, and returns a way to run `nonsep` there."""
    environment, elsewhere = tmp_path / "my tools", tmp_path / "my study"
    elsewhere.mkdir()
    # Root may write anywhere, unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    own = {"XDG_CACHE_HOME": str(tmp_path / "my cache"), "PYTHONPATH": ""}

    def run(*arguments, **variables):
        command = [*unprivileged, environment / "bin/nonsep", *arguments]
        done = subprocess.run(
            command, cwd=elsewhere, env=os.environ | own | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert not list(environment.glob("lib/*/site-packages/nonsep/**/*.nbi"))
        return done.stdout

    def install(requirement):
        uv("venv", "--python", sys.executable, environment)
        uv("pip", "install", "--python", environment, requirement)
        [package] = environment.glob("lib/*/site-packages/nonsep")
        for folder in (package, *(each for each in package.rglob("*") if each.is_dir())):
            folder.chmod(0o555)
        return run

    return install


def test_the_wheel(install, mirror, cmdstan, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    nonsep = install(*tmp_path.glob("*.whl"))
    assert "report.html" in nonsep("demo")
    assert "substitutes" in nonsep("fit", "--congress", "90")
    nonsep("simulate", "--members", "20", "--roll-calls", "30")
    options = "--engine stan --dims 1 --min-votes 5 --low party=Left --high party=Right"
    assert "yes" in nonsep("fit", "simulated.csv", *options.split())


def test_a_git_address_and_a_home_that_is_read_only_too(install, tmp_path):
    nonsep = install(f"git+{ROOT.as_uri()}")
    assert "Voteview" in nonsep("datasets")
    (home := tmp_path / "home").mkdir(0o555)
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NONSEP_CACHE"], str(home))
    nonsep("simulate", "--members", "20", "--roll-calls", "30", **nowhere)
    assert "recommended" in nonsep("dimensions", "simulated.csv", "--most", "2", **nowhere)
