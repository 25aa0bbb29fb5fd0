"""What the summary and the report say of several chambers, and of issues."""

from collections.abc import Iterator

import polars as pl

from nonsep.messages import some
from nonsep.publishing.table import Table, interval, number
from nonsep.runs.run import Run

_NAMED = 3
# An issue departs from the main line if its spread is surely above this, in standard deviations.
_LEAST_SPREAD = 0.02


def _first_model(run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    return run.with_names(rows.filter(model=rows["model"][0]))


def chamber_table(run: Run) -> Table:
    rows = _first_model(run, run.chambers)
    cells = [
        [own["chamber"][0], own["against"][0], str(own["dim"][0]), *map(interval, own.to_dicts())]
        for own in rows.partition_by("chamber", "dim")
    ]
    headers = ["Chamber", "Against", "Dimension", "Shift", "Stretch"]
    title = "The differences between the chambers' means, and the ratios of their spreads"
    return Table(headers, cells, (3, 4), "chambers", title)


def bridge_table(run: Run) -> Table:
    party = pl.col("party").last().cast(pl.String).fill_null("")
    bridges = _first_model(run, run.bridges)
    rows = bridges.group_by("name", maintain_order=True).agg("chamber", "votes", party)
    names = run.bridges["chamber"].unique(maintain_order=True).to_list()
    cells = [
        [
            name,
            party,
            *(f"{sum(v for c, v in zip(where, votes, strict=True) if c == n):,}" for n in names),
        ]
        for name, where, votes, party in rows.rows()
    ]
    headers = ["Bridge", "Party", *(f"Votes in the {name}" for name in names)]
    return Table(headers, cells, range(2, len(headers)), "bridges", "The bridges")


def chamber_findings(run: Run) -> Iterator[str]:
    if run.has("chambers"):
        names = run.bridges["name"].unique(maintain_order=True)
        yield (
            f"The chambers are tied by {len(names):,} bridges, which alone decide the shift and "
            f"the stretch: {some(names, 4)}. They are taken to hold their positions in both."
        )


def departures(run: Run) -> pl.DataFrame:
    """The offsets whose intervals leave out 0, the largest first, once for each career."""
    rows = run.issue_offsets.unique(["member_id", "issue", "dim", "mean"], maintain_order=True)
    clear = rows.filter(pl.col("lower") * pl.col("upper") > 0)
    return clear.sort(pl.col("mean").abs(), descending=True)


def issue_table(run: Run, between: str) -> Table:
    clear, cells = departures(run), []
    for row in run.issue_spreads.sort("mean", descending=True).to_dicts():
        own = clear.filter(issue=row["issue"], dim=row["dim"])
        who = (f"{name} ({number(mean)})" for name, mean in own["name", "mean"][:_NAMED].rows())
        dim = f", {run.dimensions[row['dim'] - 1]}" * (run.settings.dims > 1)
        counts = f"{row['roll_calls']:,}", interval(row), f"{len(own):,}"
        cells.append([row["issue"] + dim, *counts, between.join(who)])
    headers = ["Issue", "Roll calls", "Spread", "Depart", "The furthest"]
    title = "Each issue's spread, and the members who clearly depart on it"
    return Table(headers, cells, (1, 2, 3), "issue-spreads", title)


def issue_findings(run: Run) -> Iterator[str]:
    if not run.has("issue_spreads"):
        return
    gain = run.weights.filter(parameter="held_out_gain").row(0, named=True)
    verdict = (
        "help to predict" if gain["mean"] > 2 * gain["sd"] else "do not clearly help to predict"
    )
    yield (
        f"Issues {verdict} the votes: the held-out gain in elpd is {number(gain['mean'], 1)}, "
        f"with a standard error of {number(gain['sd'], 1)}."
    )
    wide = run.issue_spreads.filter(pl.col("lower") > _LEAST_SPREAD).sort("mean", descending=True)
    if len(wide) and gain["mean"] > 2 * gain["sd"]:
        yield (
            f"Members depart from their usual positions on {some(wide['issue'], 5)}. A spread is "
            "the standard deviation of their offsets, on the scale of the ideal points."
        )
