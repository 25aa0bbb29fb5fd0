"""Ideal points from roll calls, with preferences that need not be separable.

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nonsep.analysis.accuracy import accuracy as accuracy
    from nonsep.analysis.comparison import Comparison as Comparison
    from nonsep.analysis.comparison import ComparisonError as ComparisonError
    from nonsep.analysis.comparison import compare as compare
    from nonsep.analysis.demo import demo_panel as demo_panel
    from nonsep.analysis.dimensionality import dimensions as dimensions
    from nonsep.analysis.doctor import doctor as doctor
    from nonsep.analysis.exporting.api import export as export
    from nonsep.analysis.legislature import Simulation as Simulation
    from nonsep.analysis.legislature import simulate as simulate
    from nonsep.analysis.loo import loo as loo
    from nonsep.analysis.montecarlo import montecarlo as montecarlo
    from nonsep.analysis.montecarlo_findings import montecarlo_findings as montecarlo_findings
    from nonsep.analysis.scoring import score as score
    from nonsep.analysis.sensitivity import sensitivity as sensitivity
    from nonsep.analysis.summary import summary as summary
    from nonsep.data.containers import Panel as Panel
    from nonsep.data.containers import Session as Session
    from nonsep.data.datasets import datasets as datasets
    from nonsep.data.datasets import fetch as fetch
    from nonsep.data.datasets import load as load
    from nonsep.data.reading import read as read
    from nonsep.errors import NonsepError as NonsepError
    from nonsep.model.specification import Priors as Priors
    from nonsep.report.dimensionality import dimensions_figure as dimensions_figure
    from nonsep.report.montecarlo import montecarlo_figures as montecarlo_figures
    from nonsep.report.page import write_report as write_report
    from nonsep.report.replication import Replication as Replication
    from nonsep.report.replication import replicate as replicate
    from nonsep.runs.fitting import ConvergenceError as ConvergenceError
    from nonsep.runs.fitting import fit as fit
    from nonsep.runs.run import Run as Run
    from nonsep.runs.run import open_run as open_run
    from nonsep.runs.updating import Update as Update
    from nonsep.runs.updating import update as update

_HOMES = {
    "accuracy": "analysis.accuracy",
    "loo": "analysis.loo",
    "Comparison": "analysis.comparison",
    "ComparisonError": "analysis.comparison",
    "compare": "analysis.comparison",
    "demo_panel": "analysis.demo",
    "dimensions": "analysis.dimensionality",
    "doctor": "analysis.doctor",
    "export": "analysis.exporting.api",
    "Simulation": "analysis.legislature",
    "simulate": "analysis.legislature",
    "montecarlo": "analysis.montecarlo",
    "montecarlo_findings": "analysis.montecarlo_findings",
    "score": "analysis.scoring",
    "sensitivity": "analysis.sensitivity",
    "summary": "analysis.summary",
    "Panel": "data.containers",
    "Session": "data.containers",
    "datasets": "data.datasets",
    "fetch": "data.datasets",
    "load": "data.datasets",
    "read": "data.reading",
    "NonsepError": "errors",
    "Priors": "model.specification",
    "dimensions_figure": "report.dimensionality",
    "montecarlo_figures": "report.montecarlo",
    "write_report": "report.page",
    "Replication": "report.replication",
    "replicate": "report.replication",
    "ConvergenceError": "runs.fitting",
    "fit": "runs.fitting",
    "Run": "runs.run",
    "open_run": "runs.run",
    "Update": "runs.updating",
    "update": "runs.updating",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("nonsep")
    if name not in _HOMES:
        raise AttributeError(f"module 'nonsep' has no attribute {name!r}")
    return getattr(import_module(f"nonsep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
