"""Which optional tools this machine has."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import polars as pl

from nonsep.errors import NonsepError
from nonsep.inference.stan import program
from nonsep.peers import bridge
from nonsep.peers.tools import PACKAGES


def _in_r(tool: str, package: str) -> tuple[str, str, str | None, str]:
    try:
        found, cure = f"version {bridge.version(package)}", ""
    except NonsepError as error:
        found, cure = None, str(error)
    return f"R with {package}", f"compare --against {tool}", found, cure


def doctor() -> pl.DataFrame:
    """A row per `tool`: what it is `needed_for`, what was `found`, and `how_to_get` it."""
    cmdstan = program.find_cmdstan()
    compilers = (shutil.which(name) for name in (os.environ.get("CXX", "g++"), "clang++"))
    build = (
        "Install your system's build tools, or `conda install -c conda-forge cxx-compiler make`."
    )
    dask = find_spec("distributed")
    rows = [
        ("CmdStan", "--engine stan", cmdstan and str(cmdstan), program.HOW_TO_GET),
        ("C++ compiler", "--engine stan", next(filter(None, compilers), None), build),
        ("make", "--engine stan", shutil.which(os.environ.get("MAKE", "make")), build),
        ("Dask", "--cluster", dask and dask.origin, "Install it with `pip install distributed`."),
    ]
    with ThreadPoolExecutor() as pool:  # Each starts R.
        rows += pool.map(_in_r, PACKAGES, PACKAGES.values())
    columns = dict.fromkeys(["tool", "needed_for", "found", "how_to_get"], pl.String)
    return pl.DataFrame(rows, columns, orient="row")
