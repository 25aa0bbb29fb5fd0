"""The process that R runs in, as `python -m nonsep.peers.child FOLDER PACKAGE`.

It calls the function in FOLDER/call.R with the arrays in FOLDER/given.npz, and leaves either
returned.npz or failure.json beside them.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def _call(folder: Path, package: str) -> tuple[str, str] | None:
    """What went wrong, if anything did: the kind of failure, and its own words."""
    if find_spec("rpy2") is None:
        return "rpy2", ""
    try:
        from rpy2 import robjects
        from rpy2.rinterface_lib.embedded import RRuntimeError
    except Exception as error:  # What rpy2 raises depends on how the R installation is wrong.
        return "R", str(error)

    if not robjects.r["requireNamespace"](package, quietly=True)[0]:
        return "package", ""
    given = {}
    for name, array in np.load(folder / "given.npz").items():
        values = robjects.FloatVector(array.ravel(order="F").astype(float))
        given[name] = robjects.r["matrix"](values, len(array)) if array.ndim == 2 else values
    try:
        returned = robjects.r((folder / "call.R").read_text(encoding="utf-8"))(**given)
    except RRuntimeError as error:
        return "error", str(error)
    arrays = {name: np.array(value, float) for name, value in returned.items()}
    np.savez(folder / "returned.npz", allow_pickle=False, **arrays)
    return None


if __name__ == "__main__":
    if failure := _call(Path(sys.argv[1]), sys.argv[2]):
        Path(sys.argv[1], "failure.json").write_text(json.dumps(failure), encoding="utf-8")
