"""From a mode to a tuned chain in the body of the posterior."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from nonsep.data.containers import Votes
from nonsep.engines.mode import Mode
from nonsep.engines.native.chain import Chain
from nonsep.engines.native.hamiltonian import Metric, frame_of
from nonsep.engines.native.interweave import loose_steps
from nonsep.engines.native.start import find_frame, first_tuning
from nonsep.engines.native.state import Target
from nonsep.model.compiled import Floats, Singles
from nonsep.model.probit import curvature, pad
from nonsep.model.specification import Draws, Specification

# Iterations between one estimate of the curvature and the next, with their rates of adaptation.
_WINDOWS = ((15, 0.5), (30, 0.3), (60, 0.15))
_SETTLING = ((15, 0.15), (30, 0.04))
_CURVATURE_DRAWS = 15
# A direction is weak when the votes tell less about a member's place on it than this many times
# what the prior tells.
_WEAK = 3.0


def _orthonormal(positions: Floats) -> Floats:
    """The nearest centred, uncorrelated positions of unit variance, and a row of ones."""
    left, _, right = np.linalg.svd(positions - positions.mean(axis=1, keepdims=True), False)
    return np.vstack([left @ right * np.sqrt(right.shape[1]), np.ones(right.shape[1])])


def mean_curvature(
    votes: Votes, points: Iterable[tuple[Floats, Floats]]
) -> tuple[Singles, Singles]:
    """Of the members and of the roll calls, over some positions and items."""
    each = (curvature(votes, pad(positions), pad(items)) for positions, items in points)
    on_members, on_items = zip(*each, strict=True)
    # A roll call that splits the members cleanly is flat but for a wall, and it is the wall that
    # limits the step. So each draw counts by the square of how sharply it bends.
    sharpness = (np.array(on_items)[:, -1:] + np.float32(1e-6)) ** 2
    return np.mean(on_members, axis=0), (on_items * sharpness).sum(axis=0) / sharpness.sum(axis=0)


def measure(target: Target, positions: list[Floats], items: list[Floats]) -> Metric:
    """Average the curvature at some (D, N) positions and (D + 1, J) items, in a common frame."""
    members = positions[0].shape[1]

    def restate(reference: Floats) -> list[tuple[Floats, Floats]]:
        frames = [frame_of(each @ reference.T / members) for each in positions]
        return [
            (np.linalg.inv(frame)[:-1, :-1] @ (theta - frame[:-1, -1:]), frame.T @ item)
            for frame, theta, item in zip(frames, positions, items, strict=True)
        ]

    reference = _orthonormal(positions[-1])
    reference = _orthonormal(np.mean([theta for theta, _ in restate(reference)], axis=0))
    return Metric(reference, *mean_curvature(target.votes, restate(reference)))


def _weak_directions(chain: Chain) -> int:
    dims, _, members = chain.target.design.shape
    typical = chain.metric.members[:, :members].mean(axis=1).reshape(dims, dims)
    return int(np.sum(np.linalg.eigvalsh(typical) < _WEAK))


def windows(run: Callable[[int, int, float], Draws]) -> Iterator[tuple[Floats, Floats]]:
    """Adapt a chain by its `run`, pausing wherever its curvature is to be measured again.

    Yields the (draws, D, N) positions and (draws, D + 1, J) items to measure it at.
    """
    for iterations, rate in _WINDOWS:
        draws = run(_CURVATURE_DRAWS, iterations // _CURVATURE_DRAWS, rate)
        yield draws.positions[0].mT.astype(float), draws.items[0].mT.astype(float)
    for iterations, rate in _SETTLING:
        run(1, iterations, rate)


def warm_up(target: Target, spec: Specification, mode: Mode, rng: np.random.Generator) -> Chain:
    """Start a chain near `mode` and tune it."""
    tuning, state = first_tuning(spec), find_frame(rng, target, spec, mode)
    metric = measure(target, [state.positions[:-1]], [state.items])
    chain = Chain(rng, target, state, metric, tuning)
    for positions, items in windows(chain.run):
        chain.metric = measure(target, list(positions), list(items))
        loose = loose_steps(spec, _weak_directions(chain))
        if len(loose) != len(chain.tuning.loose_steps):
            chain.tuning = tuning._replace(loose_steps=loose, loose_widths=np.full(len(loose), 0.3))
    return chain
