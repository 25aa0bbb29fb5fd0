"""Rough positions on one scale, from slices that are scaled one by one and turned to match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nonsep.arrays import Floats, Integers, Votes
from nonsep.data.links import DRIFT, ONE_VOTE
from nonsep.inference.mode import find_mode
from nonsep.inference.specification import Specification
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.probit import PROBIT
from nonsep.numerics.alignment import procrustes

_ROUNDS = 30


def _shape(votes: Votes, dims: int, likelihood: Likelihood = PROBIT) -> Floats:
    """(N, D): a mode's positions, with each axis as long as the votes on it are telling."""
    mode = find_mode(votes, dims, None, likelihood)
    values, axes = np.linalg.eigh(mode.slopes @ mode.slopes.T / mode.items.shape[1])
    shape = (mode.positions.T @ axes * np.sqrt(np.abs(values)))[:, ::-1]
    return np.asarray(shape / np.sqrt((shape**2).sum(axis=1).mean() + 1e-30))


def _matched(shapes: Sequence[Floats], owners: Sequence[Integers], count: int) -> Floats:
    """(count, D): the mean of the shapes, each turned to match the others where owners recur.

    It is centred, and on its principal axes, longest first. An owner of no row is at 0.
    """
    sums, counts = np.zeros((count, shapes[0].shape[1])), np.zeros((count, 1))
    placed: dict[int, Floats] = {}
    for _ in range(_ROUNDS if len(shapes) > 1 else 1):
        for t, (shape, who) in enumerate(zip(shapes, owners, strict=True)):
            if t in placed:
                sums[who] -= placed[t]
                counts[who] -= 1
            placed[t], known = shape, counts[who, 0] > 0
            if known.any():
                aim, centre = sums[who[known]] / counts[who[known]], shape[known].mean(axis=0)
                turn = procrustes(shape[known] - centre, aim - aim.mean(axis=0))
                placed[t] = (shape - centre) @ turn + aim.mean(axis=0)
            sums[who] += placed[t]
            counts[who] += 1
    means = sums / np.maximum(counts, 1)
    means -= (counts > 0) * means.sum(axis=0) / np.count_nonzero(counts)
    return np.asarray(means @ np.linalg.eigh(means.T @ means).eigenvectors[:, ::-1])


def common_space(slices: Sequence[Votes], careers: Sequence[Integers], dims: int) -> Floats:
    """(careers, D), for the slices of one chamber."""
    shapes = [_shape(votes, dims) for votes in slices]
    return _matched(shapes, careers, 1 + max(int(each.max()) for each in careers))


@dataclass(frozen=True, eq=False)
class Space:
    """One chamber's (P, D) `places`, and the number of `votes` behind each.

    After the careers come the yeas and the nays of each series of repeated roll calls. They stand
    at their voters' means, and bridge two chambers as a person does.
    """

    places: Floats
    votes: Floats

    def sureness(self, other: Space) -> float:
        """The square of the z-score with which the bridges fix the least certain axis's sign."""
        both = (self.votes > 0) & (other.votes > 0)
        if not both.any():
            return 0.0
        weights = 1 / (ONE_VOTE / self.votes[both] + ONE_VOTE / other.votes[both] + DRIFT)
        own, theirs = (
            (each.places[both] - np.average(each.places[both], 0, weights))
            / each.places[each.votes > 0].std(axis=0)
            for each in (self, other)
        )
        return float(np.linalg.svdvals((weights * own.T) @ theirs)[-1])


def chamber_spaces(
    slices: Sequence[Votes], spec: Specification, shapes_of: Callable[[list[Votes]], list[Floats]]
) -> list[Space]:
    """Slices with the same seats are scaled as one."""
    link = spec.link
    assert link is not None
    careers = np.split(link.careers[link.owners], np.cumsum([len(each) for each in slices])[:-1])
    series = np.full(link.items[-1], -1) if spec.series is None else spec.series
    repeated = np.flatnonzero(np.bincount(series + 1)[1:] > 1)
    first, bodies = len(link.firsts), dict[tuple[int, bytes], list[int]]()
    for t, chamber in enumerate(link.chambers):
        bodies.setdefault((chamber, careers[t].tobytes()), []).append(t)
    shapes, spaces = shapes_of([np.hstack([slices[t] for t in own]) for own in bodies.values()]), []
    for chamber in range(link.chamber_count):
        own = {n: ts[0] for n, ((c, _), ts) in enumerate(bodies.items()) if c == chamber}
        size = first + 2 * len(repeated)
        places = _matched([shapes[n] for n in own], [careers[t] for t in own.values()], size)
        counts = np.zeros(len(places))
        for t in np.flatnonzero(link.chambers == chamber).tolist():
            counts[careers[t]] += np.count_nonzero(slices[t], axis=1)
            labels = series[link.items[t] : link.items[t + 1]]
            for j in np.flatnonzero(np.isin(labels, repeated) & (link.chamber_count > 1)):
                for row, side in enumerate((1, -1), first + 2 * repeated.searchsorted(labels[j])):
                    if len(voters := careers[t][slices[t][:, j] == side]):
                        places[row], counts[row] = places[voters].mean(axis=0), len(voters)
        spaces.append(Space(places, counts))
    return spaces


def linked_space(slices: Sequence[Votes], spec: Specification, parallel: Any) -> Floats:
    """(careers, D), for any slices that the specification's link joins."""
    assert spec.link is not None
    shape = partial(_shape, dims=spec.dims, likelihood=spec.likelihood)
    spaces = chamber_spaces(slices, spec, partial(parallel, shape))
    owners = [np.flatnonzero(each.votes) for each in spaces]
    shapes = [each.places[own] for each, own in zip(spaces, owners, strict=True)]
    return _matched(shapes, owners, len(spaces[0].places))[: len(spec.link.firsts)]
