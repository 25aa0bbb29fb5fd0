"""A fit's draws as the tree that ArviZ takes."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xarray as xr
from numpy.typing import NDArray

from nonsep.data.columns import description
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.models.interface import Stored
from nonsep.models.item_response import ItemResponse

# A value for each draw of each vote, at eight bytes each.
_MOST_VALUES = 250_000_000


def tree_of(file: Path, session: Session, by_name: bool) -> xr.DataTree:
    """Names, parties and descriptions are coordinates of the root, and `by_name`, the labels too.

    On the variables themselves they would stop ArviZ from summarising several at once.
    """
    with xr.open_datatree(file, engine="h5netcdf") as opened:
        groups = opened.load().to_dict()
    members = session.members.select(member="member_id", name="name", party="party")
    roll_calls = session.roll_calls.select(
        roll_call="roll_call_id", description=description(session.roll_calls)
    )
    if by_name:
        members = members.with_columns(member=distinct("name", "member"))
        roll_calls = roll_calls.with_columns(roll_call=distinct("description", "roll_call"))
    details = {c.name: (t.columns[0], c.to_list()) for t in (members, roll_calls) for c in t}
    groups["/posterior"] = groups["/posterior"].drop_vars(["member", "roll_call"])
    return xr.DataTree.from_dict(groups | {"/": xr.Dataset(coords=details)})


def distinct(text: str, identifier: str) -> pl.Expr:
    """The text, with the id added where it is not enough."""
    both = pl.concat_str(text, pl.format("({})", identifier), separator=" ", ignore_nulls=True)
    return pl.when(pl.col(text).is_unique() & pl.col(text).is_not_null()).then(text).otherwise(both)


def vote_groups(
    model: ItemResponse, stored: Stored, session: Session, seed: int, groups: Collection[str]
) -> xr.DataTree:
    """Some of ArviZ's groups, each with the variable `vote`, over the votes that were cast."""
    import arviz as az  # Here, since it takes longer to import than the draws take to read.

    (theta, items), (i, j) = model.draws(stored), np.nonzero(stored.votes)
    cast, shape = stored.votes[i, j], (*theta.shape[:2], len(i))
    found: dict[str, NDArray[Any]] = {"observed_data": cast}
    if drawn := set(groups) - set(found):
        if math.prod(shape) > _MOST_VALUES:
            raise NonsepError(
                f"Each draw of {len(i):,} votes would pass the limit of {_MOST_VALUES:,} values. "
                "nonsep.loo(run) gives LOO without holding them."
            )
        kinds = {"log_likelihood": float, "posterior_predictive": np.int8}
        found |= {name: np.empty(shape, kinds[name]) for name in drawn}
        rng, likelihood = np.random.default_rng(seed), model.likelihood
        for at in np.ndindex(shape[:2]):
            own = items[at].astype(float)
            predictors = likelihood.predictors(theta[at].astype(float), own)
            if "log_likelihood" in drawn:
                logs = likelihood.outcome_logs(stored.votes, predictors, own)
                found["log_likelihood"][at] = logs[i, j]
            if "posterior_predictive" in drawn:
                utilities = predictors + likelihood.noise(rng, predictors.shape)
                found["posterior_predictive"][at] = likelihood.outcomes(utilities, own)[i, j]
    whose = {
        "member_id": ("ballot", session.members["member_id"].to_numpy()[i]),
        "roll_call_id": ("ballot", session.roll_calls["roll_call_id"].to_numpy()[j]),
    }
    tree: xr.DataTree = az.from_dict(
        {name: {"vote": found[name]} for name in groups}, dims={"vote": ["ballot"]}
    )
    for group in groups:
        tree[group] = tree[group].to_dataset().assign_coords(whose)
    return tree
