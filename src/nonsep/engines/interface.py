"""What every sampling engine offers, and what it is lent."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats
from nonsep.model.specification import Draws, Specification


class Spread(Protocol):
    """Like `map`, but free to run the tasks at once and elsewhere, on copies of their inputs."""

    def __call__[Task, Result](
        self, work: Callable[[Task], Result], tasks: Iterable[Task], /
    ) -> list[Result]: ...


def one_by_one[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], /
) -> list[Result]:
    """The `Spread` that stays in this thread."""
    return [work(task) for task in tasks]


class Sampler(Protocol):
    """Chains that have been warmed up."""

    def extend(self, draws: int, every: int) -> Draws:
        """Run each chain for `draws` × `every` more iterations, and keep the last of `every`."""

    def retune(self, draws: Draws) -> int | None:
        """Warm up again, given `draws` that mixed slowly, or return None if there is no way to.

        Returns how many of the earlier iterations each one now costs.
        """


# Warms up a chain for each seed, perhaps from a guess at the (N, D) positions.
Engine = Callable[
    [Votes, Specification, list[np.random.SeedSequence], Spread, Floats | None], Sampler
]
