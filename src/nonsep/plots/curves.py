"""The chart of one roll call, in a model where the chance of a yea can rise and fall again."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from nonsep.data.sessions import Label
from nonsep.models import find
from nonsep.plots.figure import BLACK, HEIGHT, WIDTH, Figure, axis_title
from nonsep.plots.roll_calls import ballots, picked_vote, vote_marks, vote_pickers, vote_texts
from nonsep.plots.space import placed, plane
from nonsep.runs.run import Run

# A curve is a text, with two digits for its height at each of so many points.
_POINTS, _TOP = 61, 99


def _rows(run: Run, label: Label, model: str, chances: pl.Series) -> pl.DataFrame:
    stored = run.stored(label, model)
    grid = np.linspace(stored.positions.min(), stored.positions.max(), _POINTS)
    heights = np.rint(_TOP * np.asarray(find(model).curves(stored, grid))).astype(np.uint8).T
    digits = np.stack([heights // 10, heights % 10], axis=-1) + ord("0")
    right = find(model).log_probabilities(stored) > np.log(0.5)
    return ballots(stored.session, right).with_columns(
        curve=pl.Series([each.tobytes().decode() for each in digits]),
        low=grid[0],
        step=grid[1] - grid[0],
        against=chances,
    )


def curves(run: Run, only: dict[str, Any] | None = None) -> Iterator[Figure]:
    if (
        chances := run.table("roll_calls").filter(parameter="ends_against_middle", **only or {})
    ).is_empty():
        return
    model = chances["model"][0]
    sessions = chances.filter(model=model).partition_by("session")
    rows = placed(
        run,
        pl.concat(
            [_rows(run, s["session"][0], model, s["mean"]) for s in sessions],
            how="diagonal_relaxed",
        ),
    )
    picked = picked_vote()
    x = alt.X("x:Q", title=axis_title(run, 1, model))
    y = alt.Y("height:Q", title="Chance of a yea").scale(domain=[-0.08, 1.08], nice=False)
    curve = (
        picked.transform_calculate(k=f"sequence({_POINTS})")
        .transform_flatten(["k"])
        .transform_calculate(
            x="datum.low + datum.k * datum.step",
            height=f"toNumber(substring(datum.curve, 2 * datum.k, 2 * datum.k + 2)) / {_TOP}",
        )
    )
    seats, marks = vote_marks(rows, plane(run).filter(model=model))
    level = "test(/[yp]/i, datum.letter) ? 1 : test(/a/i, datum.letter) ? 0.5 : 0"
    chart = alt.layer(
        curve.mark_line(color=BLACK, strokeWidth=1.5).encode(x, y),
        *(each.transform_calculate(height=level).encode(x, y) for each in marks),
        vote_texts(rows, "'Chance of ends against the middle: ' + format(datum.against, '.2f')"),
    ).properties(width=WIDTH - 60, height=HEIGHT)
    pickers = vote_pickers(run, rows.filter(s=0)["against"].arg_max())
    caption = (
        f"The chance of a yea along the line, in {find(model).in_a_sentence}, between the votes "
        "cast. Ringed members voted against the prediction."
    )
    title, rows = "One roll call's curve", rows.drop("session")
    yield Figure(
        "curve", title, caption, chart, rows, {"seats": seats}, pickers, columns={}, view="vote"
    )
