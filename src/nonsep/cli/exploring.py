"""The commands that ask more of votes without a full fit."""

from pathlib import Path
from typing import Annotated, Any

import typer

import nonsep
from nonsep.cli.options import (
    Cluster,
    Congress,
    Jobs,
    Minority,
    MinVotes,
    RunFolder,
    Seed,
    Term,
    Texts,
    option,
    show,
)
from nonsep.cli.reading import given, panel_from, with_reading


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
    from nonsep.files import write_files
    from nonsep.publishing.export import as_csv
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
    write_files({out / "dimensions.csv": as_csv(table)})
    nonsep.dimensions_figure(table, out)
    typer.echo(f"\nThe table and its chart are in {out}")


@with_reading
def score(
    run: RunFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Their votes, as for `fit`.")],
    session: Annotated[str | None, option("LABEL", "The session of these roll calls.")] = None,
    model: Annotated[str | None, option("NAME", "By default, the run's first.")] = None,
    out: Annotated[
        Path | None, option("FILE", "Also save the table as CSV.", dir_okay=False)
    ] = None,
    jobs: Jobs = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Place more people on a run's scale from their votes, without fitting it again."""
    from nonsep.files import write_files
    from nonsep.publishing.export import as_csv

    opened, votes = nonsep.open_run(run), nonsep.read(file, **reading)
    if out and out.exists() and out.samefile(file.expanduser()):
        raise nonsep.NonsepError(f"--out would overwrite the votes in {file}. Name another file.")
    table = nonsep.score(opened, votes, session=session, model=model, jobs=jobs)
    show(table.drop("member_id"), decimals=2)
    if out:
        write_files({out: as_csv(table)})
