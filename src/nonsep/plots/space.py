"""Charts of the policy space, and of the members in it."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from nonsep.models import find
from nonsep.plots.figure import ROWS, SQUARE, Figure, Picker, Series, named, parties, titles, zero
from nonsep.runs.run import KEYS, Run

IN_SESSION = "datum.s == session"


def session_picker(run: Run) -> Picker:
    return Picker("session", run.unit, [str(label) for label in run.labels])


def placed(run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    """With `s`, the session's place in its picker."""
    places = {label: place for place, label in enumerate(run.labels)}
    return rows.with_columns(s=pl.col("session").replace_strict(places, return_dtype=pl.Int64))


def plane(run: Run, dim: int = 2) -> pl.DataFrame:
    """A row per member and fit: `x` on the first dimension, and `y` on `dim`, with intervals.

    With only one dimension, `y` is the member's rank.
    """
    points, index = run.ideal_points, [*KEYS, "member_id"]

    def along(axis: str, d: int, *more: str) -> pl.DataFrame:
        names = {axis: "mean", f"{axis}0": "lower", f"{axis}1": "upper"}
        return points.filter(dim=d).select(*index, *more, **names)

    rows = along("x", 1, "name", "party")
    if run.settings.dims == 1:
        rank = pl.col("x").rank("ordinal").over(KEYS)
        return placed(run, rows.with_columns(y=rank, y0=rank, y1=rank))
    return placed(run, rows.join(along("y", dim), index, maintain_order="left"))


def axes(run: Run, rows: pl.DataFrame, model: str | None = None, dim: int = 2) -> tuple[Any, Any]:
    """The same in every session, and equal, so that distances and angles are true."""
    names, flat = titles(run, model), run.settings.dims == 1
    reach = np.abs(rows.select("x" if flat else ["x", "y"]).to_numpy()).max()
    limit = float(np.ceil(11 * reach) / 10)
    scale = alt.Scale(domain=[-limit, limit], nice=False)
    x = alt.X("x:Q", title=names[1], scale=scale)
    if flat:
        return x, alt.Y("y:Q", title="Rank").scale(
            domain=[0, rows["y"].to_numpy().max().item() + 1]
        )
    return x, alt.Y("y:Q", title=names[dim], scale=scale)


def maps(run: Run) -> Iterator[Figure]:
    """Models with axes of their own have a map of their own."""
    groups: dict[str | None, list[str]] = {}
    for model in run.fit["model"].unique(maintain_order=True):
        groups.setdefault(find(model).axes, []).append(model)
    for own, models in groups.items():
        yield from _maps(run, f"{own.lower()}-map" if own else "map", models)


def _maps(run: Run, stem: str, models: list[str]) -> Iterator[Figure]:
    pickers = session_picker(run), Picker("model", "Model", [find(m).title for m in models])
    for dim in range(2, max(run.settings.dims, 2) + 1):
        rows, marks = parties(plane(run, dim).filter(pl.col("model").is_in(models)))
        x, y = axes(run, rows, models[0], dim)
        base = alt.Chart(ROWS).transform_filter(f"{IN_SESSION} && datum.m == model")
        bars = base.mark_rule(opacity=0.25, clip=True).encode(x, y, marks.colour)
        hover = [
            alt.Tooltip("name:N", title="Name"),
            alt.Tooltip("party:N", title="Party"),
            *(
                alt.Tooltip(f"{axis}_text:N", title=titles(run, models[0])[d])
                for axis, d in (("x", 1), ("y", dim))[: run.settings.dims]
            ),
        ]
        texts = {
            f"{a}_text": f"format(datum.{a}, '.2f') + (isValid(datum.{a}0) ? ' [' + "
            f"format(datum.{a}0, '.2f') + ', ' + format(datum.{a}1, '.2f') + ']' : '')"
            for a in "xy"
        }
        points = base.transform_calculate(**texts).mark_point()
        chart = alt.layer(
            bars.encode(_at(x, "x0"), x2="x1:Q"),
            bars.encode(_at(y, "y0"), y2="y1:Q"),
            points.encode(x, y, marks.colour, marks.shape, tooltip=hover),
        ).properties(width=SQUARE, height=SQUARE)
        model = pl.col("model").replace_strict({name: m for m, name in enumerate(models)})
        rows = rows.with_columns(m=model).drop(*KEYS, "member_id")
        caption = (
            f"Members' ideal points{', with their 95% intervals' * rows['x0'].is_not_null().any()}."
        )
        name = stem if dim == 2 else f"{stem}-{dim}"
        yield Figure(name, "The members", caption, chart, rows, pickers=pickers)


def _at(axis: Any, field: str) -> Any:
    """The same axis, for another field."""
    moved = axis.copy()
    moved.shorthand = f"{field}:Q"
    return moved


def contours(run: Run) -> Iterator[Figure]:
    if run.settings.dims == 1:
        return
    means = run.weights.pivot("parameter", index=KEYS, values="mean")
    if "A[1,1]" not in means.columns:
        return
    cross = pl.col("A[1,2]").fill_null(0) if "A[1,2]" in means.columns else pl.lit(0.0)
    cos, sin = pl.col("angle").cos(), pl.col("angle").sin()
    form = pl.col("A[1,1]") * cos**2 + 2 * cross * cos * sin + pl.col("A[2,2]") * sin**2
    radius = (pl.col("loss") / form).sqrt()
    grid = pl.DataFrame({"loss": [1, 4]}).join(
        pl.DataFrame({"angle": np.linspace(0, 2 * np.pi, 49)[:-1]}), how="cross"
    )
    rows = placed(run, means.drop_nulls("A[1,1]")).join(
        grid, how="cross", maintain_order="left_right"
    )
    rows = named(rows.select("s", "model", "loss", "angle", x=radius * cos, y=radius * sin))
    marks = Series(rows)
    lines = alt.Chart(ROWS).transform_filter(IN_SESSION).mark_line(interpolate="cardinal-closed")
    lines = lines.encode(
        *axes(run, rows), marks.colour, marks.dash, order="angle:Q", detail="loss:N"
    )
    chart = alt.layer(zero("x"), zero("y"), lines)
    caption = (
        "A member at the origin is indifferent among the outcomes on a curve, which cost 1 and 4. "
        "Curves that fall to the right mean substitutes. The separable model's cannot tilt."
    )
    chart = chart.properties(width=SQUARE, height=SQUARE)
    yield Figure(
        "contours", "Indifference contours", caption, chart, rows, pickers=(session_picker(run),)
    )
