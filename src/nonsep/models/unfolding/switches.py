"""The moves between the unfolding model's modes: flanks switch, and members leap.

Each roll call is offered some *candidates* for its second flank. One that is on is among them, and
the rest come from a proposal. Given those, the choice of one, or of none, is a draw from a short
list. Members leap while that choice is summed over, so a rebel who moves to an end finds there the
flanks that explain their nays.
"""

import math

import numpy as np

from nonsep.arrays import Floats, Singles, Votes
from nonsep.inference.sampler.metropolis import accept
from nonsep.inference.sampler.salience import redraw_covariance
from nonsep.inference.sampler.state import State, Target, padded, without_votes
from nonsep.inference.sampler.umbrella import Umbrella, lift
from nonsep.likelihoods.unfolding import ABSENT, roll_call_logs, vote_chances
from nonsep.numerics.compiled import helper
from nonsep.numerics.elementary import log
from nonsep.numerics.lanes import WIDTH, aligned_zeros, doubles, load, store, total
from nonsep.numerics.matrices import paste, product

# By how much a second flank's intercept exceeds a first's, in the prior.
DISTANCE = 6.0
# The share of switches that are on has the prior Beta(1, this).
RARITY = 4.0
_CANDIDATES = 3
# This share of candidates is from the prior. The rest cut near the far end of the line, which lies
# so far beyond the members' prior means, and have there a predictor that is normal with these.
_FROM_PRIOR, _END, _AT_END, _AT_END_SD = 0.4, 2.0, 1.0, 3.0
# One member in so many tries so many leaps, to within this of their prior mean.
_LEAPERS, _LEAPS, _REACH = 25, 16, 4.5


@helper
def effective(on: Floats, items: Singles) -> Singles:
    """The likelihood's four rows, from the sampler's two."""
    count = len(on)
    flanks: Singles = aligned_zeros(4, count, np.float32)
    for j in range(count):
        flanks[0, j], flanks[1, j], flanks[3, j] = items[0, j], items[1, j], ABSENT
        if on[j]:
            flanks[2, j], flanks[3, j] = items[0, count + j], items[1, count + j] + DISTANCE
    return flanks


@helper
def _offer(
    rng: np.random.Generator, on: Floats, target: Target, state: State, means: Floats
) -> tuple[Singles, Floats]:
    """The four rows of each choice, the first with no second flank, and the choices' log priors.

    A candidate's is weighed by its prior density over the proposal's.
    """
    count, real, items = len(on), target.votes.starts[1, 1], state.items
    spread, scale = math.sqrt(state.covariance[0, 0]), target.difficulty_scale
    low, high = means.min() - _END, means.max() + _END
    share = rng.beta(1 + on.sum(), RARITY + real - on.sum())
    rows = aligned_zeros(4 * (_CANDIDATES + 1), count, np.float32)
    choices = rows.reshape((_CANDIDATES + 1, 4, count))
    logs = aligned_zeros(_CANDIDATES + 1, count, np.float64)
    single = effective(np.zeros(count), padded(items, 2))
    for k in range(len(choices)):
        paste(choices[k], single)
        for j in range(real if k else 0):
            b, alpha, first = items[0, count + j], items[1, count + j], items[0, j]
            end = high if first > 0 else low
            if k > 1 or not on[j]:
                b, alpha = spread * rng.standard_normal(), scale * rng.standard_normal()
                if rng.random() > _FROM_PRIOR:
                    b = -math.copysign(b, first)
                    alpha = _AT_END + _AT_END_SD * alpha / scale - DISTANCE - b * end
            excess = _FROM_PRIOR
            if first * b < 0:
                miss = (alpha + DISTANCE + b * end - _AT_END) / _AT_END_SD
                ratio = scale / _AT_END_SD * math.exp(((alpha / scale) ** 2 - miss**2) / 2)
                excess += 2 * (1 - _FROM_PRIOR) * ratio
            choices[k, 2, j], choices[k, 3, j] = b, alpha + DISTANCE
            logs[k, j] = math.log(share / (1 - share) / _CANDIDATES / excess)
    return choices, logs


@helper
def _weights(votes: Votes, positions: Singles, choices: Singles, logs: Floats) -> Floats:
    """Each choice's posterior probability, up to a factor for each roll call."""
    for k in range(len(choices)):
        own = roll_call_logs(votes, positions, choices[k])
        for j in range(logs.shape[1]):
            logs[k, j] += own[0, j]
    for j in range(logs.shape[1]):
        most = logs[0, j]
        for k in range(len(logs)):
            most = max(most, logs[k, j])
        for k in range(len(logs)):
            logs[k, j] = math.exp(max(logs[k, j] - most, -200))
    return logs


@helper
def _reweigh(
    votes: Votes, choices: Singles, weights: Floats, i: int, position: float, add: bool
) -> None:
    """Put member i's votes into the weights, or take them out."""
    for k in range(len(choices)):
        for j in range(0, votes.shape[1], WIDTH):
            own, chance = load(weights, k, j), vote_chances(votes, choices[k], position, i, j)
            store(weights, k, j, own * chance if add else own / chance)


@helper
def _log_summed(votes: Votes, choices: Singles, weights: Floats, i: int, position: float) -> float:
    """The log-likelihood of a position, summed over the choices."""
    logs = doubles(0)
    for j in range(0, votes.shape[1], WIDTH):
        summed = doubles(0)
        for k in range(len(choices)):
            summed = summed + load(weights, k, j) * vote_chances(votes, choices[k], position, i, j)
        logs = logs + log(summed)
    return float(total(logs))


@helper
def _lift(umbrella: Umbrella, state: State) -> float:
    positions = padded(state.positions, 1)
    return lift(umbrella, positions, positions[:0])


@helper
def _leap(
    rng: np.random.Generator,
    votes: Votes,
    choices: Singles,
    weights: Floats,
    umbrella: Umbrella,
    state: State,
    i: int,
    mean: float,
) -> None:
    """Propose to move member i anywhere within reach, several times.

    An umbrella's lift is weighed in a second test, of those proposals that pass the first.
    """
    theta = state.positions[0]
    if abs(theta[i] - mean) >= _REACH:
        return
    _reweigh(votes, choices, weights, i, theta[i], False)
    own = _log_summed(votes, choices, weights, i, theta[i]) - (theta[i] - mean) ** 2 / 2
    for _ in range(_LEAPS):
        there = mean + _REACH * (2 * rng.random() - 1)
        other = _log_summed(votes, choices, weights, i, there) - (there - mean) ** 2 / 2
        if accept(rng, other - own):
            here, lifted = theta[i], _lift(umbrella, state)
            theta[i] = there
            stays = accept(rng, _lift(umbrella, state) - lifted)
            theta[i], own = (there, other) if stays else (here, own)
    _reweigh(votes, choices, weights, i, theta[i], True)


@helper
def switch(
    rng: np.random.Generator, on: Floats, rebels: Floats, votes: Votes, target: Target, state: State
) -> None:
    """`rebels` holds the running sum of each member's chance of being picked to leap."""
    count, means = len(on), product(state.coefficients, target.design[0])[0]
    choices, logs = _offer(rng, on, target, state, means)
    weights = _weights(votes, padded(state.positions, 1), choices, logs)
    for _ in range(1 + len(votes) // _LEAPERS):
        i, level = 0, rng.random() * rebels[-1]
        while rebels[i] < level:
            i += 1
        _leap(rng, votes, choices, weights, target.umbrella, state, i, means[i])
    for j in range(target.votes.starts[1, 1]):
        summed, chosen = weights[0, j], 0
        for k in range(1, len(choices)):
            summed += weights[k, j]
            if rng.random() * summed < weights[k, j]:
                chosen = k
        on[j] = chosen > 0
        state.items[0, count + j] = choices[chosen, 2, j]
        state.items[1, count + j] = choices[chosen, 3, j] - DISTANCE


@helper
def redraw_idle(rng: np.random.Generator, on: Floats, target: Target, state: State) -> None:
    """Draw Σ without the flanks that are off, which would only hold it back, and then those."""
    count, real, items = len(on), target.votes.starts[1, 1], state.items
    used = np.zeros(2 * count, np.bool_)
    slopes, taken = np.zeros((2, real + int(on.sum()))), 0
    for j in range(2 * count):
        used[j] = j < real if j < count else on[j - count]
        if used[j]:
            slopes[0, taken] = items[0, j]
            taken += 1
    redraw_covariance(rng, without_votes(target), State(state[0], slopes, *state[2:]))
    for j in range(2 * count):
        if not used[j]:
            items[0, j] = math.sqrt(state.covariance[0, 0]) * rng.standard_normal()
            items[1, j] = target.difficulty_scale * rng.standard_normal()
