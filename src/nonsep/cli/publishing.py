"""The commands that make something to hand on."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

import nonsep
from nonsep.cli.options import Cluster, Jobs, Out, RunFolder, Texts, option


def report(
    run: RunFolder,
    figures: Annotated[
        Texts, option("LIST", "Also save each chart, as any of pdf, svg and png.")
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Also save the tables as LaTeX.")] = False,
    out: Annotated[Path | None, option("DIR", "Where to write. By default, in the run.")] = None,
) -> None:
    """Write a run's findings and charts as one HTML page that works offline."""
    page = nonsep.write_report(nonsep.open_run(run), figures=figures or (), latex=latex, out=out)
    typer.echo(f"The report is {page}")
    for name, asked in (("figures", figures), ("tables", latex)):
        if asked:
            typer.echo(f"The {name} are in {page.parent / name}")


def export(
    run: RunFolder,
    to: Annotated[Texts, option("LIST", "Of csv (the default), dta (Stata) and rds (R).")] = None,
    draws: Annotated[int | None, option("N", "Add this many joint posterior draws.")] = None,
    out: Annotated[Path | None, option("DIR", "By default, export/ in the run.")] = None,
) -> None:
    """Write a run's estimates for a spreadsheet, Stata or R."""
    from nonsep.questions.cautions import cautions

    opened = nonsep.open_run(run)
    for file in nonsep.export(opened, to or "csv", draws=draws, out=out):
        typer.echo(file)
    for caution in cautions(opened):
        typer.echo(f"\n{textwrap.fill(caution, 80)}")


def replicate(
    dataset: Annotated[str, typer.Argument(metavar="senate|ep", help="Which application.")],
    out: Out = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Fit the paper's data, draw its figures, and check its claims. Run it again to resume."""
    done = nonsep.replicate(dataset, out=out, jobs=jobs, cluster=cluster)
    for claim, rule, found, verdict in done.claims.rows():
        typer.echo(f"{verdict.upper()}: {claim}.\n    Rule: {rule}.\n    Found: {found}.")
    typer.echo(f"\nThe figures are in {done.figures[0].parent}, and the run in {done.run.path}")
