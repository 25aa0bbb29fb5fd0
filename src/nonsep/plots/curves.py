"""The chart of one roll call, in a model where the chance of a yea can rise and fall again."""

from collections.abc import Iterator

import altair as alt
import numpy as np
import polars as pl

from nonsep.data.sessions import Label
from nonsep.models import find
from nonsep.plots.figure import BLACK, HEIGHT, ROWS, WIDTH, Figure, Picker, titles
from nonsep.plots.roll_calls import ballots, labels_of, vote_marks
from nonsep.plots.space import IN_SESSION, placed, plane, session_picker
from nonsep.runs.run import Run

# A curve is a text, with two digits for its height at each of so many points.
_POINTS, _TOP = 61, 99


def _rows(run: Run, label: Label, model: str, chances: pl.Series) -> pl.DataFrame:
    stored = run.stored(label, model)
    grid = np.linspace(stored.positions.min(), stored.positions.max(), _POINTS)
    heights = np.rint(_TOP * np.asarray(find(model).curves(stored, grid))).astype(np.uint8).T
    digits = np.stack([heights // 10, heights % 10], axis=-1) + ord("0")
    right = find(model).log_probabilities(stored) > np.log(0.5)
    return ballots(stored.votes, right).with_columns(
        label=labels_of(run.panel[label]),
        curve=pl.Series([each.tobytes().decode() for each in digits]),
        low=grid[0],
        step=grid[1] - grid[0],
        against=chances,
        session=pl.lit(label),
    )


def curves(run: Run) -> Iterator[Figure]:
    if (chances := run.roll_calls.filter(parameter="ends_against_middle")).is_empty():
        return
    model = chances["model"][0]
    sessions = chances.filter(model=model).partition_by("session")
    rows = placed(run, pl.concat(_rows(run, s["session"][0], model, s["mean"]) for s in sessions))
    picked = alt.Chart(ROWS).transform_filter(f"{IN_SESSION} && datum.j == roll_call")
    x = alt.X("x:Q", title=titles(run, model)[1])
    y = alt.Y("height:Q", title="Chance of a yea").scale(domain=[-0.08, 1.08], nice=False)
    curve = (
        picked.transform_calculate(k=f"sequence({_POINTS})")
        .transform_flatten(["k"])
        .transform_calculate(
            x="datum.low + datum.k * datum.step",
            height=f"toNumber(substring(datum.curve, 2 * datum.k, 2 * datum.k + 2)) / {_TOP}",
        )
    )
    seats, marks = vote_marks(picked, plane(run).filter(model=model))
    level = "lower(datum.letter) == 'y' ? 1 : 0"
    text = picked.mark_text(align="left", x=0, limit=WIDTH)
    chart = alt.layer(
        curve.mark_line(color=BLACK, strokeWidth=1.5).encode(x, y),
        *(each.transform_calculate(height=level).encode(x, y) for each in marks),
        text.encode(text="label:N", y=alt.value(-26)),
        text.transform_calculate(
            says="'Ends against the middle, with probability ' + format(datum.against, '.2f')"
        ).encode(text="says:N", y=alt.value(-10)),
    ).properties(width=WIDTH - 60, height=HEIGHT)
    options = rows.group_by("s", maintain_order=True).agg("label")["label"].to_list()
    start = rows.filter(s=0)["against"].arg_max() or 0
    pickers = session_picker(run), Picker("roll_call", "Roll call", options, start, "session")
    caption = (
        f"The chance of a yea along the line, in {find(model).in_a_sentence}, between the votes "
        "cast. Ringed members voted against the prediction."
    )
    title, rows = "One roll call's curve", rows.drop("session")
    yield Figure("curve", title, caption, chart, rows, {"seats": seats}, pickers)
