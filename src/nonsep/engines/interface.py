"""What every sampling engine offers, and what it is lent."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

import numpy as np

from nonsep.data.containers import Votes
from nonsep.model.compiled import Floats
from nonsep.model.specification import Draws, Specification

Task = TypeVar("Task")
Result = TypeVar("Result")


class Spread(Protocol):
    """Like `map`, but free to run the tasks at once and elsewhere, on copies of their inputs."""

    def __call__(
        self, work: Callable[[Task], Result], tasks: Iterable[Task], /
    ) -> list[Result]: ...


def one_by_one(work: Callable[[Task], Result], tasks: Iterable[Task], /) -> list[Result]:
    """The `Spread` that stays in this thread."""
    return [work(task) for task in tasks]


class Sampler(Protocol):
    """Chains that have been warmed up."""

    def extend(self, draws: int, every: int) -> Draws:
        """Run each chain for `draws` × `every` more iterations, and keep the last of `every`."""


# Warms up a chain for each seed, perhaps from a guess at the (N, D) positions.
Engine = Callable[
    [Votes, Specification, list[np.random.SeedSequence], Spread, Floats | None], Sampler
]
