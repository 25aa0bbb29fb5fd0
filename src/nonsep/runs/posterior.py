"""A sampled session as the tables and the draws that a run stores."""

from itertools import pairwise

import numpy as np
import polars as pl

from nonsep.data.containers import Session
from nonsep.model.compiled import Flags
from nonsep.model.diagnostics import summarise
from nonsep.model.quantities import derived
from nonsep.model.scale import Restatement
from nonsep.model.specification import POLE, Specification
from nonsep.model.statistics import mean_predictor, probit_log_probabilities
from nonsep.runs.draws import Posterior
from nonsep.runs.results import (
    Result,
    coefficient_rows,
    fit_row,
    item_names,
    named_rows,
    point_rows,
    roll_call_rows,
)
from nonsep.runs.sampling import Sampled


def _weights(restated: Restatement, spec: Specification, anchors: Flags) -> pl.DataFrame:
    found = derived(restated, spec)
    summary = summarise(np.stack([each.values for each in found], axis=-1))
    return named_rows([each.label for each in found], summary).with_columns(
        weakly_anchored=np.array([not anchors[list(each.dims)].all() for each in found]),
    )


def _coefficients(restated: Restatement, spec: Specification) -> pl.DataFrame:
    dims, terms = np.nonzero(spec.present)
    summary = summarise(restated.coefficients()[..., spec.present])
    return coefficient_rows((dims + 1).tolist(), [spec.terms[term] for term in terms], summary)


def _posterior(session: Session, stored: Restatement, spec: Specification) -> Posterior:
    """Each variable has its own name for the model's dimensions.

    With a shared name, ArviZ's summary of several variables puts numbers under the wrong labels:
    it stacks the values in the order of the data set's axes, and the labels in each variable's.
    """
    beta, alpha = stored.items()
    coefficients = np.where(spec.present, stored.coefficients(), np.nan)
    each = ("chain", "draw")
    axes = np.arange(1, spec.dims + 1)
    return Posterior(
        {
            "A": ((*each, "row", "column"), stored.weights()),
            "theta": ((*each, "member", "dim"), stored.positions().astype(np.float32)),
            "beta": ((*each, "roll_call", "beta_dim"), beta),
            "alpha": ((*each, "roll_call"), alpha),
            "coefficients": ((*each, "coefficient_dim", "term"), coefficients),
        },
        {
            "chain": np.arange(len(alpha)),
            "draw": np.arange(alpha.shape[1]),
            "member": session.members["member_id"].to_list(),
            "roll_call": session.roll_calls["roll_call_id"].to_list(),
            **dict.fromkeys(("dim", "row", "column", "beta_dim", "coefficient_dim"), axes),
            "term": list(spec.terms),
        },
    )


def _overlapping(weights: pl.DataFrame, spec: Specification) -> list[int]:
    """Dimensions without poles whose saliences overlap a neighbour's, so that their axes could
    as well point elsewhere."""
    free = [int(d) + 1 for d in np.flatnonzero(~spec.present[:, POLE])]
    rows = weights.rows_by_key("parameter", named=True, unique=True)
    spans = {d: (rows[f"A[{d},{d}]"]["lower"], rows[f"A[{d},{d}]"]["upper"]) for d in free}
    close = [
        (d, e) for d, e in pairwise(free) if spans[d][0] < spans[e][1] and spans[e][0] < spans[d][1]
    ]
    return sorted({d for pair in close for d in pair})


def tabulate(
    session: Session, spec: Specification, sampled: Sampled, anchors: Flags, seen: Flags
) -> Result:
    """Roll calls are summarised from the draws that are stored, and the rest from all."""
    restated, verdict = sampled.oriented.restated, sampled.verdict
    stored = sampled.stored
    posterior = _posterior(session, stored, spec)
    beta, alpha = (posterior.variables[name][1] for name in ("beta", "alpha"))
    items = np.concatenate([beta, alpha[..., None], stored.discriminations()], axis=-1)
    predictor = mean_predictor(stored.draws.positions, stored.draws.items)
    weights = _weights(restated, spec, anchors)
    tables = {
        "weights": weights,
        "ideal_points": point_rows(session, verdict.positions, spec.design[:, POLE].T),
        "roll_calls": roll_call_rows(session, item_names("beta", spec.dims), summarise(items)),
        "coefficients": _coefficients(restated, spec),
        "fit": fit_row(
            session,
            probit_log_probabilities(session.votes, predictor),
            iterations=sampled.iterations,
            problems=verdict.problems,
            anchors=anchors,
            ess=verdict.ess,
            r_hat=verdict.r_hat,
            overlapping=_overlapping(weights, spec),
            seen=seen,
        ),
    }
    return Result(tables, posterior)
