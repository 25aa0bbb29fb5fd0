"""A mode of the likelihood, found by block Newton steps from the votes' leading eigenvectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nonsep.arrays import Floats, Integers, Singles, Votes
from nonsep.data.ballots import centred
from nonsep.inference.blocks import at_rest
from nonsep.likelihoods.gradient import score
from nonsep.likelihoods.interface import Likelihood
from nonsep.likelihoods.ordered import Ordered, first_widths
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.slices import Slices, curvature, log_likelihood, sliced
from nonsep.numerics.alignment import affine
from nonsep.numerics.compiled import kernel
from nonsep.numerics.lanes import pad
from nonsep.numerics.matrices import paste

_SPARE_VECTORS = 2
_SCOUTING_STEPS, _FINISHING_STEPS = 8, 8
# A mode is polished until so many steps move the positions by less than this, in root mean square.
_POLISHING_STEPS, _LEAST_MOVE = 4, 0.002
_LEAST_PACE = 0.25
_NARROWEST = -7  # In log δ.


@dataclass(frozen=True, eq=False)
class Mode:
    """Whitened (D, N) `positions` and (D + 1, J) `items`, and how well they fit.

    A likelihood with a second linear predictor has its rows in the `items` too, and the ordered
    probit has a last row of log δ.
    """

    positions: Floats
    items: Floats
    log_likelihood: float

    @property
    def slopes(self) -> Floats:
        return self.items[: len(self.positions)]


def leading_vectors(votes: Votes, count: int) -> Floats:
    """(count, N): the members' leading singular vectors, by subspace iteration."""
    gaps = centred(votes)
    basis = np.random.default_rng(0).standard_normal((len(votes), min(count + 6, len(votes))))
    for _ in range(6):
        basis = np.linalg.qr(gaps @ (gaps.T @ basis.astype(np.float32))).Q
    loadings = basis.T.astype(np.float32) @ gaps
    vectors = (basis @ np.linalg.eigh(loadings @ loadings.T).eigenvectors[:, ::-1]).T[:count]
    # A member who misses half the votes would otherwise seem half as extreme.
    attendance = (votes != 0).mean(axis=1)
    return np.array(vectors / np.maximum(attendance, 0.2 * attendance.max(initial=1e-9)), float)


@kernel
def _newton_step(
    values: Singles, force: Singles, precision: Floats, bend: Singles, pace: float
) -> None:
    blocks = at_rest(values, np.zeros(values.shape, np.float32), precision, bend[:0], bend)
    paste(blocks.force, force)
    blocks.kick(1.0)
    blocks.drift(pace)


def _whitened(positions: Floats, items: Floats) -> tuple[Floats, Floats]:
    """The same probabilities, from positions that are uncorrelated with unit variance."""
    centred = positions - positions.mean(axis=1, keepdims=True)
    spread = centred @ centred.T / positions.shape[1] + 1e-6 * np.eye(len(positions))
    root = np.linalg.cholesky(spread)
    return np.linalg.solve(root, positions).astype(float), turned(root.T, items)


def turned(linear: Floats, items: Floats) -> Floats:
    return np.vstack([linear @ items[: len(linear)], items[len(linear) :]])


def _blank(likelihood: Likelihood, dims: int, *slices: Votes) -> Floats:
    """Items to start from."""
    blank = np.zeros((dims + 1, sum(votes.shape[1] for votes in slices)))
    if not isinstance(likelihood, Ordered):
        return blank
    return np.vstack([blank, np.concatenate([first_widths(votes) for votes in slices])])


def with_widths(items: Floats, dims: int) -> Floats:
    """A mode's items as the likelihood takes them, with δ in place of any log δ."""
    return np.vstack([items[: dims + 1], np.exp(items[dims + 1 :])])


def _climb(
    likelihood: Likelihood,
    votes: Slices,
    positions: Floats,
    items: Floats,
    steps: int,
    pace: float = 1.0,
) -> Mode:
    """Update the items and the positions in turn, under priors that keep both finite.

    Each step is `pace` times Newton's.
    """
    dims = len(positions)

    def kernels_point() -> tuple[Singles, Singles]:
        return pad(positions), pad(with_widths(items, dims))

    def stepped(side: int, values: Floats, mean: Floats, precision: Floats) -> Floats:
        point, moved = kernels_point(), pad(values - mean)
        forces = pad(positions), pad(items)
        score(likelihood, votes, *point, *forces, False)
        bend = curvature(likelihood, votes, *point)[side]
        _newton_step(moved, forces[side], np.diag(precision), bend, pace)
        return np.asarray(moved[:, : values.shape[1]] + mean)

    for _ in range(steps):
        positions, items = _whitened(positions, items)
        mean, precision = np.zeros((len(items), 1)), np.ones(len(items))
        precision[:dims] /= 1 + np.mean(items[:dims] ** 2, axis=1)
        logs = items[dims + 1 :]
        mean[dims + 1 :] = logs.mean(axis=1, keepdims=True)
        items = stepped(1, items, mean, precision)
        # Far from its mode, the curvature in log δ is no guide.
        items[dims + 1 :] = np.clip(items[dims + 1 :], np.maximum(logs - 1, _NARROWEST), logs + 1)
        positions = stepped(0, positions, np.zeros((dims, 1)), np.ones(dims))
    return Mode(
        *_whitened(positions, items),
        log_likelihood(likelihood, votes, *kernels_point()),
    )


def find_mode(
    votes: Votes, dims: int, guess: Floats | None = None, likelihood: Likelihood = PROBIT
) -> Mode:
    """The best mode found for (N, J) `votes`.

    The last dimension has rivals, so a few eigenvectors are tried in its place. They also
    compete with any `guess` at the (N, D) positions, since new votes can favour another mode.
    """
    vectors = leading_vectors(votes, dims + _SPARE_VECTORS)
    vectors -= vectors.mean(axis=1, keepdims=True)
    vectors /= vectors.std(axis=1, keepdims=True) + 1e-12
    climb, blank = partial(_climb, likelihood, sliced(votes)), _blank(likelihood, dims, votes)
    starts = [vectors[[*range(dims - 1), last]] for last in range(dims - 1, len(vectors))]
    starts += [] if guess is None else [guess.T]
    scouts = [climb(start, blank, _SCOUTING_STEPS) for start in starts]
    best = max(scouts, key=lambda mode: mode.log_likelihood)
    return climb(best.positions, best.items, _FINISHING_STEPS)


def polished(
    votes: Votes, mode: Mode, cap: int, likelihood: Likelihood = PROBIT
) -> tuple[Mode, int, bool]:
    """Climb on until the positions stand still. Also returns the steps, and whether they do."""
    climb, pace, last = partial(_climb, likelihood, sliced(votes)), 1.0, np.inf
    for steps in range(_POLISHING_STEPS, cap + _POLISHING_STEPS, _POLISHING_STEPS):
        # The items' prior is diagonal. On any other axes than theirs, it would keep turning them.
        axes = np.linalg.eigh(mode.slopes @ mode.slopes.T).eigenvectors.T
        items = turned(axes, mode.items)
        before, mode = mode, climb(axes @ mode.positions, items, _POLISHING_STEPS, pace=pace)
        moved = affine(before.positions.T, mode.positions.T) - mode.positions.T
        if (size := np.sqrt(np.mean(moved**2)) / pace) < _LEAST_MOVE:
            return mode, steps, True
        # Whole steps can swing a member with few votes to and fro for ever.
        pace, last = max(pace / 2, _LEAST_PACE) if size >= last else pace, size
    return mode, steps, False


def joint_mode(
    slices: Sequence[Votes], careers: Integers, start: Floats, likelihood: Likelihood
) -> Mode:
    """A mode with one position for each of the seats' `careers`, near the (D, careers) `start`."""
    blank, votes = _blank(likelihood, len(start), *slices), sliced(*slices, owners=careers)
    return _climb(likelihood, votes, start, blank, _SCOUTING_STEPS + _FINISHING_STEPS)
