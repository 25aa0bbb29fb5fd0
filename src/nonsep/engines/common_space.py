"""A first guess at one space for several sessions."""

import numpy as np

from nonsep.engines.mode import Mode, find_mode
from nonsep.model.careers import Careers
from nonsep.model.compiled import Floats
from nonsep.model.orientation import procrustes

_ROUNDS = 30


def _on_principal_axes(mode: Mode) -> Floats:
    """(N, D): the positions, with each axis as long as the votes on it are telling."""
    values, axes = np.linalg.eigh(mode.items[:-1] @ mode.items[:-1].T / mode.items.shape[1])
    return np.asarray((mode.positions.T @ axes * np.sqrt(values))[:, ::-1])


def common_space(careers: Careers, dims: int) -> Floats:
    """(careers, D): each session's probit mode, turned to match the others where members recur.

    The result is centred, and on its principal axes, longest first.
    """
    shapes = [_on_principal_axes(find_mode(votes, dims)) for votes in careers.votes]
    shapes = [shape / np.sqrt((shape**2).sum(axis=1).mean()) for shape in shapes]
    owners = [careers.owners[seats] for seats in careers.seats]
    sums, counts = np.zeros((len(careers.lengths), dims)), np.zeros((len(careers.lengths), 1))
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
    means = sums / counts
    means -= means.mean(axis=0)
    return np.asarray(means @ np.linalg.eigh(means.T @ means).eigenvectors[:, ::-1])
