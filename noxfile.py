"""`nox` runs the linters and the plain tests. `nox -s newest full` needs micromamba."""

from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.sessions = ["lint", "tests"]

NEWEST = "3.14"
PLAIN = ("pytest", "-m", "not slow")


@nox.session
def lint(session: nox.Session) -> None:
    session.install("-e", ".[lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")


@nox.session
def tests(session: nox.Session) -> None:
    """The plain tests, on this Python. Those that lack a tool or the real data are skipped."""
    session.install(".[test]")
    session.run(*PLAIN, *session.posargs)


@nox.session(python=NEWEST, venv_backend="micromamba", venv_params=["-c", "conda-forge"])
def newest(session: nox.Session) -> None:
    """The plain tests, on the newest supported Python."""
    session.install(".[test]")
    session.run(*PLAIN, *session.posargs)


@nox.session(python="3.12", venv_backend="micromamba", venv_params=["-c", "conda-forge"])
def full(session: nox.Session) -> None:
    """Every test, with CmdStan, R and Chromium. One that lacks a tool or the real data fails."""
    tools = ("cmdstan", "cxx-compiler", "make", "r-base=4.5", "r-pscl", "rpy2")
    session.conda_install(*tools, channel="conda-forge")
    session.install(".[test]")
    environment = {"NONSEP_NO_SKIPS": "1", "CMDSTAN": str(Path(session.bin, "cmdstan").resolve())}
    session.run("pytest", *session.posargs, env=environment)
