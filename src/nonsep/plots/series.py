"""The chart of an estimate from session to session."""

from typing import Any

import altair as alt
import polars as pl

from nonsep.plots.figure import ESTIMATE, HEIGHT, ROWS, WIDTH, Series, hover, zero
from nonsep.runs.run import Run

_PER_SESSION, _NARROWEST, _ROOM_FOR_LABELS = 70, 200, 70


def session_axis(run: Run) -> Any:
    labels = [str(label) for label in run.labels]
    longest = max(map(len, labels))
    turned = longest > 3 and longest * len(labels) > _ROOM_FOR_LABELS
    axis = alt.Axis(labelAngle=-45 if turned else 0, labelOverlap=True, labelSeparation=4)
    return alt.X("session:O", title=run.unit, axis=axis).scale(domain=labels, paddingInner=0.6)


def in_panels(chart: Any, rows: pl.DataFrame) -> Any:
    """A row of the chart for each `panel`, under its name."""
    if "panel" not in rows.columns or not rows["panel"].str.len_chars().sum():
        return chart
    order = rows["panel"].unique(maintain_order=True).to_list()
    if len(order) == 1:
        return chart.properties(title=order[0])
    header = alt.Header(labelOrient="top", labelAnchor="start", title=None)
    row = alt.Row("panel:N", sort=order, header=header)
    return chart.properties(height=0.7 * chart.height).facet(row=row)


def over_sessions(
    run: Run,
    rows: pl.DataFrame,
    title: str,
    *,
    marks: Series | None = None,
    reference: float | None = None,
    only: str | None = None,
    **scale: Any,
) -> Any:
    """`mean` by `session`, for each model or other of the `marks`, and in a row for each `panel`.

    Intervals are drawn from `lower` and `upper`, and points are hollow where `doubtful`, if `rows`
    has these. A line breaks between each `spell`. `only` is a Vega expression that chooses
    the rows to show.
    """
    marks = marks or Series(rows)
    series = marks.field
    scale.setdefault("zero", False)
    shown = {"session": run.unit, series: series.capitalize(), "spell": "Party", **ESTIMATE}
    base = alt.Chart().encode(
        session_axis(run),
        alt.Y("mean:Q", title=title).scale(**scale),
        alt.XOffset(f"{series}:N", sort=marks.names),
        marks.colour,
        tooltip=hover(rows, shown),
        **({"detail": "spell:N"} if "spell" in rows.columns else {}),
    )
    layers = [] if reference is None else [zero(value=reference)]
    if "lower" in rows.columns:
        layers.append(
            base.mark_rule(opacity=0.7).encode(alt.Y("lower:Q", title=title), y2="upper:Q")
        )
    layers += [
        base.mark_line(strokeWidth=1.2).encode(marks.dash),
        base.mark_point().encode(marks.shape),
    ]
    if "doubtful" in rows.columns and rows["doubtful"].any():
        hollow = base.mark_point(size=14).encode(marks.shape, color=alt.value("white"))
        layers.append(hollow.transform_filter("datum.doubtful"))
    width = min(WIDTH, max(_NARROWEST, _PER_SESSION * len(run.labels)))
    chart = alt.layer(*layers, data=ROWS).properties(width=width, height=HEIGHT)
    return in_panels(chart.transform_filter(only) if only else chart, rows)
