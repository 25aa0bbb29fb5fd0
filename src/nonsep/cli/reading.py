"""The options of `nonsep.read`, for every command that takes files of votes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from nonsep.cli.options import Texts, option


def _options(
    *,
    id: Annotated[str | None, option("COLUMN", "In a file: what identifies members.")] = None,
    votes: Annotated[Texts, option("COLUMNS", "The columns of votes, as in V1:V90.")] = None,
    exclude: Annotated[Texts, option("COLUMNS", "Columns that are not votes.")] = None,
    yea: Annotated[Texts, option("CODES", "The codes for yea, as in 1,2,3.")] = None,
    nay: Annotated[Texts, option("CODES", "The codes for nay.")] = None,
    missing: Annotated[Texts, option("CODES", "The codes for neither.")] = None,
    session: Annotated[str | None, option("COLUMN", "What divides a table into sessions.")] = None,
    roll_call: Annotated[str | None, option("COLUMN", "What identifies roll calls.")] = None,
    members: Annotated[Texts, option("FILE", "A second table, of members' details.")] = None,
    by_position: Annotated[
        bool | None, typer.Option("--by-position", help="Join that table row by row.")
    ] = None,
    members_in_columns: Annotated[
        bool | None, typer.Option("--members-in-columns", help="Each row is a roll call.")
    ] = None,
    header: Annotated[bool | None, typer.Option(help="By default, the cells decide.")] = None,
    sheet: Annotated[str | None, option("NAME", "The sheet, or the R object.")] = None,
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
