"""Charts of how roll calls divide the members."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from nonsep.arrays import Flags
from nonsep.data.ballots import Ballot, in_zones, tallies
from nonsep.data.columns import TEXTS, details
from nonsep.data.screening import counted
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
    SKY,
    SQUARE,
    WIDTH,
    Figure,
    Picker,
    hover,
    titles,
)
from nonsep.plots.space import IN_SESSION, axes, limits, placed, plane, session_picker
from nonsep.runs.run import Run

_BIN = 10
# A letter for each `Ballot`, from the lowest code. It is a capital if the model predicts the
# ballot.
_LETTERS = np.frombuffer(b"qn?ypa-.QN?YPA-.", np.uint8).reshape(2, -1)
BALLOTS = {
    "y": "Yea",
    "n": "Nay",
    "p": "Paired or announced for",
    "q": "Paired or announced against",
    "a": "Abstained",
    "-": "Absent",
    "?": "No vote",
}
_MARKS = {
    "y": (BLUE, "triangle-up"),
    "n": (ORANGE, "square"),
    "p": (SKY, "triangle-right"),
    "q": ("#f0c875", "diamond"),
    "a": ("#8c8c8c", "circle"),
}
_FAR = 1000
# Vega's expression for a text in lines of so many characters.
_WRAPPED = "replace({}, regexp('(.{{1,' + round(width / 5.6) + '}})(\\\\s+|$)', 'g'), '$1\\n')"


def _tallies(session: Session) -> list[str]:
    """Such as "45 yeas, 43 nays". Paired and announced votes stand apart."""
    words = {
        Ballot.YEA: "for",
        Ballot.NAY: "against",
        Ballot.ABSTAINED: "abstaining",
        Ballot.PAIRED_YEA: "paired or announced for",
        Ballot.PAIRED_NAY: "paired or announced against",
    }
    return [
        ", ".join(
            f"{n} {text}"
            for k, (n, text) in enumerate(zip(row, words.values(), strict=True))
            if n or k < 2
        )
        for row in zip(*(counted(session, each) for each in words), strict=True)
    ]


def ballots(session: Session, right: Flags) -> pl.DataFrame:
    """A row per roll call, with its details, its tally, and a letter for each member's ballot."""
    right, lowest = right | (session.outcomes == 0), min(Ballot).value
    letters = by_chunks(
        right, lambda i: _LETTERS[right[i].view(np.int8), session.ballots[i] - lowest], np.uint8
    )
    return (
        details(session.roll_calls)
        .cast(pl.String)
        .with_columns(
            tally=pl.Series(_tallies(session)),
            votes=pl.Series([column.tobytes().decode() for column in letters.T]),
            errors=(~right).sum(axis=0),
            minority=np.count_nonzero(session.outcomes, axis=0)
            - tallies(session.outcomes).max(axis=0),
            j=pl.int_range(pl.len()),
            session=pl.lit(session.label),
        )
    )


def _cuts(run: Run, label: Label, model: str) -> pl.DataFrame:
    """`ballots`, with each roll call's line ax + by + c = 0, and any `zone` of abstention."""
    stored, fitted = run.stored(label, model), run.model(model)
    planes, zones = fitted.cutting_planes(stored), fitted.zones(stored)
    own = fitted.adjusted_predictors(stored)

    def right(rows: slice) -> Flags:
        predictors = linear_predictor(stored.positions[rows], planes) if own is None else own[rows]
        return np.asarray(stored.votes[rows] == in_zones(predictors, 0 if zones is None else zones))

    return ballots(stored.session, by_chunks(stored.votes, right, bool)).with_columns(
        a=planes[:, 0],
        b=planes[:, 1] * (run.settings.dims > 1),
        c=planes[:, -1],
        **({} if zones is None else {"zone": zones}),
    )


def picked_vote() -> Any:
    return alt.Chart(ROWS).transform_filter(f"{IN_SESSION} && datum.j == roll_call")


def vote_marks(rows: pl.DataFrame, members: pl.DataFrame) -> tuple[pl.DataFrame, list[Any]]:
    """The table `seats`, and layers for the picked row of `ballots`: its votes and errors."""
    seats = members.select(
        "name", "party", "x", "y", seat=pl.format("{}:{}", "s", pl.int_range(pl.len()).over("s"))
    )
    used = [each for each in _MARKS if rows["votes"].str.contains(f"(?i){each}").any()]
    votes = (
        picked_vote()
        .transform_calculate(i="sequence(length(datum.votes))")
        .transform_flatten(["i"])
        .transform_calculate(
            seat="datum.s + ':' + datum.i", letter="substring(datum.votes, datum.i, datum.i + 1)"
        )
        .transform_filter(f"indexof({used}, lower(datum.letter)) >= 0")
        .transform_calculate(Vote=f"{BALLOTS}[lower(datum.letter)]")
        .transform_lookup(
            "seat", alt.LookupData(alt.NamedData("seats"), "seat", seats.columns[:-1])
        )
        .encode(tooltip=[*hover(seats, {"name": "Name", "party": "Party"}), "Vote:N"])
    )
    sides: dict[str, Any] = {"domain": [BALLOTS[each] for each in used]}
    colours, shapes = zip(*(_MARKS[each] for each in used), strict=True)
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


def vote_texts(rows: pl.DataFrame, remark: str) -> Any:
    """A layer with the picked roll call's whole text, its tally and a `remark`."""
    fields = [f"datum.{name}" for name in ("date", *TEXTS) if name in rows.columns]
    about = " + ".join(
        ["'Roll call ' + datum.roll_call_id", *(f"({f} ? ' · ' + {f} : '')" for f in fields)]
    )
    text = _WRAPPED.format(f"{about} + ' · ' + datum.tally + '. ' + {remark}")
    lines = picked_vote().transform_calculate(text=f"split(trim({text}), '\\n')")
    above = alt.ExprRef("-13 * length(datum.text)")
    return lines.mark_text(align="left", x=0, y=above).encode(text="text:N")


def vote_pickers(run: Run, start: int | None) -> tuple[Picker, Picker]:
    return session_picker(run), Picker("roll_call", "Roll call", "j", [], start or 0)


def _cutting_line(run: Run, cuts: pl.DataFrame, model: str) -> Figure:
    members, (x, y), picked = plane(run).filter(model=model), axes(run, model), picked_vote()
    (seats, marks), middle = vote_marks(cuts, members), "zone" in cuts.columns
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
        ends |= {"y": str(-members.height), "y2": str(2 * members.height)}
    chart = alt.layer(
        lines.transform_calculate(**ends).mark_rule(clip=True).encode(x, y, x2="x2:Q", y2="y2:Q"),
        *(each.encode(x, y) for each in marks),
        vote_texts(cuts, "'Errors: ' + datum.errors + ', against a minority of ' + datum.minority"),
    ).properties(width=SQUARE, height=SQUARE)

    pickers = vote_pickers(run, cuts.filter(s=0)["minority"].arg_max())
    divides = (
        "lines divide predicted yeas, abstentions and"
        if middle
        else "line divides predicted yeas from"
    )
    caption = (
        (
            f"The {divides} nays, in {find(model).in_a_sentence}. "
            "Ringed members voted against the prediction."
        )
        + " The line is for members at their usual positions." * ("issue" in find(model).options)
        + " The line is drawn where the other dimensions are 0." * (run.settings.dims > 2)
    )
    about = "cutting-line", "One roll call", caption, chart, cuts.drop("session")
    return Figure(*about, {"seats": seats}, pickers, limits(run, members), {}, "vote")


def _angles(run: Run, cuts: pl.DataFrame, model: str) -> Figure:
    angle = pl.arctan2(pl.col("a"), -pl.col("b")).degrees() % 180
    start = (angle // _BIN * _BIN).cast(pl.Int64, strict=False).alias("start")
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
        "angles",
        "Cutting-line angles",
        caption,
        chart,
        rows,
        pickers=(session_picker(run),),
        columns={"start": "From degrees", "count": "Roll calls"},
    )


def cutting_lines(run: Run, only: dict[str, Any] | None = None) -> Iterator[Figure]:
    """Under the first model with the most sessions, if cuts describe it. `only` chooses fits."""
    curved = run.table("roll_calls").filter(parameter="ends_against_middle")["model"].unique()
    fits = run.fit.filter(~pl.col("model").is_in(curved.implode()), **only or {})
    if (counts := fits.group_by("model", maintain_order=True).len()).is_empty():
        return
    model = counts["model"][counts["len"].arg_max() or 0]
    labels = fits.filter(model=model)["session"]
    cuts = placed(
        run, pl.concat([_cuts(run, label, model) for label in labels], how="diagonal_relaxed")
    )
    yield _cutting_line(run, cuts, model)
    if run.settings.dims > 1:
        yield _angles(run, cuts, model)
