"""Arguments and options that several commands take, and how they show and save a table."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer


def option(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **more)


Texts = list[str] | None
POLE = "[DIM:]COLUMN=VALUE"

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `fit` wrote.")]
Out = Annotated[Path | None, option("DIR", "The run folder. By default, one under runs/.")]
Congress = Annotated[str | None, option("RANGE", "Such as 90, 89-99 or 89,91,93-95.")]
Term = Annotated[str | None, option("RANGE", "The same, for the European Parliament.")]
Jobs = Annotated[int | None, option("N", "Cores to use. By default, all.")]
Cluster = Annotated[str | None, option("ADDRESS", "Use this Dask scheduler's workers instead.")]
MaxIterations = Annotated[int | None, option("N", "Give up on a session after this many.")]
Minority = Annotated[
    float | None, option("SHARE", "Drop roll calls with no larger minority (0.025).")
]
MinVotes = Annotated[int | None, option("N", "Drop members with fewer votes (20).")]
Model = Annotated[str | None, option("NAME", "By default, the run's first.")]
Save = Annotated[Path | None, option("FILE", "Also save the whole table as CSV.", dir_okay=False)]
Seed = Annotated[int, option("N", "The random seed.")]


def show(frame: Any, decimals: int = 3) -> None:
    """Print every row of a polars frame, and every column that is not blank."""
    from nonsep.publishing.table import Table

    def cell(value: object, _: str) -> str:
        if value is None or isinstance(value, bool):
            return "" if value is None else json.dumps(value)
        return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)

    typer.echo(Table.of(frame, cell).text())


def save(frame: Any, file: Path) -> None:
    """Write a polars frame as CSV."""
    from nonsep.files import write_files
    from nonsep.publishing.export import as_csv

    write_files({file: as_csv(frame)})
