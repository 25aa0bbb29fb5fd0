"""Taking a command's options from a TOML file."""

import tomllib
from pathlib import Path

import typer

from nonsep.errors import NonsepError

# Their values are relative to the file, so that a project's folder can move.
_PATHS = ("files", "members", "roll_calls", "out")


def read_config(context: typer.Context, file: Path | None) -> Path | None:
    """Make the file's values the command's defaults, which its flags then overrule."""
    if file is None:
        return None
    try:
        given = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise NonsepError(f"Cannot read {file} as TOML: {error}.") from error
    parameters = {each.name: each for each in context.command.params if each.name != "config"}
    context.default_map = {}
    for key, value in given.items():
        name = key.lower().replace("-", "_")
        if name in ("files", "dataset"):
            parameter = parameters["source"]
        elif name in parameters and name != "source":
            parameter = parameters[name]
        else:
            known = ", ".join(sorted({"files", "dataset", *map(str, parameters)} - {"source"}))
            raise NonsepError(f"{file} sets {key!r}, which is not a setting. Choose from: {known}.")
        if isinstance(value, dict):
            value = [f"{inner}={each}" for inner, each in value.items()]
        values = [str(each) for each in (value if isinstance(value, list) else [value])]
        if name in _PATHS:
            values = [str(file.parent / Path(each).expanduser()) for each in values]
        several = parameter.multiple or parameter.nargs != 1
        context.default_map[str(parameter.name)] = values if several else ",".join(values)
    return file
