"""The commands that ask more of a run or of its votes, and that look for tools."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import nonsep
from nonsep.cli.options import (
    POLE,
    Cluster,
    Congress,
    Jobs,
    MaxIterations,
    Minority,
    MinVotes,
    Model,
    RunFolder,
    Save,
    Seed,
    Term,
    Texts,
    option,
    save,
    show,
)
from nonsep.cli.reading import given, panel_from, with_reading


def loo(
    run: RunFolder,
    against: Annotated[Path | None, option("RUN", "Another run of the same outcomes.")] = None,
    jobs: Jobs = None,
) -> None:
    """Compare a run's models by leave-one-out cross-validation."""
    other = nonsep.open_run(against) if against else None
    show(nonsep.loo(nonsep.open_run(run), against=other, jobs=jobs), decimals=1)
    baseline = "the other run" if against else "the separable model"
    typer.echo(
        f"\nThe difference is the gain in elpd over {baseline}. Read it against its "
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
    from nonsep.peers.comparison import ALIGNMENTS, WITHIN_PARTIES, agreement, fit_beside

    if comparison.table.is_empty():
        return
    show(run.with_names(agreement(comparison.table)))
    typer.echo(f"\n{ALIGNMENTS}\n")
    if comparison.parties.height:
        show(run.with_names(comparison.parties))
        typer.echo(f"\n{WITHIN_PARTIES}\n")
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
        opened := nonsep.open_run(run),
        low=low or (),
        high=high or (),
        jobs=jobs,
        cluster=cluster,
        max_iterations=max_iterations,
    )
    typer.echo(f"The {table['model'][0]} model:\n")
    show(opened.with_names(largest_changes(table)), decimals=2)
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


@with_reading
def dimensions(
    source: Annotated[
        Texts, typer.Argument(metavar="[DATASET | FILE... | RUN]", help="By default, senate.")
    ] = None,
    congress: Congress = None,
    term: Term = None,
    most: Annotated[int, option("N", "The most dimensions to try.")] = 8,
    minority: Minority = None,
    min_votes: MinVotes = None,
    seed: Seed = 1,
    jobs: Jobs = None,
    cluster: Cluster = None,
    out: Annotated[Path | None, option("DIR", "By default, the run, or one under runs/.")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Recommend a number of dimensions, by how well each predicts votes that are held out."""
    from nonsep.runs.folders import folder_name

    limits = given({"minority": minority, "min_votes": min_votes})
    if source and len(source) == 1 and Path(source[0], "run.json").exists():
        run = nonsep.open_run(source[0])
        panel, out = run.panel, out or run.path
        limits = {"minority": run.settings.minority, "min_votes": run.settings.min_votes} | limits
    else:
        panel = panel_from(source or [], congress, term, False, reading)
        out = out or Path("runs", f"dimensions-{folder_name(panel)}")
    table = nonsep.dimensions(panel, most, seed=seed, jobs=jobs, cluster=cluster, **limits)
    show(table)
    typer.echo("\nThe fewest dimensions that predict within two standard errors of the best:")
    for label, dims in table.filter("recommended")["session", "dims"].rows():
        typer.echo(f"  {panel.unit} {label}: {dims}{', the most tried' * (dims == most)}")
    save(table, out / "dimensions.csv")
    nonsep.dimensions_figure(table, out)
    typer.echo(f"\nThe table and its chart are in {out}")


@with_reading
def score(
    run: RunFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Their votes, as for `fit`.")],
    session: Annotated[str | None, option("LABEL", "The session of these roll calls.")] = None,
    model: Model = None,
    out: Save = None,
    jobs: Jobs = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Place more people on a run's scale from their votes, without fitting it again."""
    opened, votes = nonsep.open_run(run), nonsep.read(file, **reading)
    if out and out.exists() and out.samefile(file.expanduser()):
        raise nonsep.NonsepError(f"--out would overwrite the votes in {file}. Name another file.")
    table = nonsep.score(opened, votes, session=session, model=model, jobs=jobs)
    show(opened.with_names(table).drop("member_id"), decimals=2)
    if out:
        save(table, out)
