"""The commands that fit a panel and show the result."""

from pathlib import Path
from typing import Annotated, Any

import typer

import nonsep
from nonsep.cli.options import Congress, High, Jobs, Low, Out, RunFolder, Seed
from nonsep.errors import NonsepError


def _show(run: "nonsep.Run") -> None:
    from rich.console import Console

    console, summary = Console(highlight=False), nonsep.summary(run)
    # A table that is too wide for the terminal runs over rather than lose digits.
    console.width = max(console.width, summary.width)
    console.print(summary)
    typer.echo(f"The run is in {run.path}")


def _fit_and_show(
    panel: "nonsep.Panel", out: Path | None, settings: dict[str, Any], **work: Any
) -> None:
    from nonsep.runs.fitting import default_folder

    try:
        _show(nonsep.fit(panel, out=out or default_folder(panel, **settings), **settings, **work))
    except nonsep.ConvergenceError as error:
        _show(error.run)
        raise


def demo(out: Out = None, jobs: Jobs = None) -> None:
    """Fit a small simulated legislature. Needs no network."""
    _fit_and_show(nonsep.demo_panel(), out, {}, jobs=jobs)


def fit(
    name: Annotated[str, typer.Argument(help="A data set from `nonsep datasets`.")] = "senate",
    congress: Congress = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="From nonseparable and separable. By default, both."),
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="native (the default) or stan.")
    ] = None,
    dims: Annotated[
        int | None, typer.Option(metavar="N", help="Dimensions. By default, 2.")
    ] = None,
    chain: Annotated[bool, typer.Option(help="Predict each session from the one before.")] = True,
    low: Low = None,
    high: High = None,
    minority: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Drop roll calls with no larger minority (0.025)."),
    ] = None,
    min_votes: Annotated[
        int | None, typer.Option(metavar="N", help="Drop members with fewer votes (20).")
    ] = None,
    max_iterations: Annotated[
        int | None, typer.Option(metavar="N", help="Give up on a session after this many.")
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    out: Out = None,
) -> None:
    """Fit sessions until they converge, fetching what is missing. Run it again to resume."""
    if congress is None:
        raise NonsepError("Say which sessions to fit, as in `nonsep fit --congress 89-99`.")
    settings = {
        "engine": engine,
        "dims": dims,
        "chain": chain,
        "seed": seed,
        "low": low,
        "high": high,
        "minority": minority,
        "min_votes": min_votes,
    }
    panel = nonsep.load(name, congress, progress=True)
    _fit_and_show(panel, out, settings, model=model, jobs=jobs, max_iterations=max_iterations)


def summary(run: RunFolder) -> None:
    """Show a run's non-separability, saliences and convergence."""
    _show(nonsep.open_run(run))
