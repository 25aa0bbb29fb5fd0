"""Charts of the policy space, and of the members in it."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from nonsep.data.sessions import Label
from nonsep.models import find
from nonsep.plots.figure import (
    ROWS,
    SQUARE,
    Figure,
    Picker,
    Series,
    axis_title,
    hover,
    named,
    titles,
    zero,
)
from nonsep.plots.marking import USUAL, Marking, marked, names
from nonsep.runs.run import KEYS, Run

IN_SESSION = "datum.s == session"
_MARGIN = 0.06


def session_picker(run: Run) -> Picker:
    return Picker("session", run.unit, "s", [str(label) for label in run.labels])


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

    rows = along("x", 1, "name", "party", "person_id")
    if run.settings.dims == 1:
        rank = pl.col("x").rank("ordinal").over(KEYS)
        return placed(run, rows.with_columns(y=rank, y0=rank, y1=rank))
    return placed(run, rows.join(along("y", dim), index, maintain_order="left"))


def axes(run: Run, model: str | None = None, dim: int = 2) -> tuple[Any, Any]:
    """They span the parameter `limits` of the session."""
    x, y = (alt.Scale(domain={"expr": f"limits[session][{n}]"}, nice=False) for n in range(2))
    upright = axis_title(run, dim, model) if run.settings.dims > 1 else "Rank"
    return alt.X("x:Q", title=axis_title(run, 1, model), scale=x), alt.Y(
        "y:Q", title=upright, scale=y
    )


def limits(run: Run, rows: pl.DataFrame) -> dict[str, Any]:
    """For each session, the ranges of `x` and `y` with a margin."""
    found = [[[-1.0, 1.0]] * 2 for _ in run.labels]
    for (s,), own in rows.group_by("s"):
        points = own["x", "y"].to_numpy()
        room = _MARGIN * np.ptp(points, axis=0)
        found[s] = np.transpose([points.min(axis=0) - room, points.max(axis=0) + room]).tolist()
    return {"limits": found}


def maps(run: Run) -> Iterator[Figure]:
    """Models with axes of their own have a map of their own."""
    groups: dict[str | None, list[str]] = {}
    for model in run.fit["model"].unique(maintain_order=True):
        groups.setdefault(find(model).axes, []).append(model)
    for models in groups.values():
        yield from (member_map(run, models, d) for d in range(2, max(run.settings.dims, 2) + 1))


def member_map(
    run: Run, models: list[str], dim: int, marking: Marking = USUAL, session: Label | None = None
) -> Figure:
    pickers = session_picker(run), Picker("model", "Model", "m", [find(m).title for m in models])
    rows = plane(run, dim).filter(pl.col("model").is_in(models))
    rows = rows if session is None else rows.filter(session=session)
    rows = rows.with_columns(m=pl.col("model").cast(pl.Enum(models)).to_physical())
    (rows, marks), (x, y) = (
        marked(run, rows, marking, pickers, run.settings.dims == 1),
        axes(run, models[0], dim),
    )
    base = alt.Chart(ROWS).transform_filter(f"{IN_SESSION} && datum.m == model")
    bars = base.mark_rule(opacity=0.25, clip=True).encode(x, y, marks.colour)
    columns = {"name": "Name", "party": "Party"}
    for axis, d in (("x", 1), ("y", dim))[: run.settings.dims]:
        title = titles(run, models[0])[d]
        columns |= {axis: title, f"{axis}0": f"{title}, lower", f"{axis}1": f"{title}, upper"}
    chart = alt.layer(
        bars.encode(_at(x, "x0"), x2="x1:Q"),
        bars.encode(_at(y, "y0"), y2="y1:Q"),
        base.mark_point().encode(x, y, marks.colour, marks.shape, tooltip=hover(rows, columns)),
        names(base, "limits[session][0]").encode(x, y),
    ).properties(width=SQUARE, height=SQUARE)
    intervals = ", with their 95% intervals" * rows["x0"].is_not_null().any()
    own = find(models[0]).axes
    name = f"{f'{own}-'.lower() * bool(own)}map{f'-{dim}' * (dim > 2)}"
    about = name, "The members", f"Members' ideal points{intervals}.", chart
    rows = rows.drop(*KEYS, "member_id")
    return Figure(*about, rows, {}, pickers, limits(run, rows) | marks.values, columns)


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
    reach = 1.1 * float(np.abs(rows["x", "y"].to_numpy()).max())
    square = {"limits": [[[-reach, reach]] * 2] * len(run.labels)}
    lines = lines.encode(*axes(run), marks.colour, marks.dash, order="angle:Q", detail="loss:N")
    chart = alt.layer(zero("x"), zero("y"), lines)
    caption = (
        "A member at the origin is indifferent among the outcomes on a curve, which cost 1 and 4. "
        "Curves that fall to the right mean substitutes. The separable model's cannot tilt."
    )
    chart = chart.properties(width=SQUARE, height=SQUARE)
    about = "contours", "Indifference contours", caption, chart
    yield Figure(*about, rows, {}, (session_picker(run),), square, columns={})
