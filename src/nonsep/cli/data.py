"""The commands that list and download published data."""

from typing import Annotated

import typer

from nonsep.cli.options import Congress, Term, option
from nonsep.errors import NonsepError


def sessions_asked(
    name: str, congress: str | None, term: str | None, session: str | None
) -> str | None:
    """The range given with whichever of the options belongs to the data set."""
    from nonsep.sources import registry

    dataset = registry.find(name)
    given = {"--congress": congress, "--term": term, "--session": session}
    for flag, sessions in given.items():
        if sessions is not None and flag != dataset.option:
            raise NonsepError(
                f"{flag} does not apply to {dataset.name} ({dataset.title}). "
                f"Use {dataset.option} instead."
            )
    return given[dataset.option]


def fetch(
    name: Annotated[str, typer.Argument(help="A data set from `nonsep datasets`, such as senate.")],
    congress: Congress = None,
    term: Term = None,
    session: Annotated[str | None, option("RANGE", "The same, for the UN.")] = None,
) -> None:
    """Download roll calls, by default all (for ep, terms 1-5), and any new votes."""
    from nonsep.data.ranges import format_range
    from nonsep.sources import cache
    from nonsep.sources import datasets as library

    panel = library.fetch(name, sessions_asked(name, congress, term, session), progress=True)
    held = format_range(int(session.label) for session in panel)
    roll_calls = sum(session.roll_calls.height for session in panel)
    typer.echo(f"{panel.title}, {panel.unit} {held}: {roll_calls:,} roll calls")
    typer.echo(f"Kept in {cache.folder(panel.name)}")
    typer.echo(f"Please cite {panel.citation}")


def datasets() -> None:
    """List the data sets, what is cached of each, and whom to cite."""
    from nonsep.sources import cache
    from nonsep.sources import datasets as library

    for row in library.datasets().iter_rows(named=True):
        typer.echo(f"{row['name']}: {row['title']}, {row['unit']} {row['sessions']}")
        typer.echo(f"  Cached: {row['cached'] or 'nothing'}")
        typer.echo(f"  Folder: {cache.folder(row['name'])}")
        typer.echo(f"  Cite:   {row['citation']}")
