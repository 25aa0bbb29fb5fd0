"""Calling R through rpy2, in a child process: R has one thread, and a fault in it ends the process.

Only numbers cross, so no text of the user's can become R code.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.errors import NonsepError

_GET_R = "`conda install -c conda-forge r-base=4.5 r-pscl rpy2` brings R, pscl and rpy2"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
_CHILD = "import sys, nonsep.peers.bridge as bridge; bridge.answer(sys.argv[1])"


class RUnavailableError(NonsepError):
    """rpy2, R or the package is not installed."""


def _in_r(package: str, function: str, arguments: dict[str, Any]) -> dict[str, Floats]:
    if find_spec("rpy2") is None:
        raise RUnavailableError(
            f"rpy2 is not installed. With R 4.5 or later, `pip install rpy2`; or {_GET_R}."
        )
    try:
        from rpy2 import robjects
        from rpy2.rinterface_lib.embedded import RRuntimeError
    except Exception as error:  # What rpy2 raises depends on how the R installation is wrong.
        raise RUnavailableError(
            f"R could not be started ({_one_line(error)}). Put R on the PATH or set R_HOME; or "
            f"{_GET_R}."
        ) from error

    if not robjects.r["requireNamespace"](package, quietly=True)[0]:
        raise RUnavailableError(
            f'R lacks the package {package}. In R, run install.packages("{package}").'
        )
    given = {}
    for name, value in arguments.items():
        array = np.asarray(value, float)
        values = robjects.FloatVector(array.ravel(order="F"))
        given[name] = robjects.r["matrix"](values, len(array)) if array.ndim == 2 else values
    try:
        returned = robjects.r(function)(**given)
    except RRuntimeError as error:
        raise NonsepError(f"R stopped in {package}: {_one_line(error)}") from error
    return {name: np.array(value, float) for name, value in returned.items()}


def _one_line(words: object) -> str:
    return " ".join(str(words).split())


def answer(folder: str) -> None:
    """In the child process: make the call that `folder` holds, and leave its outcome there."""
    outcome: object
    try:
        outcome = _in_r(*pickle.loads(Path(folder, "call").read_bytes()))
    except NonsepError as error:
        outcome = error
    Path(folder, "outcome").write_bytes(pickle.dumps(outcome))


def call(package: str, function: str, **arguments: Any) -> dict[str, Floats]:
    """Run the source of an R `function` that needs `package`, and return its named list of arrays.

    The `arguments` are numbers, vectors or matrices.
    """
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "call").write_bytes(pickle.dumps((package, function, arguments)))
        done = subprocess.run(
            [sys.executable, "-P", "-c", _CHILD, scratch],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | _ONE_THREAD,
        )
        file = Path(scratch, "outcome")
        outcome = pickle.loads(file.read_bytes()) if file.exists() else None
    if isinstance(outcome, NonsepError):
        raise outcome
    if done.returncode or not isinstance(outcome, dict):
        last = _one_line(done.stderr)[-300:]
        raise NonsepError(
            f"R crashed in {package}, with exit status {done.returncode}. {last}".strip()
        )
    return outcome


def version(package: str) -> str:
    """The version of an R package. Raises `RUnavailableError` if it cannot be used."""
    source = f"function() list(parts = as.numeric(unlist(packageVersion('{package}'))))"
    return ".".join(str(int(part)) for part in call(package, source)["parts"])
