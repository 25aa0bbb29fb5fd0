"""The commands that fit a panel and show the result."""

from pathlib import Path
from typing import Annotated, Any

import typer

import nonsep
from nonsep.cli.config import read_config
from nonsep.cli.options import (
    POLE,
    Cluster,
    Congress,
    Jobs,
    MaxIterations,
    Minority,
    MinVotes,
    Out,
    RunFolder,
    Seed,
    Term,
    Texts,
    option,
    show,
)
from nonsep.cli.reading import given, panel_from, with_reading
from nonsep.errors import NonsepError
from nonsep.models import REGISTRY

_MOST_MOVES = 20
_SETTINGS = (
    "engine dims chain seed low high minority min_votes where since until omega trend bootstrap "
    "abstentions absences issue"
)


def _show(run: nonsep.Run) -> None:
    typer.echo(nonsep.summary(run))
    typer.echo(f"The run is in {run.path}")


def _fit_and_show(
    panel: nonsep.Panel, out: Path | None, settings: dict[str, Any], **work: Any
) -> nonsep.Run:
    from nonsep.runs.folders import default_folder

    try:
        run = nonsep.fit(panel, out=out or default_folder(panel, **settings), **settings, **work)
    except nonsep.ConvergenceError as error:
        _show(error.run)
        raise
    _show(run)
    return run


def demo(out: Out = None, jobs: Jobs = None) -> None:
    """Fit a small simulated legislature, and write its report. Needs no network."""
    run = _fit_and_show(nonsep.demo_panel(), out, {}, jobs=jobs)
    typer.echo(f"The report is {nonsep.write_report(run)}")


def _scales(texts: list[str]) -> dict[str, float]:
    pairs = [text.partition("=") for text in texts]
    try:
        return {name.strip().lower(): float(scale) for name, _, scale in pairs}
    except ValueError:
        raise NonsepError("Give --prior a name and a scale, as in --prior pole=2.5.") from None


@with_reading
def fit(
    context: typer.Context,
    source: Annotated[
        Texts, typer.Argument(metavar="[DATASET | FILE...]", help="By default, senate.")
    ] = None,
    congress: Congress = None,
    term: Term = None,
    delegates: Annotated[
        bool, typer.Option("--delegates", help="Keep the House's non-voting delegates.")
    ] = False,
    out: Out = None,
    config: Annotated[
        Path | None,
        option("FILE", "A TOML file of these options.", is_eager=True, callback=read_config),
    ] = None,
    model: Annotated[
        Texts,
        option("LIST", f"Of {', '.join(REGISTRY)}. By default, the first two."),
    ] = None,
    engine: Annotated[
        str | None, option("NAME", "native (the default), stan, or map for point estimates.")
    ] = None,
    dims: Annotated[
        int | None, option("N", "Dimensions. By default 2, or 1 for a state or the UN.")
    ] = None,
    chain: Annotated[bool, typer.Option(help="Predict each session from the one before.")] = True,
    low: Annotated[Texts, option(POLE, "Members at a dimension's low pole. Repeats.")] = None,
    high: Annotated[Texts, option(POLE, "Members at its high pole. Repeats.")] = None,
    covariate: Annotated[Texts, option("COLUMN", "A further predictor of ideal points.")] = None,
    prior: Annotated[Texts, option("NAME=SCALE", "A prior's scale, as in pole=2.5.")] = None,
    where: Annotated[Texts, option("COLUMN=VALUE", "Only these roll calls. Also != and ~.")] = None,
    since: Annotated[str | None, option("DATE", "Only roll calls from this day on.")] = None,
    until: Annotated[str | None, option("DATE", "Only roll calls up to this day.")] = None,
    minority: Minority = None,
    min_votes: MinVotes = None,
    abstentions: Annotated[
        str | None, option("HOW", "missing, or middle: between nay and yea, as for the UN.")
    ] = None,
    absences: Annotated[
        str | None, option("HOW", "missing (the default), or informative about position.")
    ] = None,
    issue: Annotated[Texts, option("COLUMN", "The roll calls' issues, for --model issues.")] = None,
    omega: Annotated[float | None, option("SIZE", "Fix the dynamic model's step size.")] = None,
    trend: Annotated[int | None, option("DEGREE", "Of DW-NOMINATE's careers, 0 to 3 (0).")] = None,
    bootstrap: Annotated[int | None, option("N", "Fits for NOMINATE's errors (0).")] = None,
    spectrum: Annotated[bool, typer.Option(help="Work out who is left of whom.")] = True,
    max_iterations: MaxIterations = None,
    seed: Seed = 1,
    jobs: Jobs = None,
    cluster: Cluster = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Fit sessions until they converge, fetching what is missing. Run it again to resume."""
    from nonsep.runs.requirements import implied

    settings = given({name: context.params[name] for name in _SETTINGS.split()})
    settings |= {"covariates": covariate, "priors": _scales(prior or [])}
    panel = panel_from(source or [], congress, term, delegates, reading)
    settings = given(implied(panel, model)) | settings
    work = {"jobs": jobs, "cluster": cluster, "max_iterations": max_iterations}
    _fit_and_show(panel, out, settings, model=model, spectrum=spectrum, **work)


def update(
    run: RunFolder, jobs: Jobs = None, cluster: Cluster = None, max_iterations: MaxIterations = None
) -> None:
    """Fetch a run's sessions again, refit what changed, and list who moved."""
    done = nonsep.update(
        nonsep.open_run(run), jobs=jobs, cluster=cluster, max_iterations=max_iterations
    )
    if done.earlier is None:
        typer.echo("No vote has changed, so the estimates stand.")
        return
    _show(done.run)
    moves = done.moves.filter(model=done.run.manifest["models"][0])
    moved = moves.filter(moves["in_sds"].abs() > 1)["member_id"].n_unique()
    typer.echo(f"\nFitted again: {', '.join(map(str, done.refitted))}.")
    if moves["in_sds"].is_not_null().any():
        typer.echo(
            f"{moved} members moved by more than their earlier posterior standard deviation."
        )
    typer.echo(f"The largest moves, in the {moves['model'][0]} model:\n")
    largest = done.run.with_names(moves.drop_nulls("change").head(_MOST_MOVES))
    show(largest.drop("model", "member_id"), decimals=2)
    if len(new := moves.filter(moves["before"].is_null())["name"].unique(maintain_order=True)):
        typer.echo(f"\nNewly placed: {'; '.join(new)}")
    typer.echo(f"\nThe earlier estimates are in {done.earlier.path}")


def summary(run: RunFolder) -> None:
    """Show a run's non-separability, saliences, convergence and spectrum."""
    _show(nonsep.open_run(run))
