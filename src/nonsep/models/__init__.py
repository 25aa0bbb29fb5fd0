"""The models. Nothing outside this package knows one by its name, but for the paper's studies.

The registry holds addresses, so that the command line can list the models without importing them.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nonsep.models.interface import Model

REGISTRY = {
    "nonseparable": "nonsep.models.item_response:NONSEPARABLE",
    "separable": "nonsep.models.item_response:SEPARABLE",
    "dynamic": "nonsep.models.linked:DYNAMIC",
    "constant": "nonsep.models.linked:CONSTANT",
    "issues": "nonsep.models.linked.issues:ISSUES",
    "unfolding": "nonsep.models.unfolding:UNFOLDING",
    "wnominate": "nonsep.models.nominate:WNOMINATE",
    "dwnominate": "nonsep.models.nominate:DWNOMINATE",
}
# Both are fitted by default. The baseline needs no poles, and LOO measures the others against it.
DEFAULTS, BASELINE = ("nonseparable", "separable"), "separable"
# The default where sessions are too small to be scaled alone.
TOGETHER = "dynamic"
# What the spectrum comes from where the line is bent.
BENT = "unfolding"


def find(name: str) -> Model:
    model: Model = resolve_name(REGISTRY[name])
    return model
