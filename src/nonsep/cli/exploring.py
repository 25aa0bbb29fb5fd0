"""The commands that ask more of votes without a full fit."""

from pathlib import Path
from typing import Annotated

import typer

import nonsep
from nonsep.cli.options import Cluster, Congress, Jobs, RunFolder, Term, Texts, option
from nonsep.cli.sources import panel_from
from nonsep.cli.tables import show


def dimensions(
    source: Annotated[
        Texts, typer.Argument(metavar="[DATASET | FILE... | RUN]", help="By default, senate.")
    ] = None,
    congress: Congress = None,
    term: Term = None,
    most: Annotated[int, option("N", "The most dimensions to try.")] = 8,
    seed: Annotated[int, option("N", "The random seed.")] = 1,
    jobs: Jobs = None,
    cluster: Cluster = None,
    out: Annotated[Path | None, option("DIR", "By default, the run or runs/dimensions.")] = None,
) -> None:
    """Recommend a number of dimensions, by how well each predicts votes that are held out."""
    from nonsep.analysis.exporting.formats import as_csv
    from nonsep.files import write_bytes

    if source and len(source) == 1 and Path(source[0], "run.json").exists():
        panel, out = nonsep.open_run(source[0]).panel, out or Path(source[0])
    else:
        panel = panel_from(source or [], congress, term, False, {})
        out = out or Path("runs", "dimensions", panel.name)
    table = nonsep.dimensions(panel, most, seed=seed, jobs=jobs, cluster=cluster)
    show(table)
    typer.echo("\nThe fewest dimensions that predict within two standard errors of the best:")
    for label, dims in table.filter("recommended")["session", "dims"].rows():
        typer.echo(f"  {panel.unit} {label}: {dims}{', the most tried' * (dims == most)}")
    write_bytes(out / "dimensions.csv", as_csv(table))
    nonsep.dimensions_figure(table, out)
    typer.echo(f"\nThe table and its chart are in {out}")


def score(
    run: RunFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Their votes, as for `fit`.")],
    session: Annotated[str | None, option("LABEL", "The session of these roll calls.")] = None,
    model: Annotated[str | None, option("NAME", "By default, the run's first.")] = None,
    id: Annotated[str | None, option("COLUMN", "What identifies people.")] = None,
    votes: Annotated[Texts, option("COLUMNS", "The columns of votes, as in V1:V90.")] = None,
    yea: Annotated[Texts, option("CODES", "The codes for yea, as in 1,2,3.")] = None,
    nay: Annotated[Texts, option("CODES", "The codes for nay.")] = None,
    missing: Annotated[Texts, option("CODES", "The codes for neither.")] = None,
    out: Annotated[Path | None, option("FILE", "Also save the table as CSV.")] = None,
    jobs: Jobs = None,
) -> None:
    """Place more people on a run's scale from their votes, without fitting it again."""
    from nonsep.analysis.exporting.formats import as_csv
    from nonsep.files import write_bytes

    if out and out.exists() and out.samefile(file):
        raise nonsep.NonsepError(f"--out would overwrite the votes in {file}. Name another file.")
    opened = nonsep.open_run(run)
    given = nonsep.read(file, id=id, votes=votes, yea=yea, nay=nay, missing=missing)
    table = nonsep.score(opened, given, session=session, model=model, jobs=jobs)
    show(table.drop("member_id"), decimals=2)
    if out:
        write_bytes(out, as_csv(table))
