"""What the sampler, the optimiser, LOO, accuracy, scoring and simulation ask of a likelihood."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats
from nonsep.numerics.lanes import Lanes


class Likelihood(Protocol):
    """A vote y of +1 or −1 has the *margin* m = y (b'θ + α), and the probability F(m).

    An implementation is a `NamedTuple` with at least one field. Kernels call its first four
    methods, which take `Lanes` of margins and are marked with `compiled.method`.
    """

    def log_cdf(self, margin: Lanes) -> Lanes:
        """log F in doubles. The accept step uses it, so it must be right in the far tails too."""

    def slope(self, margin: Lanes) -> Lanes:
        """d log F / dm in singles. An error here costs only acceptance."""

    def bend(self, margin: Lanes) -> Lanes:
        """−d² log F / dm² in singles. It may be rough too."""

    def chances(self, margin: Lanes) -> tuple[Lanes, Lanes]:
        """F, and the odds against the vote, in doubles, for LOO."""

    def log_probabilities(self, margins: NDArray[Any]) -> NDArray[Any]:
        """log F of an array, which it may overwrite."""

    def noise(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        """Draws from F. A member votes yea where b'θ + α plus such a draw is above 0."""
