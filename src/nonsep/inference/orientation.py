"""Turning draws so that they can be averaged, and judging whether a dimension is anchored."""

from dataclasses import dataclass

import numpy as np

from nonsep.arrays import Flags, Floats
from nonsep.inference.scale import Restatement, reported_scale, symmetric_root
from nonsep.inference.specification import POLE, RESIDUAL, Draws, Specification
from nonsep.numerics.alignment import procrustes

_ROUNDS = 4
_HOLD, _CERTAINTY = 0.1, 0.975


@dataclass(frozen=True, eq=False)
class Oriented:
    """Draws on the reported scale, all facing one way.

    Attributes:
        shares: (chain, dim), the share of draws that faced that way already. It is 1 on a dimension
            without poles, whose orientation is a convention.
    """

    restated: Restatement
    shares: Floats


def _signs(positions: Floats) -> Floats:
    """(chain, draw): which of one dimension's (chain, draw, N) positions face the likelier way."""
    flat = positions.reshape(-1, positions.shape[-1])
    reference = flat[-1]
    for _ in range(2 * _ROUNDS):
        signs = np.where(flat @ reference < 0, -1.0, 1.0)
        reference = signs @ flat
    return (signs if signs.mean() >= 0 else -signs).reshape(positions.shape[:2])


def main_axis(positions: Floats, weights: Floats) -> Floats:
    """(chain, draw, N): the first left singular vector of each draw's centred θA, standardised.

    No choice of poles changes it. It points as the first dimension does.
    """
    weighted = (positions - positions.mean(axis=2, keepdims=True)) @ weights
    places = (weighted @ np.linalg.eigh(weighted.mT @ weighted).eigenvectors[..., -1:])[..., 0]
    places *= _signs(places)[..., None] / places.std(axis=2, ddof=1, keepdims=True)
    return np.asarray(places if (places * positions[..., 0]).sum() >= 0 else -places)


def _principal_map(positions: Floats, covariance: Floats, guide: Floats | None) -> Floats:
    """For each draw, the map that whitens it, aligns it, and turns it to the axes of mean Σ."""
    members = positions.shape[-2]
    spread = symmetric_root(positions.mT @ positions / (members - 1))
    whitening = np.linalg.inv(spread)
    white = positions @ whitening
    reference = white[0, -1]
    for _ in range(_ROUNDS):
        rotation = procrustes(white, reference)
        reference = (white @ rotation).mean(axis=(0, 1))
    aligned = rotation.mT @ spread @ covariance @ spread @ rotation
    axes = np.linalg.eigh(aligned.mean(axis=(0, 1))).eigenvectors[:, ::-1]
    means = reference @ axes
    lean = (means**3).sum(axis=0)
    if guide is not None:
        lean = np.where(guide.any(axis=0), (means * guide).sum(axis=0), lean)
    return np.asarray((whitening @ rotation @ (axes * np.where(lean < 0, -1, 1))).mT)


def orient(draws: Draws, specification: Specification, guide: Floats | None = None) -> Oriented:
    """Put `draws` on the reported scale, and turn them to a common orientation.

    A dimension with poles takes its more probable sign. Those without are rotated to the principal
    axes of A², largest first. Each then points the way of `guide`, the (N, D) positions in the
    session before, or failing that, toward the longer tail of its members.
    """
    restated = reported_scale(draws, among := specification.reported)
    positions, poled = restated.positions(), specification.present[:, POLE]
    turn = np.zeros_like(restated.linear)
    shares = np.ones((len(turn), specification.dims))
    for d in np.flatnonzero(poled):
        turn[..., d, d] = _signs(positions[..., d])
        shares[:, d] = (turn[..., d, d] > 0).mean(axis=1)
    if len(free := np.flatnonzero(~poled)):
        turn[..., free[:, None], free] = _principal_map(
            positions[..., free] if among is None else positions[..., free][:, :, among],
            restated.covariance()[..., free[:, None], free],
            None if guide is None else guide[:, free],
        )
    return Oriented(restated.then(turn), shares)


def anchored(oriented: Oriented, specification: Specification, before: Flags | None) -> Flags:
    """(D,): whether each dimension's direction is pinned down, given which were so `before`.

    Its orientation must be near certain, and either its pole must hold it, or its residual must
    and it was anchored before. A predictor holds a dimension when it accounts for a tenth of the
    variance that it and the noise make together.
    """
    draws = oriented.restated.draws
    signal = draws.coefficients**2 * specification.design.var(axis=2, ddof=1)
    holds = np.median(signal / (signal + 1), axis=(0, 1)) >= _HOLD
    held = holds[:, POLE] | (holds[:, RESIDUAL] & (before is not None and before))
    certain = oriented.shares.mean(axis=0) >= _CERTAINTY
    return np.asarray(held & certain & voted_on(oriented.restated))


def voted_on(restated: Restatement) -> Flags:
    """(D,): whether the votes see each dimension, beyond what the stronger ones account for.

    Where they do not, the prior alone makes γ large and the orientation certain. A dimension is
    seen when, in nearly every draw, its own part of the roll calls places a member more closely
    than the members' spread: an even vote carries 2/π of information per unit of b². This is on
    the reported scale, since on the model's own, b shrinks as the predictors improve.
    """
    covariance = restated.covariance()
    strengths = np.median(np.diagonal(covariance, axis1=-2, axis2=-1), axis=(0, 1))
    own = np.empty(covariance.shape[:-1])
    for d in np.argsort(-strengths):
        own[..., d] = np.maximum(covariance[..., d, d], np.finfo(float).tiny)
        shared = covariance[..., d, None] * covariance[..., None, d, :]
        covariance = covariance - shared / own[..., d, None, None]
    information = 2 / np.pi * restated.draws.items.shape[2] * own
    return np.asarray((information > 1).mean(axis=(0, 1)) >= _CERTAINTY)
