"""Charts that follow members and parties, from session to session and from model to model."""

from collections.abc import Iterator
from itertools import permutations

import altair as alt
import numpy as np
import polars as pl

from nonsep.models import DEFAULTS, find
from nonsep.plots.figure import (
    ESTIMATE,
    FAINT,
    GREY,
    HEIGHT,
    ROWS,
    WIDTH,
    Figure,
    Picker,
    Series,
    axis_title,
    dimension_title,
    hover,
    named,
    parties,
    titles,
    upright,
)
from nonsep.plots.marking import SURNAME, USUAL, Marking, chosen, coloured
from nonsep.plots.series import in_panels, over_sessions, session_axis
from nonsep.questions.parties import moving_model, party_positions
from nonsep.runs.addenda import SPECTRUM
from nonsep.runs.run import Run
from nonsep.studies.shifts import least_sessions, shifts

_EXTREMES = 10
_AGENDA = (
    "A shift or a stretch that all members share cannot be told from a change of agenda, so a "
    "trend here may be either."
)


def path(run: Run, spectrum: pl.DataFrame | None) -> Iterator[Figure]:
    if len(run.labels) == 1:
        return
    points = run.ideal_points
    if spectrum is not None:
        index = ["session", "member_id"]
        people = points.select(*index, "person_id").unique(index)
        first = spectrum.join(people, index, maintain_order="left")
        first = first.with_columns(model=pl.lit(SPECTRUM), dim=1)
        points = pl.concat([first, points], how="diagonal_relaxed")
    people = points.group_by("person_id").agg(pl.col("name").last(), length=pl.len())
    people = people.sort("name", "person_id").with_row_index("p")
    rows = points.join(people["person_id", "p"], "person_id", maintain_order="left")
    columns = ("p", "session", "model", "spell", "mean", "lower", "upper")
    rows = rows.with_columns(panel=dimension_title(run), spell="party")
    if "nokken_poole" in rows.columns:
        scores = rows.drop_nulls("nokken_poole").drop("lower", "upper")
        scores = scores.with_columns(model=pl.lit("Nokken-Poole"), mean="nokken_poole")
        rows = pl.concat([rows, scores], how="diagonal")
    rows = named(rows.select(*columns, "panel"))
    picker = Picker(
        "member", "Member", "p", people["name"].to_list(), people["length"].arg_max() or 0
    )
    chart = over_sessions(run, rows, "Ideal point", reference=0, only="datum.p == member")
    caption = (
        "Where one member stood, with any 95% intervals. Unless a model fits the sessions jointly, "
        "each has a scale of its own, and a change may be the others' move."
    )
    about, more = (
        ("path", "One member's path", caption, chart),
        {"people": people.select("person_id")},
    )
    yield Figure(*about, rows, more, (picker,), columns={}, view="member")


def shifted(people: pl.DataFrame, dimension: str, least: int) -> Figure:
    """The members of a table from `shifts` who moved most, each way."""
    count = min(_EXTREMES, people.height // 2)
    rows = pl.concat([people.head(count), people.tail(count)]).with_row_index("row")
    rows = rows.with_columns(label=pl.col("name").str.slice(0, 40))
    long = named(
        pl.concat(
            rows.select(
                "row", "label", model=pl.lit(own), mean=own, rank=f"{own}_rank", other=other
            )
            for own, other in permutations(DEFAULTS)
        )
    )
    marks = Series(long)
    label = alt.Axis(
        labelExpr="data('rows')[datum.value].label", ticks=False, domain=False, grid=True
    )
    base = alt.Chart(ROWS).encode(
        alt.X("mean:Q", title=dimension).scale(padding=30, zero=False),
        alt.Y("row:O", title=None, axis=label, sort="descending"),
    )
    ranks = base.encode(text="rank:Q")
    chart = alt.layer(
        base.mark_line(color=FAINT).encode(detail="row:N"),
        base.mark_point(size=55).encode(
            marks.colour, marks.shape, tooltip=hover(long, {"label": "Name", "mean": dimension})
        ),
        ranks.transform_filter("datum.mean < datum.other").mark_text(
            align="right", dx=-7, color=GREY, fontSize=10
        ),
        ranks.transform_filter("datum.mean >= datum.other").mark_text(
            align="left", dx=7, color=GREY, fontSize=10
        ),
    ).properties(width=WIDTH - 140, height=alt.Step(18))
    among = f", among those who sat in {least} or more sessions, averaged over them" * (least > 1)
    caption = (
        f"The {count} members who shift most each way when non-separability is allowed{among}. "
        f"Beside each point is its rank, of {people.height:,}."
    )
    return Figure(
        "shifts",
        "The largest shifts between the models",
        caption,
        chart,
        long,
        columns={"label": "Name", "model": "Model", "mean": dimension, "rank": "Rank"},
    )


def largest_shifts(run: Run) -> Iterator[Figure]:
    """On the dimension on which members shift most."""
    points = run.ideal_points
    tables = [shifts(points, d) for d in range(1, run.settings.dims + 1)]
    if tables[0].height > 1:
        d = int(np.argmax([np.abs(table["shift"].to_numpy()).mean() for table in tables]))
        yield shifted(tables[d], titles(run)[d + 1], least_sessions(points))


def _careers(run: Run, points: pl.DataFrame, marking: Marking) -> Figure:
    rows, marks = coloured(run, points, marking.colour)
    rows = rows.with_columns(pl.col("session").cast(pl.String))
    last = (
        pl.int_range(pl.len()).over("person_id", "panel") == pl.len().over("person_id", "panel") - 1
    )
    rows = rows.with_columns(label=pl.when(last & chosen(run, points, marking.label)).then(SURNAME))
    rows = rows.select(
        "session", "panel", "person_id", "name", "party", "group", "label", "mean", "lower", "upper"
    )
    base = alt.Chart().encode(
        session_axis(run),
        alt.Y("mean:Q", title="Ideal point"),
        marks.colour,
        detail=["person_id:N", "party:N"],
    )
    columns = {"name": "Name", "party": "Party", "session": run.unit, **ESTIMATE}
    chart = alt.layer(
        base.mark_line(strokeWidth=0.8, opacity=0.6),
        base.mark_point(size=10).encode(marks.shape, tooltip=hover(rows, columns)),
        base.transform_filter("datum.label").mark_text(align="left", dx=5).encode(text="label:N"),
        data=ROWS,
    ).properties(width=WIDTH, height=1.6 * HEIGHT)
    caption = "Each line is one member in one party. A member's own view has the intervals."
    return Figure("careers", "Careers", caption, in_panels(chart, rows), rows, columns={})


def movement(run: Run, marking: Marking = USUAL) -> Iterator[Figure]:
    """In a model whose positions can be compared across sessions."""

    def labelled(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.col("session").cast(pl.String), panel=panel)

    if not (model := moving_model(run)) or len(run.labels) == 1:
        return
    panel = pl.col("dim").replace_strict({d: upright(axis_title(run, d)) for d in titles(run)})
    points = run.ideal_points.filter(model=model).with_columns(panel=panel)
    if "omega" in run.model(model).options:  # The size of a member's steps.
        yield _careers(run, points, marking)
    if (table := party_positions(run)).is_empty():
        return
    rows, marks = parties(labelled(table.drop_nulls("party")))
    chart = over_sessions(run, rows, "Median ideal point", marks=marks, reference=0)
    yield Figure("party-medians", "Party medians", f"With 95% intervals. {_AGENDA}", chart, rows)
    if (gaps := labelled(table.filter(pl.col("party").is_null()))).height:
        gaps = gaps.with_columns(model=pl.lit(find(model).title))
        caption = f"Between the two largest parties' medians, with 95% intervals. {_AGENDA}"
        chart = over_sessions(run, gaps, "Distance", reference=0)
        yield Figure("party-distance", "The distance between the parties", caption, chart, gaps)
