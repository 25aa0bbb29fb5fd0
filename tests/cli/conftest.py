"""The command line, in processes of its own."""

import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "nonsep"]
PATIENCE = 600  # Seconds. The first fit may have to compile.


@pytest.fixture(scope="session")
def command():
    """Runs `nonsep` to its end, and checks that it shows no traceback."""

    def run(*arguments, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            **options,
        )
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def demo(command, tmp_path_factory):
    """An unbroken `nonsep demo`: the process, and its run folder."""
    folder = tmp_path_factory.mktemp("demo")
    done = command("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return done, folder / "runs" / "simulated-demo-1-4"


@pytest.fixture
def under_way(tmp_path):
    """A `nonsep demo` into `tmp_path` that has just stored the first of its eight fits."""
    arguments = [*COMMAND, "demo", "--out", str(tmp_path)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert any("converged after" in line for line in process.stderr)
            yield process
        finally:
            process.kill()
