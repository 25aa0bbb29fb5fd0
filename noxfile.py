"""`nox` runs the linters and the plain tests. `nox -s full` needs micromamba."""

from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.sessions = ["lint", "tests"]

PYTHON = Path(__file__).with_name(".python-version").read_text(encoding="utf-8").strip()


@nox.session(python=PYTHON)
def lint(session: nox.Session) -> None:
    session.install("-e", ".[lint]", env={"UV_COMPILE_BYTECODE": "0"})  # Nothing is imported.
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")


@nox.session(python=PYTHON)
def tests(session: nox.Session) -> None:
    """The plain tests. Those that lack a tool or the real data are skipped."""
    session.install("-e", ".[test]")
    session.run("pytest", "-m", "not slow", *session.posargs)


@nox.session(python=PYTHON)
def docs(session: nox.Session) -> None:
    """Build the manual into site/. The docstrings are read from src/, so nonsep is not needed."""
    session.install("--group", "docs")
    session.run("zensical", "build", "--clean", "--strict")


@nox.session(python=PYTHON, venv_backend="micromamba", venv_params=["-c", "conda-forge"])
def full(session: nox.Session) -> None:
    """Every test, with CmdStan, R and Chromium. One that lacks a tool or the real data fails."""
    tools = ("cmdstan", "cxx-compiler", "make", "r-base", "r-pscl", "rpy2")
    session.conda_install(*tools, channel="conda-forge")
    session.install("uv")  # It is much quicker than pip.
    # Editable, so that both sessions share the compiled kernels.
    session.run_install("python", "-m", "uv", "pip", "install", "-e", ".[test]")
    environment = {"NONSEP_NO_SKIPS": "1", "CMDSTAN": str(Path(session.bin, "cmdstan").resolve())}
    session.run("pytest", *session.posargs, env=environment)
