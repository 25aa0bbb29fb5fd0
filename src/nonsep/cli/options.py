"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `fit` wrote.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run folder. By default, one under runs/."),
]
Congress = Annotated[
    str | None, typer.Option(metavar="RANGE", help="Such as 90, 89-99 or 89,91,93-95.")
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Cores to use. By default, all.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The random seed. By default, 1.")]
Low = Annotated[
    list[str] | None,
    typer.Option(metavar="[DIM:]COLUMN=VALUE", help="Members at a dimension's low pole. Repeats."),
]
High = Annotated[
    list[str] | None,
    typer.Option(metavar="[DIM:]COLUMN=VALUE", help="Members at its high pole. Repeats."),
]
