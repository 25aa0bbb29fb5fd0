"""The command that looks for optional tools."""

import typer

import nonsep


def doctor() -> None:
    """Say which optional tools were found, and how to get the rest."""
    typer.echo(f"nonsep {nonsep.__version__}. The native engine needs none of these.\n")
    for tool, needed_for, found, how_to_get in nonsep.doctor().rows():
        typer.echo(f"{tool}, for {needed_for}: {found or f'not found. {how_to_get}'}")
