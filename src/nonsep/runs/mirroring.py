"""Turning a finished fit's axes the way of the session before, where nothing else decides them."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.model.compiled import Flags, Floats
from nonsep.runs.results import Result

# The axes of the draws that run over the model's dimensions.
_DIMENSIONS = ("dim", "row", "column", "beta_dim", "coefficient_dim")
# These change sign with each dimension in their brackets.
_SIGNED = r"^(?:beta|b|discrimination|midpoint|spread|correlation)\[(.*)\]$"


def _mirrored(table: pl.DataFrame, dims: list[int]) -> pl.DataFrame:
    if "dim" in table.columns:
        rows = pl.col("dim").is_in(dims)
    else:
        named = pl.col("parameter").str.extract(_SIGNED).str.split(",").cast(pl.List(pl.Int64))
        rows = named.list.set_intersection(dims).list.len() == 1
    images = {"mean": "mean", "lower": "upper", "upper": "lower"}
    return table.with_columns(
        pl.when(rows).then(-pl.col(other)).otherwise(own).alias(own)
        for own, other in images.items()
    )


def following(result: Result, guide: Floats, free: Flags) -> Result:
    """Point the `free` dimensions as in `guide`: the (N, D) positions before, 0 for newcomers."""
    if not (returning := guide.any(axis=1)).any():
        return result
    positions = result.tables["ideal_points"]["mean"].to_numpy().reshape(guide.shape)[returning]
    turned = free & (((positions - positions.mean(axis=0)) * guide[returning]).sum(axis=0) < 0)
    if not (dims := (np.flatnonzero(turned) + 1).tolist()):
        return result
    tables = {name: _mirrored(t, dims) for name, t in result.tables.items() if name != "fit"}
    if (posterior := result.posterior) is not None:
        variables = {}
        for name, (axes, values) in posterior.variables.items():
            for n in (n for n, axis in enumerate(axes) if axis in _DIMENSIONS):
                values = np.where(turned.reshape(-1, *[1] * (len(axes) - n - 1)), -values, values)
            variables[name] = axes, values
        posterior = replace(posterior, variables=variables)
    return Result(result.tables | tables, posterior)
