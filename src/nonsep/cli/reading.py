"""The options of `nonsep.read`, for every command that takes files of votes."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import nonsep
from nonsep.cli.data import sessions_asked
from nonsep.cli.options import Texts, option
from nonsep.data.ranges import format_range
from nonsep.errors import NonsepError


def _options(
    *,
    id: Annotated[str | None, option("COLUMNS", "In a file: what identifies members.")] = None,
    name: Annotated[str | None, option("COLUMNS", "What holds their names.")] = None,
    party: Annotated[str | None, option("COLUMN", "What holds their parties.")] = None,
    votes: Annotated[Texts, option("COLUMNS", "The columns of votes, as in V1:V90.")] = None,
    exclude: Annotated[Texts, option("COLUMNS", "Columns that are not votes.")] = None,
    yea: Annotated[Texts, option("CODES", "The codes for yea, as in 1,2,3.")] = None,
    nay: Annotated[Texts, option("CODES", "The codes for nay.")] = None,
    abstain: Annotated[Texts, option("CODES", "The codes for abstaining.")] = None,
    absent: Annotated[Texts, option("CODES", "The codes for being absent.")] = None,
    missing: Annotated[Texts, option("CODES", "Other codes for no vote.")] = None,
    session: Annotated[
        str | None, option("COLUMN", "What divides a table; or a range, as for the UN.")
    ] = None,
    roll_call: Annotated[str | None, option("COLUMNS", "What identifies roll calls.")] = None,
    members: Annotated[Texts, option("FILE", "A second table, of members' details.")] = None,
    roll_calls: Annotated[Texts, option("FILE", "A table of roll calls' details.")] = None,
    by_position: Annotated[
        bool | None, typer.Option("--by-position", help="Join those tables row by row.")
    ] = None,
    members_in_columns: Annotated[
        bool | None,
        typer.Option("--members-in-columns/--members-in-rows", help="Where they stand."),
    ] = None,
    header: Annotated[bool | None, typer.Option(help="By default, the cells decide.")] = None,
    sheet: Annotated[str | None, option("NAME", "The sheet, file in a zip, or R object.")] = None,
    chamber: Annotated[str | None, option("NAME", "The chamber, as in senate.")] = None,
    presidents: Annotated[
        bool | None, typer.Option("--presidents", help="Keep presidents' positions.")
    ] = None,
    encoding: Annotated[str | None, option("NAME", "Of text that is not UTF-8 (cp1252).")] = None,
) -> None:
    """Only its signature is used."""


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, (), [])}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `command` has no other use for. It gets those given as `reading`."""
    own = {k: v for k, v in inspect.signature(command).parameters.items() if k != "reading"}
    added = {k: v for k, v in inspect.signature(_options).parameters.items() if k not in own}

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = given({name: arguments.pop(name) for name in added})
        command(**arguments, reading=reading)

    parameters = own | added
    run.__dict__["__signature__"] = inspect.Signature(list(parameters.values()))
    run.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return run


# With no range, a data set is fitted whole only if it has no more sessions than this.
_FEW_SESSIONS = 10


def panel_from(
    sources: list[str],
    congress: str | None,
    term: str | None,
    delegates: bool,
    reading: dict[str, Any],
) -> nonsep.Panel:
    """Load a data set, or read files with the `reading` options that were given."""
    from nonsep.sources import registry

    first, names = (sources or ["senate"])[0], registry.entries()
    if all(each.lower() in names and not Path(each).is_file() for each in sources):
        dataset = registry.find(first)
        session, presidents = reading.pop("session", None), reading.pop("presidents", False)
        details, encoding = reading.pop("roll_calls", ()), reading.pop("encoding", None)
        for name in reading:
            flag = name.replace("_", "-")
            raise NonsepError(f"--{flag} is for your own files, not for {dataset.name}. Drop it.")
        asked = sessions_asked(dataset.name, congress, term, session)
        if asked is None and len(dataset.sessions) > _FEW_SESSIONS:
            example = "89-99" if 99 in dataset.sessions else format_range(dataset.sessions)
            raise NonsepError(
                f"Say which votes, as in `{dataset.name} {dataset.option} {example}` or "
                "`votes.csv`."
            )
        panel = nonsep.load(
            sources or first, asked, delegates=delegates, presidents=presidents, progress=True
        )
        for file in details:
            panel = nonsep.annotate(panel, file, encoding=encoding)
        return panel
    if not Path(first).suffix and not Path(first).expanduser().exists():
        raise NonsepError(
            f"{first!r} is neither a file nor one of the data sets: {', '.join(names)}."
        )
    if congress or term or delegates:
        raise NonsepError(
            "--congress, --term and --delegates are for published data sets. Name only the files."
        )
    return nonsep.read(*sources, **reading)
