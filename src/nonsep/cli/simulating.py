"""The commands that simulate legislatures."""

from pathlib import Path
from typing import Annotated

import typer

import nonsep
from nonsep.cli.options import Cluster, Jobs, Seed, option, show

Members = Annotated[int, option("N", "Members in a legislature.")]
RollCalls = Annotated[int, option("N", "Roll calls in a legislature.")]
Misspecified = Annotated[
    bool,
    typer.Option(
        "--misspecified", help="Correlate the residuals, not the poles. The model rules that out."
    ),
]


def simulate(
    out: Annotated[Path, option("FILE", "The votes.")] = Path("simulated.csv"),
    members: Members = 100,
    roll_calls: RollCalls = 250,
    nonseparability: Annotated[float, typer.Option(help="Omega[1,2], from -1 to 1.")] = 0.3,
    share: Annotated[float, typer.Option(help="The first dimension's share of salience.")] = 0.5,
    correlation: Annotated[float, typer.Option(help="Of the ideal points, within 0.4.")] = 0.0,
    misspecified: Misspecified = False,
    abstentions: Annotated[float, option("SHARE", "Of ballots, between nay and yea.")] = 0.0,
    absences: Annotated[float, option("SHARE", "Of ballots, roughly.")] = 0.0,
    absence_scale: Annotated[float, typer.Option(help="How far absence follows position.")] = 0.0,
    seed: Seed = 1,
) -> None:
    """Write a simulated legislature's votes, and the truth beside them."""
    import shlex

    simulation = nonsep.simulate(
        members=members,
        roll_calls=roll_calls,
        nonseparability=nonseparability,
        share=share,
        correlation=correlation,
        misspecified=misspecified,
        abstentions=abstentions,
        absences=absences,
        absence_scale=absence_scale,
        seed=seed,
    )
    votes, truth = simulation.write(out)
    poles = " ".join(
        f"--{'low' if pole.side < 0 else 'high'} {pole.dim}:{pole.column}={pole.value}"
        for pole in simulation.panel.sessions[0].poles
    )
    poles += " --abstentions middle" * (abstentions > 0) + " --absences informative" * (
        absences > 0
    )
    typer.echo(f"Wrote simulated votes to {votes}, and the truth on the reported scale to {truth}.")
    typer.echo(f"To fit them:\n  nonsep fit {shlex.quote(str(votes))} {poles}")


def montecarlo(
    replicates: Annotated[int, option("N", "Legislatures to simulate.")] = 1000,
    members: Members = 100,
    roll_calls: RollCalls = 250,
    misspecified: Misspecified = False,
    loo: Annotated[bool, typer.Option("--loo", help="Also compare the models by LOO.")] = False,
    seed: Seed = 1,
    jobs: Jobs = None,
    cluster: Cluster = None,
    out: Annotated[Path, option("DIR", "The study's folder.")] = Path("runs/montecarlo"),
) -> None:
    """Run the paper's Monte Carlo study. Run it again to resume."""
    from nonsep.studies.montecarlo import TABLE

    table = nonsep.montecarlo(
        replicates,
        members=members,
        roll_calls=roll_calls,
        misspecified=misspecified,
        loo=loo,
        seed=seed,
        out=out,
        jobs=jobs,
        cluster=cluster,
    )
    failed = table.filter(converged=False)["replicate"].n_unique()
    typer.echo(f"{replicates:,} simulated legislatures, with {table['arm'][0]}.")
    typer.echo(f"Left out below, because a model did not converge: {failed}.\n")
    show(nonsep.montecarlo_findings(table))
    figures = nonsep.montecarlo_figures(table, out / "figures")
    typer.echo(f"\nThe whole table is in {out / TABLE}, and the figures in {figures[0].parent}")
