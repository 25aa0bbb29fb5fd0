"""The unfolding model, in which both ends of a line can vote against the middle."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Votes
from nonsep.inference.specification import Specification
from nonsep.models.interface import Options, Stored, Task
from nonsep.models.item_response import ItemResponse

if TYPE_CHECKING:
    from nonsep.inference.mode import Mode
    from nonsep.inference.sampling import Sampler
    from nonsep.likelihoods.interface import Likelihood

# A logit's slopes are larger than a probit's, and a flank's cut is often far from the middle.
_WIDER_SALIENCE, _WIDER_DIFFICULTY = 1.5, 4.0
# An iteration costs about this many of the probit's.
_COST = 8


@dataclass(frozen=True)
class UnfoldingModel(ItemResponse):
    @property
    def likelihood(self) -> Likelihood:
        from nonsep.likelihoods.unfolding import UNFOLDING

        return UNFOLDING

    def specification(self, task: Task) -> Specification:
        spec = super().specification(task)
        priors = replace(
            spec.priors,
            salience=_WIDER_SALIENCE * spec.priors.salience,
            difficulty=_WIDER_DIFFICULTY * spec.priors.difficulty,
        )
        return replace(spec, priors=priors)

    def sampler(self, options: Options, spec: Specification) -> type[Sampler[Any]]:
        from nonsep.models.unfolding.sampler import UnfoldingSampler

        return UnfoldingSampler

    def mode(self, votes: Votes, dims: int, cap: int) -> tuple[Mode, int, bool]:
        from nonsep.models.unfolding.mode import as_mode, line, polished, unfolded

        found, steps, converged = polished(votes, unfolded(votes, line(votes))[0], cap)
        return as_mode(found), steps, converged

    def cap(self, cells: int, engine: str) -> int:
        return super().cap(_COST * cells, engine)

    def kinds(self, positions: NDArray[Any], items: NDArray[Any]) -> dict[str, Floats]:
        from nonsep.likelihoods.unfolding import ends_against_middle

        found = ends_against_middle(positions, items)
        return {"ends_against_middle": found.reshape(-1, found.shape[-1]).mean(axis=0)}

    def curves(self, stored: Stored, grid: Floats) -> Floats:
        from nonsep.likelihoods.unfolding import yea_chances

        items = self.estimates(stored)[None] if stored.draws is None else self.draws(stored)[1]
        # A hundred draws place a curve to within a few hundredths.
        some = items.reshape(-1, *items.shape[-2:])[::10]
        return np.asarray(sum(yea_chances(grid, each) for each in some) / len(some))

    def method(self, options: Options, sessions: int) -> list[str]:
        return [
            "In the unfolding model, a member at θ votes yea with probability 1 / (1 + exp(−b₁θ − "
            "α₁) + exp(−b₂θ − α₂)). Each term is a flank of nays. Most roll calls have only the "
            "first, and where the second slopes the other way, both ends can vote against the "
            "middle. Each draw is restated so that ideal points have mean 0 and standard "
            "deviation 1.",
            *super().method(options, sessions)[1:],
        ]


UNFOLDING = UnfoldingModel(
    "unfolding",
    "Unfolding",
    revision=1,
    engines=("native", "map"),
    options=("engine",),
    credit="The unfolding model follows Lei and Rodriguez (2024), arXiv 2407.06395.",
    dims=1,
    separable=True,
    further=("second_discrimination", "second_alpha"),
)
