"""What the sampler, the optimiser, LOO, accuracy, scoring and simulation ask of a likelihood."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Singles, Votes
from nonsep.likelihoods.statistics import linear_predictor, mean_predictor
from nonsep.numerics.compiled import method
from nonsep.numerics.lanes import Lanes, load


class Likelihood(NamedTuple):
    """A vote y of +1 or −1 has the *margin* m = y η, and the probability F(m).

    A subclass gives F, in the first six methods. Kernels call those that take `Lanes`, which are
    marked with `compiled.method`. The next three give the predictor η, which by default is b'θ + α.

    The rest go from η to an outcome, and need replacing only if there are more than yea and nay.
    They get the roll calls' `last` parameter, or all their `items`.
    """

    blank: bool = False  # Numba cannot call the methods of an empty record.

    def log_cdf(self, margin: Lanes) -> Lanes:
        """log F in doubles. The accept step uses it, so it must be right in the far tails too."""

    def slope(self, margin: Lanes) -> Lanes:
        """d log F / dm in singles. An error here costs only acceptance."""

    def bend(self, margin: Lanes) -> Lanes:
        """−d² log F / dm² in singles. It may be rough too."""

    def chances(self, margin: Lanes) -> tuple[Lanes, Lanes]:
        """F, and the odds against the vote, in doubles, for LOO."""
        raise NotImplementedError

    def log_probabilities(self, margins: NDArray[Any]) -> NDArray[Any]:
        """log F of an array, which it may overwrite."""
        raise NotImplementedError

    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Draws from F. A member votes yea where η plus such a draw is above 0."""
        raise NotImplementedError

    @method
    def predictor(self, positions: Singles, items: Singles, seat: int, first: int) -> Lanes:
        """For one seat and the roll calls from `first` on."""
        dims = len(positions)
        value = load(items, dims, first)
        for d in range(dims):
            value = value + load(items, d, first) * positions[d, seat]
        return value

    def predictors(self, positions: NDArray[Any], items: NDArray[Any]) -> Floats:
        """(..., N, J), from (..., N, D) `positions` and (..., J, K) `items`."""
        return linear_predictor(positions, items)

    def mean_predictors(self, positions: Singles, items: Singles) -> Singles:
        """(N, J): their posterior mean, from draws of both."""
        return mean_predictor(positions, items)

    @method
    def margin(self, vote: Lanes, predictor: Lanes, last: Lanes) -> Lanes:
        """What `chances` takes. It rises with the vote's probability."""
        return vote * predictor

    @method
    def log_chance(self, vote: Lanes, predictor: Lanes, last: Lanes) -> Lanes:
        """In doubles, and 0 for no vote."""
        return vote * vote * self.log_cdf(vote * predictor)

    @method
    def pulls(self, vote: Lanes, predictor: Lanes, last: Lanes) -> tuple[Lanes, ...]:
        """Its derivative in η, and then in the logarithm of any parameter after α."""
        return (vote * self.slope(vote * predictor),)

    @method
    def bends(self, vote: Lanes, predictor: Lanes, last: Lanes) -> tuple[Lanes, ...]:
        """Minus its second derivatives in those: the lower triangle, row by row."""
        return (vote * vote * self.bend(vote * predictor),)

    def outcome_logs(self, votes: Votes, predictors: NDArray[Any], items: NDArray[Any]) -> Floats:
        """(..., N, J): the log probability of each vote cast."""
        return self.log_probabilities(votes * predictors)

    def outcomes(self, utilities: Floats, items: NDArray[Any]) -> Votes:
        """(N, J): the votes, given η plus its `noise`."""
        return np.where(utilities > 0, 1, -1).astype(np.int8)

    def likeliest(self, predictors: NDArray[Any], items: NDArray[Any]) -> Votes | None:
        """(N, J): the outcomes to predict, unless they are those with a probability over a half."""
        return None
