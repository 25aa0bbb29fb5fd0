"""What made a fit."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from nonsep.model.compiled import source_digest

# A part of each fit's key. Raise a model's whenever a change would alter its results by more than
# chance, or add to its tables, so that a run never mixes fits from before and after.
REVISIONS = {"nonseparable": 2, "separable": 2, "dynamic": 2, "wnominate": 2, "dwnominate": 2}


@cache
def versions() -> dict[str, str]:
    packages = ("nonsep", "numba", "numpy", "scipy", "polars")
    return {name: version(name) for name in packages} | {"kernels": source_digest()}


def in_words(stamp: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in stamp.items())
