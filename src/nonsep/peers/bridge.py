"""Calling R through rpy2, in a child process: R has one thread, and a fault in it ends the process.

Only numbers cross, so no text of the user's can become R code.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from nonsep.arrays import Floats
from nonsep.errors import NonsepError

_GET_R = "`conda install -c conda-forge r-base=4.5 r-pscl rpy2` brings R, pscl and rpy2"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


class RUnavailableError(NonsepError):
    """rpy2, R or the package is not installed."""


def _failure(kind: str, words: str, package: str) -> NonsepError:
    words = " ".join(words.split())
    if kind == "error":
        return NonsepError(f"R stopped in {package}: {words}")
    lacking = {
        "rpy2": f"rpy2 is not installed. With R 4.5 or later, `pip install rpy2`; or {_GET_R}.",
        "R": f"R could not be started ({words}). Put R on the PATH or set R_HOME; or {_GET_R}.",
        "package": f'R lacks the package {package}. In R, run install.packages("{package}").',
    }
    return RUnavailableError(lacking[kind])


def call(package: str, function: str, **arguments: Any) -> dict[str, Floats]:
    """Run the source of an R `function` that needs `package`, and return its named list of arrays.

    The `arguments` are numbers, vectors or matrices.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "call.R").write_text(function, encoding="utf-8")
        np.savez(folder / "given.npz", **arguments)
        done = subprocess.run(
            [sys.executable, "-P", "-m", "nonsep.peers.child", scratch, package],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | _ONE_THREAD,
        )
        if (folder / "failure.json").exists():
            kind, words = json.loads((folder / "failure.json").read_bytes())
            raise _failure(kind, words, package)
        if done.returncode or not (folder / "returned.npz").exists():
            last = " ".join(done.stderr.decode(errors="replace").split())[-300:]
            raise NonsepError(
                f"R crashed in {package}, with exit status {done.returncode}. {last}".strip()
            )
        with np.load(folder / "returned.npz") as returned:
            return dict(returned)


def version(package: str) -> str:
    """The version of an R package. Raises `RUnavailableError` if it cannot be used."""
    source = f"function() list(parts = as.numeric(unlist(packageVersion('{package}'))))"
    return ".".join(str(int(part)) for part in call(package, source)["parts"])
