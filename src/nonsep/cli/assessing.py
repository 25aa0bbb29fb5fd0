"""The commands that judge how well a run fits."""

from typing import Annotated, Literal

import typer

import nonsep
from nonsep.cli.options import Jobs, RunFolder
from nonsep.cli.tables import show


def loo(run: RunFolder, jobs: Jobs = None) -> None:
    """Compare a run's models by leave-one-out cross-validation."""
    show(nonsep.loo(nonsep.open_run(run), jobs=jobs), decimals=1)
    typer.echo(
        "\nThe difference is the gain in elpd over the separable model. Read it against its "
        "standard error.\nThe last columns count votes by Pareto k: up to 0.67, up to 1, and above."
    )


def accuracy(
    run: RunFolder,
    by: Annotated[
        Literal["member", "roll_call"] | None, typer.Option(help="A row for each of these.")
    ] = None,
) -> None:
    """Show classification, APRE and the geometric mean probability."""
    show(nonsep.accuracy(nonsep.open_run(run), by))
