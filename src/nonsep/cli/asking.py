"""The commands that put researchers' questions to a run."""

import typer

import nonsep
from nonsep.cli.options import Jobs, RunFolder, show


def spectrum(run: RunFolder, jobs: Jobs = None) -> None:
    """List the members from one end to the other. A run that lacks this order gains it."""
    from nonsep.publishing.spectrum import explanation
    from nonsep.questions.cautions import unsound_order

    table = nonsep.spectrum(opened := nonsep.open_run(run), jobs=jobs)
    for rows in table.partition_by("session"):
        columns = ("session", "name", "party", "mean", "lower", "upper", "basis")
        show(rows.sort("mean").select(columns), decimals=2)
        typer.echo()
    for sentence in (*explanation(opened, table), *unsound_order(opened)):
        typer.echo(sentence)
