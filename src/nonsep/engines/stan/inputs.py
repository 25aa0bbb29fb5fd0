"""A session, a starting point and a first mass matrix, as the Stan program takes them."""

from typing import Any

import numpy as np

from nonsep.data.containers import Votes
from nonsep.engines.native.state import State
from nonsep.model.compiled import Floats, Singles
from nonsep.model.probit import curvature, pad
from nonsep.model.scale import symmetric_root
from nonsep.model.specification import INTERCEPT, POLE, RESIDUAL, Specification

Values = dict[str, Any]


def model_data(votes: Votes, specification: Specification) -> Values:
    design = specification.design
    return {
        "N": votes.shape[0],
        "J": votes.shape[1],
        "D": specification.dims,
        "K": len(specification.terms) - 3,
        "vote": votes,
        "pole": design[:, POLE].T,
        "residual": design[:, RESIDUAL].T,
        "covariates": design[0, 1:RESIDUAL].T,
        "separable": int(specification.separable),
        **{f"{name}_scale": scale for name, scale in vars(specification.priors).items()},
    }


def starting_values(state: State, separable: bool) -> Values:
    """The parameters, in the order of their declaration, with `state` as the working frame."""
    weights = symmetric_root(state.covariance)
    tau = np.sqrt(np.diag(weights))
    return {
        "x": state.positions[:-1].T,
        "slope": state.items[:-1],
        "height": state.items[-1],
        "G": np.eye(len(tau)),
        "m": np.zeros(len(tau)),
        "tau": tau,
        "Omega": [] if separable else [weights / np.outer(tau, tau)],
        "intercept": state.coefficients[:, INTERCEPT],
        "gamma": state.coefficients[:, POLE],
        "rho": state.coefficients[:, RESIDUAL],
        "effect": state.coefficients[:, 1:RESIDUAL].T,
    }


def _block_variances(blocks: Singles, prior: Floats, count: int) -> Floats:
    precisions = blocks[:, :count].T.reshape(count, *prior.shape) + prior
    return np.asarray(np.diagonal(np.linalg.inv(precisions), axis1=1, axis2=2))


def first_metric(votes: Votes, specification: Specification, state: State) -> tuple[Floats, float]:
    """Rough posterior variances of the unconstrained parameters, and the frame's `slack`.

    With Stan's own first guess, a variance of 1 for all, warm-up costs more than all the rest.
    """
    (members, roll_calls), dims = votes.shape, specification.dims
    on_members, on_items = curvature(
        pad(votes, np.int8), pad(state.positions[:-1]), pad(state.items)
    )
    prior = np.eye(dims + 1)
    prior[:-1, :-1] = np.linalg.inv(state.covariance)
    positions = _block_variances(on_members, np.eye(dims), members)
    items = _block_variances(on_items, prior, roll_calls)
    correlations = 0 if specification.separable else dims * (dims - 1) // 2
    positive = np.where(specification.present[:, [POLE, RESIDUAL]].T, 1 / members, 1.0)
    variances = [
        positions.T,
        items[:, :-1],
        items[:, -1],
        np.full(dims * (dims + 2) + correlations, 1 / (members + roll_calls)),
        np.full(dims, 1 / members),
        positive,
        np.full(dims * (len(specification.terms) - 3), 1 / members),
    ]
    slack = np.sqrt(np.median(positions) / members)
    return np.concatenate([each.ravel() for each in variances]), float(slack)
