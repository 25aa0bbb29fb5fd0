"""The commands that put researchers' questions to a run."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

import nonsep
from nonsep.arguments import whole_number
from nonsep.cli.options import Jobs, Model, RunFolder, Save, Texts, option, save, show

Sessions = Annotated[str | None, option("RANGE", "Only these sessions.")]
Dim = Annotated[str | None, option("N", "A dimension's number or name. By default, the spectrum.")]
Where = Annotated[Texts, option("COLUMN=VALUE", "Only these members. Also != and ~.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="Any part of it, or NAME@SESSION.")]
_CANDIDATES = 5
_WIDEST_TEXT = 50


def _answer(table: Any, out: Path | None, shown: Any, *legend: str, decimals: int = 2) -> None:
    """Print the rows that are `shown`, and save the whole `table`."""
    show(shown.drop("member_id", "sd", "scale", "model", strict=False), decimals)
    scale = (
        f" Positions are on the scale “{table['scale'][0]}”." if "scale" in table.columns else ""
    )
    typer.echo(f"\n{textwrap.fill(' '.join(legend) + scale, 80)}")
    if out:
        save(table, out)


def _described(rows: Any) -> Any:
    """With the texts about each roll call in one column, wrapped."""
    import polars as pl

    from nonsep.data.columns import TEXTS

    texts = [name for name in TEXTS if name in rows.columns]
    about = pl.concat_str(*texts, pl.lit(None, pl.String), separator=" · ", ignore_nulls=True)
    wrapped = [
        textwrap.fill(text, _WIDEST_TEXT) for text in rows.with_columns(about=about)["about"]
    ]
    return rows.drop(texts).with_columns(
        about=pl.Series(wrapped, dtype=pl.String).replace("", None)
    )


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


def ranks(
    run: RunFolder,
    session: Sessions = None,
    dim: Dim = None,
    model: Model = None,
    where: Where = None,
    out: Save = None,
) -> None:
    """Rank the members, and say how sure each rank is."""
    table = nonsep.ranks(nonsep.open_run(run), session=session, dim=dim, model=model, where=where)
    _answer(table, out, table.drop("mean"), "Rank 1 is the low end, and the intervals are 95%.")


def medians(
    run: RunFolder,
    by: Annotated[str, option("COLUMN", "Any column of the members.")] = "party",
    session: Sessions = None,
    dim: Dim = None,
    model: Model = None,
    where: Where = None,
    out: Save = None,
) -> None:
    """Show each group's median position, and the distances between groups."""
    table = nonsep.medians(
        nonsep.open_run(run), by, session=session, dim=dim, model=model, where=where
    )
    legend = (
        "A row with two groups has the first's median less the second's. The intervals are 95%."
    )
    _answer(table, out, table, legend)


def pivots(
    run: RunFolder,
    at: Annotated[
        float | None, option("N", "The votes needed, or their share. By default, a majority.")
    ] = None,
    session: Sessions = None,
    dim: Dim = None,
    model: Model = None,
    where: Where = None,
    out: Save = None,
) -> None:
    """Say who is the median or another pivot, and how wide the gridlock interval is."""
    table = nonsep.pivots(
        nonsep.open_run(run), at, session=session, dim=dim, model=model, where=where
    )
    keys = [name for name in ("session", "chamber", "place") if name in table.columns]
    likeliest = table.group_by(keys, maintain_order=True).head(_CANDIDATES)
    show(likeliest.select(*keys, "name", "party", "probability"), decimals=2)
    typer.echo()
    places = table.unique(keys, maintain_order=True).drop("name", "party", "probability")
    legend = (
        "Each pivot's place is counted from the low end. Its position, and the width of the "
        "gridlock interval between the two pivots, have 95% intervals."
    )
    _answer(table, out, places, legend)


def contrast(
    run: RunFolder,
    first: Name,
    second: Name,
    session: Sessions = None,
    dim: Dim = None,
    model: Model = None,
    out: Save = None,
) -> None:
    """Say whether one member is left of another, or has moved."""
    table = nonsep.contrast(
        nonsep.open_run(run), first, second, session=session, dim=dim, model=model
    )
    legend = (
        "The numbers are the first's position less the second's, with its 95% interval, and the "
        "probability that the first is the lower."
    )
    same = table["session"].equals(table["second_session"])
    _answer(table, out, table.drop("second_session") if same else table, legend)


def key_votes(
    run: RunFolder,
    names: Annotated[Texts, typer.Argument(metavar="[NAME NAME]", help="Two members.")] = None,
    count: Annotated[int, option("N", "Roll calls for each session.")] = 10,
    session: Sessions = None,
    dim: Dim = None,
    model: Model = None,
    out: Save = None,
) -> None:
    """List the roll calls that define a dimension, or that part two members."""
    if len(names or []) > 2:
        raise nonsep.NonsepError("Give two members, with quotes around a name of several words.")
    table = nonsep.key_votes(
        nonsep.open_run(run), *names or [], count=count, session=session, dim=dim, model=model
    )
    what = (
        "first's chance of a yea less the second's"
        if names
        else "correlation of a yea with position"
    )
    _answer(table, out, _described(table), f"The numbers are the {what}, with its 95% interval.")


def predict(
    run: RunFolder,
    member: Annotated[Texts, option("NAME", "Only this member. Repeats.")] = None,
    roll_call: Annotated[Texts, option("ID", "Only this roll call. Repeats.")] = None,
    absent: Annotated[bool, typer.Option("--absent", help="Show those who cast no vote.")] = False,
    count: Annotated[int, option("N", "How many rows to show.")] = 20,
    session: Sessions = None,
    model: Model = None,
    out: Save = None,
) -> None:
    """Show the most surprising votes, or how absent members would have voted."""
    import polars as pl

    opened, count = nonsep.open_run(run), whole_number("count", count, 0)
    table = nonsep.predict(opened, session=session, model=model, member=member, roll_call=roll_call)
    rows = table.filter(pl.col("probability").is_null() == absent)
    total, cast = len(rows), pl.col("probability")
    rows = rows.head(count) if absent else rows.bottom_k(count, by=cast).sort(cast)
    which = (
        "in order, with the chance that each would have been a yea"
        if absent
        else "the least likely first"
    )
    legend = (
        f"These are {len(rows):,} of the {total:,} votes that were {'not ' * absent}cast, {which}."
    )
    one_in = (1 / cast.clip(1e-9)).round().cast(pl.Int64).alias("one_in")
    rows = rows.with_columns(one_in).drop("probability")
    _answer(table, out, _described(opened.with_details(rows)), legend, "--count shows more.")


def check(run: RunFolder, session: Sessions = None, model: Model = None, out: Save = None) -> None:
    """Check whether votes that the fit makes up look like the real ones."""
    table = nonsep.check(nonsep.open_run(run), session=session, model=model)
    legend = (
        "Each observed value stands beside the mean and the 95% interval of the made-up ones, and "
        "is flagged if it lies beyond them all. With many votes a small misfit is flagged too, so "
        "read its size. A large error in pairs' agreement points to a missing dimension."
    )
    _answer(table, out, table, legend, decimals=3)
