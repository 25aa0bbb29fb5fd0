"""What the summary and the report say of the spectrum."""

from collections.abc import Iterator

import polars as pl

from nonsep.models import BENT
from nonsep.publishing.table import Table
from nonsep.questions.cautions import which_sessions
from nonsep.runs.run import Run
from nonsep.runs.spectrum import MAIN_AXIS, sessions_with

_NAMED = 2


def ends(run: Run, rows: pl.DataFrame, between: str) -> Table:
    """The members at each end of each session's spectrum, the outermost first."""
    ordered = pl.col("name").sort_by("mean")
    sessions = rows.group_by("session", maintain_order=True).agg(
        low=ordered.head(_NAMED).str.join(between),
        high=ordered.reverse().head(_NAMED).str.join(between),
        basis=pl.col("basis").first(),
    )
    cells = [list(map(str, row)) for row in sessions.rows()]
    headers = [run.unit, "The spectrum's low end", "Its high end", "Basis"]
    return Table(headers, cells, name="spectrum", title="The ends of the spectrum")


def explanation(run: Run, rows: pl.DataFrame | None) -> Iterator[str]:
    """What a bent line does to the other results."""
    if rows is None or (bent := sessions_with(rows, shape="bent")).is_empty():
        return
    unfolded = sessions_with(rows, shape="bent", basis=MAIN_AXIS).is_empty()
    yield (
        f"In {which_sessions(run, bent)} the line is bent: both ends often vote together, against "
        f"the middle.{' So the spectrum comes from the unfolding model.' * unfolded}"
    )
    points = rows.filter(pl.col("sd").is_null(), basis=BENT).join(run.sampled, "session", "semi")
    if len(folded := sessions_with(points, shape="bent")):
        yield (
            f"In {which_sessions(run, folded)} a true second dimension remains as well, so the "
            "spectrum is only a rough order, without intervals. The dimensions have intervals."
        )
        if len(folded) == len(bent):
            return
    names = run.dimensions
    if all(model.name == BENT for model in run.models):
        return
    if len(names) == 1:
        yield "A monotone model puts those who vote so too near the centre."
        return
    crossed = (
        " Non-separability then says how that rebellion lines up with the first dimension, and not "
        "how members trade one policy against another."
    ) * ("A[1,2]" in run.weights["parameter"])
    yield (
        f"There the second dimension, “{names[1]}”, mostly measures voting with the ends against "
        f"the middle, and the first, “{names[0]}”, mixes position with loyalty to one's side, so "
        f"neither says who is left of whom.{crossed}"
    )
