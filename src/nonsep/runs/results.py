"""What a run stores for one session under one model, and the tables that all models share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from nonsep.data.containers import Session
from nonsep.model.compiled import Flags, Floats
from nonsep.model.diagnostics import Summary
from nonsep.model.statistics import fit_statistics
from nonsep.runs.draws import Posterior

# An estimate that no replicate moves is one that the votes do not touch.
_LEAST_ERROR = 1e-9
_FIT_TYPES = {
    "least_ess": pl.Float64(),
    "greatest_r_hat": pl.Float64(),
    "overlapping": pl.List(pl.Int64),
    "dimensions_seen": pl.Int64(),
}


@dataclass(frozen=True, eq=False)
class Result:
    """The tables lack their `session` and `model` columns. Only samplers give a `posterior`."""

    tables: dict[str, pl.DataFrame]
    posterior: Posterior | None = None


def point_summary(values: Floats, replicates: Sequence[Floats] = ()) -> Summary:
    """Estimates, with errors and intervals only if there are bootstrap `replicates`.

    An error is measured from the estimate, not from the replicates' mean, so it takes in the bias.
    """
    missing = np.full(values.shape, np.nan)
    sd = np.sqrt(np.mean((np.array(replicates) - values) ** 2, axis=0)) if replicates else missing
    sd = np.where(sd > _LEAST_ERROR, sd, np.nan)
    reach = stdtrit(len(replicates), 0.975) * sd
    return Summary(values, sd, values - reach, values + reach, missing, missing, missing)


def _columns(summary: Summary) -> pl.DataFrame:
    return pl.DataFrame({name: v.ravel() for name, v in vars(summary).items()}).fill_nan(None)


def _each(table: pl.DataFrame, **values: Any) -> pl.DataFrame:
    """Each row of `table`, once for each of the `values`."""
    return table.join(pl.DataFrame(values), how="cross", maintain_order="left_right")


def named_rows(parameters: Sequence[str], summary: Summary) -> pl.DataFrame:
    return pl.DataFrame({"parameter": parameters}, {"parameter": pl.String}).hstack(
        _columns(summary)
    )


def coefficient_rows(dims: Sequence[int], terms: Sequence[str], summary: Summary) -> pl.DataFrame:
    return named_rows(terms, summary).insert_column(0, pl.Series("dim", dims, pl.Int64))


def no_coefficients() -> pl.DataFrame:
    return coefficient_rows([], [], point_summary(np.empty(0)))


def point_rows(session: Session, positions: Summary, sides: Floats) -> pl.DataFrame:
    members = session.members.select("member_id", "name", "party", "person_id")
    rows = _each(members, dim=range(1, sides.shape[1] + 1))
    return rows.with_columns(*_columns(positions), pole=sides.ravel().astype(np.int8))


def item_names(slope: str, dims: int) -> list[str]:
    """A probit roll call's parameters: the engine's own `slope`, then α, then Aβ."""
    own, plain = ([f"{name}[{d + 1}]" for d in range(dims)] for name in (slope, "discrimination"))
    return [*own, "alpha", *plain]


def roll_call_rows(session: Session, parameters: Sequence[str], items: Summary) -> pl.DataFrame:
    return _each(session.roll_calls.select("roll_call_id"), parameter=parameters).hstack(
        _columns(items)
    )


def fit_row(
    session: Session,
    log_probabilities: NDArray[Any],
    *,
    iterations: int,
    problems: Sequence[str],
    anchors: Flags,
    ess: float | None = None,
    r_hat: float | None = None,
    overlapping: Sequence[int] = (),
    seen: Flags | None = None,
) -> pl.DataFrame:
    statistics = fit_statistics(session.votes, log_probabilities)
    row = {
        "members": session.members.height,
        "roll_calls": session.roll_calls.height,
        "votes": int(statistics.votes),
        "converged": not problems,
        "classification": float(statistics.classification),
        "apre": float(statistics.apre),
        "gmp": float(statistics.gmp),
        "iterations": iterations,
        "least_ess": ess,
        "greatest_r_hat": r_hat,
        "problems": "; ".join(problems),
        "anchored": anchors.tolist(),
        "overlapping": list(overlapping),
        "dimensions_seen": None if seen is None else int(seen.sum()),
    }
    return pl.DataFrame([row], schema_overrides=_FIT_TYPES)
