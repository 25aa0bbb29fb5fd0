"""Any model's fit, as the rows of a run's tables and as a file of draws."""

from collections.abc import Sequence
from dataclasses import fields, replace
from io import BytesIO

import h5netcdf
import h5py
import numpy as np
import polars as pl

from nonsep.data.sessions import Session
from nonsep.inference.quantities import Quantity
from nonsep.models.interface import Fit, Model, Prepared, summary_table
from nonsep.numerics.diagnostics import Summary

_FIT_TYPES = {
    **dict.fromkeys(["least_ess", "greatest_r_hat"], pl.Float64()),
    "overlapping": pl.List(pl.Int64),
    "dimensions_seen": pl.Int64(),
}


def _rows(units: pl.DataFrame, names: pl.Series, summaries: Sequence[Summary]) -> pl.DataFrame:
    """A row for each of the `units` and `names`, from a summary over the units for each name."""
    stacked = (np.transpose([getattr(s, f.name) for s in summaries]) for f in fields(Summary))
    return summary_table(Summary(*stacked), *[units] * bool(units.width), names.to_frame())


def _named(found: Sequence[Quantity[Summary]], units: pl.DataFrame) -> pl.DataFrame:
    names = pl.Series("parameter", [each.label for each in found], pl.String)
    return _rows(units, names, [each.values for each in found])


def tabulate(model: Model, prepared: Prepared, fit: Fit) -> dict[str, pl.DataFrame]:
    """The tables lack their `session` and `model` columns."""
    session, dims, none = prepared.session, range(len(fit.anchored)), pl.DataFrame()
    chamber = ["chamber"] * bool(session.chambers)
    members = session.members.select("member_id", "name", "party", "person_id", *chamber)
    points = _rows(members, pl.Series("dim", dims) + 1, [fit.positions[:, d] for d in dims])
    scores = {name: values.ravel() for name, values in fit.scores.items()}
    weak = [not (model.axes or fit.anchored[list(each.dims)].all()) for each in fit.weights]
    terms = _named([replace(each, dims=()) for each in fit.coefficients], none)
    row = {
        "members": session.members.height,
        "roll_calls": session.roll_calls.height,
        "votes": int(fit.statistics.votes),
        "converged": not fit.problems,
        **{
            name: float(getattr(fit.statistics, name)) for name in ("classification", "apre", "gmp")
        },
        "iterations": fit.iterations,
        "least_ess": fit.ess,
        "greatest_r_hat": fit.r_hat,
        "problems": "; ".join(fit.problems),
        "anchored": fit.anchored.tolist(),
        "overlapping": list(fit.overlapping),
        "dimensions_seen": None if fit.seen is None else int(fit.seen.sum()),
    }
    return {
        "weights": _named(fit.weights, none).with_columns(
            pl.Series("weakly_anchored", weak, pl.Boolean)
        ),
        "ideal_points": points.with_columns(
            pole=(prepared.sides * ~prepared.unpoled).ravel().astype(np.int8), **scores
        ),
        "roll_calls": _named(fit.roll_calls, session.roll_calls.select("roll_call_id", *chamber)),
        "coefficients": terms.insert_column(
            0, pl.Series("dim", [each.dims[0] + 1 for each in fit.coefficients], pl.Int64)
        ),
        **fit.tables,
        "fit": pl.DataFrame([row], schema_overrides=_FIT_TYPES),
    }


def netcdf(fit: Fit, session: Session) -> memoryview:
    """Laid out as ArviZ expects. xarray takes longer to import than a Senate takes to fit."""
    labels = {
        "member": session.members["member_id"].to_list(),
        "roll_call": session.roll_calls["roll_call_id"].to_list(),
        **fit.axes,
    }
    buffer = BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for name, variables in fit.draws.items():
            group = file.create_group(name)
            group.dimensions = sizes = {
                axis: size
                for axes, values in variables.values()
                for axis, size in zip(axes, values.shape, strict=True)
            }
            own = {
                axis: ((axis,), np.asarray(labels.get(axis, range(size))))
                for axis, size in sizes.items()
            }
            for variable, (axes, values) in {**own, **variables}.items():
                # netCDF has no booleans, but xarray restores them from this attribute.
                stored = values.astype(
                    {"U": h5py.string_dtype(), "b": np.int8}.get(values.dtype.kind, values.dtype),
                    copy=False,
                )
                written = group.create_variable(variable, axes, stored.dtype, stored)
                written.attrs.update({"dtype": "bool"} if values.dtype.kind == "b" else {})
    return buffer.getbuffer()
