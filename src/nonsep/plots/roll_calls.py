"""Charts of how roll calls divide the members."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from nonsep.arrays import Flags, Votes
from nonsep.data.ballots import MIDDLE, tallies
from nonsep.data.columns import description
from nonsep.data.sessions import Label, Session
from nonsep.likelihoods.statistics import linear_predictor
from nonsep.models import find
from nonsep.numerics.chunks import by_chunks
from nonsep.plots.figure import (
    BLACK,
    BLUE,
    HEIGHT,
    ORANGE,
    ROWS,
    SQUARE,
    WIDTH,
    Figure,
    Picker,
    titles,
)
from nonsep.plots.space import IN_SESSION, axes, placed, plane, session_picker
from nonsep.runs.run import Run

_LONGEST_LABEL = 70
_BIN = 10
# A vote's letter is a capital if the model predicts it.
_LETTERS = np.frombuffer(b"n.y.aN.Y.A", np.uint8).reshape(2, -1)
_MARKS = {"Yea": (BLUE, "triangle-up"), "Nay": (ORANGE, "square"), "Abstain": ("#8c8c8c", "circle")}
_FAR = 1000


def labels_of(session: Session) -> pl.Series:
    table = session.roll_calls
    parts = [
        pl.col(name)
        for name in ("roll_call_id", "date", "bill", "resolution")
        if name in table.columns
    ]
    text = pl.concat_str(*parts, description(table), separator=" · ", ignore_nulls=True)
    short = text.str.slice(0, _LONGEST_LABEL) + "…"
    return table.select(
        pl.when(text.str.len_chars() > _LONGEST_LABEL).then(short).otherwise(text)
    ).to_series()


def ballots(votes: Votes, right: Flags) -> pl.DataFrame:
    """A row per roll call, with a letter for each member's vote."""
    letters = by_chunks(votes, lambda i: _LETTERS[right[i].view(np.int8), votes[i] + 1], np.uint8)
    return pl.DataFrame(
        {
            "votes": [column.tobytes().decode() for column in letters.T],
            "errors": (~right & (votes != 0)).sum(axis=0),
            "minority": np.count_nonzero(votes, axis=0) - tallies(votes).max(axis=0),
        }
    ).with_columns(j=pl.int_range(pl.len()))


def _cuts(run: Run, label: Label, model: str) -> pl.DataFrame:
    """`ballots`, with each roll call's line ax + by + c = 0, and any `zone` of abstention."""
    stored = run.stored(label, model)
    votes, means, planes = stored.votes, stored.positions, find(model).cutting_planes(stored)
    zones = run.model(model).zones(stored)

    def right(rows: slice) -> Flags:
        predictors = linear_predictor(means[rows], planes)
        sides = np.sign(predictors)
        return np.asarray(
            votes[rows]
            == (sides if zones is None else np.where(abs(predictors) < zones, MIDDLE, sides))
        )

    return ballots(votes, by_chunks(votes, right, bool)).with_columns(
        label=labels_of(run.panel[label]),
        a=planes[:, 0],
        b=planes[:, 1] * (run.settings.dims > 1),
        c=planes[:, -1],
        **({} if zones is None else {"zone": zones}),
        session=pl.lit(label),
    )


def vote_marks(
    picked: Any, members: pl.DataFrame, middle: bool = False
) -> tuple[pl.DataFrame, list[Any]]:
    """The table `seats`, and layers for the `picked` row of `ballots`: its votes and errors."""
    seats = members.select(
        "name", "party", "x", "y", seat=pl.format("{}:{}", "s", pl.int_range(pl.len()).over("s"))
    )
    hover = [alt.Tooltip("name:N", title="Name"), alt.Tooltip("party:N", title="Party"), "Vote:N"]
    votes = (
        picked.transform_calculate(i="sequence(length(datum.votes))")
        .transform_flatten(["i"])
        .transform_calculate(
            seat="datum.s + ':' + datum.i", letter="substring(datum.votes, datum.i, datum.i + 1)"
        )
        .transform_filter("datum.letter != '.'")
        .transform_calculate(Vote="{y: 'Yea', n: 'Nay', a: 'Abstain'}[lower(datum.letter)]")
        .transform_lookup(
            "seat", alt.LookupData(alt.NamedData("seats"), "seat", seats.columns[:-1])
        )
        .encode(tooltip=hover)
    )
    sides: dict[str, Any] = {"domain": list(_MARKS)[: 2 + middle]}
    colours, shapes = zip(*(_MARKS[side] for side in sides["domain"]), strict=True)
    legend = alt.Legend(title=None, orient="right")
    return seats, [
        votes.mark_point().encode(
            alt.Color("Vote:N", legend=legend).scale(range=colours, **sides),
            alt.Shape("Vote:N", legend=legend).scale(range=shapes, **sides),
        ),
        votes.transform_filter("datum.letter == lower(datum.letter)").mark_point(
            filled=False, size=170, color=BLACK, strokeWidth=1
        ),
    ]


def _cutting_line(run: Run, cuts: pl.DataFrame, model: str) -> Figure:
    members = plane(run).filter(model=model)
    x, y = axes(run, members, model)
    picked = alt.Chart(ROWS).transform_filter(f"{IN_SESSION} && datum.j == roll_call")
    seats, marks = vote_marks(picked, members, middle := "zone" in cuts.columns)
    lines = picked
    if middle:
        lines = picked.transform_calculate(edge="[-1, 1]").transform_flatten(["edge"])
        lines = lines.transform_calculate(c="datum.c + datum.edge * datum.zone")
    # From the line's point nearest the origin, far along it each way.
    size = "(datum.a * datum.a + datum.b * datum.b)"
    ends = {
        f"{axis}{end}": (
            f"-datum.c * datum.{own} / {size} + {way * sign * _FAR} * datum.{other} / sqrt{size}"
        )
        for axis, own, other, sign in (("x", "a", "b", -1), ("y", "b", "a", 1))
        for end, way in (("", -1), ("2", 1))
    }
    if run.settings.dims == 1:
        ends |= {"y": "0", "y2": str(members.height)}
    text = picked.mark_text(align="left", x=0, limit=WIDTH)
    chart = alt.layer(
        lines.transform_calculate(**ends).mark_rule(clip=True).encode(x, y, x2="x2:Q", y2="y2:Q"),
        *(each.encode(x, y) for each in marks),
        text.encode(text="label:N", y=alt.value(-26)),
        text.transform_calculate(
            count="'Errors: ' + datum.errors + ', against a minority of ' + datum.minority"
        ).encode(text="count:N", y=alt.value(-10)),
    ).properties(width=SQUARE, height=SQUARE)

    options = cuts.group_by("s", maintain_order=True).agg("label")["label"].to_list()
    closest = cuts.filter(s=0)["minority"].arg_max() or 0
    pickers = session_picker(run), Picker("roll_call", "Roll call", options, closest, "session")
    divides = (
        "lines divide predicted yeas, abstentions and"
        if middle
        else "line divides predicted yeas from"
    )
    caption = (
        f"The {divides} nays, in {find(model).in_a_sentence}. "
        "Ringed members voted against the prediction."
    ) + " The line is drawn where the other dimensions are 0." * (run.settings.dims > 2)
    rows = cuts.drop("session")
    return Figure("cutting-line", "One roll call", caption, chart, rows, {"seats": seats}, pickers)


def _angles(run: Run, cuts: pl.DataFrame, model: str) -> Figure:
    angle = pl.arctan2(pl.col("a"), -pl.col("b")).degrees() % 180
    start = (angle // _BIN * _BIN).alias("start")
    rows = cuts.group_by("s", start).len("count").sort("s", "start")
    x = alt.X(
        "start:Q", title=f"Degrees from the first axis ({titles(run, model)[1]})", bin="binned"
    )
    bars = (
        alt.Chart(ROWS)
        .transform_filter(IN_SESSION)
        .transform_calculate(end=f"datum.start + {_BIN}")
    )
    bars = bars.mark_bar(color=BLUE).encode(
        x.scale(domain=[0, 180]).axis(values=list(range(0, 181, 30)), tickCount=7),
        alt.Y("count:Q", title="Roll calls"),
        x2="end:Q",
        tooltip=["count:Q"],
    )
    caption = (
        "A cutting line at 90° divides members on the first dimension alone, and one at 0° or 180° "
        "on the second alone."
    )
    chart = bars.properties(width=WIDTH, height=HEIGHT)
    return Figure(
        "angles", "Cutting-line angles", caption, chart, rows, pickers=(session_picker(run),)
    )


def cutting_lines(run: Run) -> Iterator[Figure]:
    """Under the first of the run's models that has the most sessions, if cuts describe it."""
    curved = run.roll_calls.filter(parameter="ends_against_middle")["model"].unique()
    fits = run.fit.filter(~pl.col("model").is_in(curved.implode()))
    if (counts := fits.group_by("model", maintain_order=True).len()).is_empty():
        return
    model = counts["model"][counts["len"].arg_max() or 0]
    labels = run.fit.filter(model=model)["session"]
    cuts = placed(run, pl.concat(_cuts(run, label, model) for label in labels))
    yield _cutting_line(run, cuts, model)
    if run.settings.dims > 1:
        yield _angles(run, cuts, model)
