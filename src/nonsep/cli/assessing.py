"""The commands that judge a run, set it beside other tools and choices, and look for tools."""

from typing import Annotated, Literal

import typer

import nonsep
from nonsep.cli.options import POLE, Cluster, Jobs, MaxIterations, RunFolder, Texts, option, show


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


def _show(run: nonsep.Run, comparison: nonsep.Comparison) -> None:
    from nonsep.peers.comparison import ALIGNMENTS, agreement, fit_beside

    if comparison.table.is_empty():
        return
    show(agreement(comparison.table))
    typer.echo(f"\n{ALIGNMENTS}\n")
    show(fit_beside(run, comparison.table))
    typer.echo(f"\nThe whole table is in {run.path / 'comparison.parquet'}")


def compare(
    run: RunFolder,
    against: Annotated[
        Texts, option("LIST", "Of wnominate, ideal and published. By default, all that are found.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Compare a run with R's W-NOMINATE and IDEAL, and with published scores."""
    opened = nonsep.open_run(run)
    try:
        _show(opened, nonsep.compare(opened, against or None, jobs=jobs))
    except nonsep.ComparisonError as error:
        _show(opened, error.comparison)
        raise


def sensitivity(
    run: RunFolder,
    low: Annotated[Texts, option(POLE, "Try only this low pole instead. Repeats.")] = None,
    high: Annotated[Texts, option(POLE, "Try only this high pole instead. Repeats.")] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    max_iterations: MaxIterations = None,
) -> None:
    """Show how far A moves without the residual, without each pole, or under other poles."""
    from nonsep.studies.sensitivity import largest_changes

    table = nonsep.sensitivity(
        nonsep.open_run(run),
        low=low or (),
        high=high or (),
        jobs=jobs,
        cluster=cluster,
        max_iterations=max_iterations,
    )
    typer.echo(f"The {table['model'][0]} model:\n")
    show(largest_changes(table), decimals=2)
    typer.echo(
        "\nEach row is the session in which that variant moved that entry of A most. in_sds is the "
        "change\nin posterior standard deviations; chance alone gives about 0.1."
    )
    if failed := table.filter(converged=False)["variant"].unique(maintain_order=True).to_list():
        typer.echo(f"Left out, because they did not converge: fits {'; '.join(failed)}.")
        typer.echo("To try them again, give a higher --max-iterations.")
    typer.echo(f"The whole table is in {run / 'sensitivity.parquet'}")


def doctor() -> None:
    """Say which optional tools were found, and how to get the rest."""
    typer.echo(f"nonsep {nonsep.__version__}. The native engine needs none of these.\n")
    for tool, needed_for, found, how_to_get in nonsep.doctor().rows():
        typer.echo(f"{tool}, for {needed_for}: {found or f'not found. {how_to_get}'}")
