"""NOMINATE, by penalised maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats
from nonsep.data.careers import SESSIONS_FOR_TREND, careers_of, require_links
from nonsep.errors import NonsepError
from nonsep.models.interface import Fit, Model, Options, Prepared, Stored, Task, Tell
from nonsep.models.nominate.utility import Nominate

if TYPE_CHECKING:
    from nonsep.inference.sampling import Parallel

_MOST_DIMS, _MOST_ROUNDS = 10, 5_000


@dataclass(frozen=True)
class NominateModel(Model):
    """W-NOMINATE, or if it is `joint`, DW-NOMINATE."""

    axes: str | None = "NOMINATE"
    credit: str = "NOMINATE is Poole and Rosenthal's model."

    def check(self, sessions: Sequence[Prepared], options: Options, unit: str) -> None:
        if options.dims > _MOST_DIMS:
            raise NonsepError(f"NOMINATE takes {_MOST_DIMS} dimensions at most.")
        if not self.joint:
            return
        held = [each.session for each in sessions]
        require_links(held, self.name, unit, options.dims)
        if (longest := careers_of(held).lengths.max()) < (
            needed := SESSIONS_FOR_TREND[options.trend]
        ):
            raise NonsepError(
                f"A trend of degree {options.trend} needs a career of {needed} sessions, and the "
                f"longest here has {longest}. Lower --trend, or add sessions."
            )

    def cap(self, cells: int, engine: str) -> int:
        return _MOST_ROUNDS

    def fit(self, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
        from nonsep.models.nominate.fitting import nominate_fits

        return nominate_fits(self, task, parallel, tell)

    def parameters(self, stored: Stored) -> Nominate:
        *weights, beta = stored.weights.values()
        midpoints, spreads = np.hsplit(stored.roll_calls, 2)
        return Nominate(stored.positions, midpoints, spreads, np.array(weights), beta, self.joint)

    def cutting_planes(self, stored: Stored) -> Floats:
        fit = self.parameters(stored)
        normals = -(fit.weights**2) * fit.spreads * fit.beta
        return np.column_stack([normals, -(normals * fit.midpoints).sum(axis=1)])

    def log_probabilities(self, stored: Stored) -> NDArray[Any]:
        return self.parameters(stored).log_probabilities(stored.votes)

    def method(self, options: Options, sessions: int) -> list[str]:
        return [
            "In NOMINATE, a member's utility is a Gaussian function of the weighted distance to an "
            "outcome. Estimates maximise the likelihood, with members and midpoints in the unit "
            "ball and with penalties that tie β and the weights to their customary values. The "
            "poles only say which way an axis points."
            + f" Errors are from {options.bootstrap} parametric bootstrap fits."
            * bool(options.bootstrap),
            f"DW-NOMINATE has normal errors and fits all sessions at once, "
            f"with career trends of degree {options.trend}."
            + " So its positions do not move. For that, give --trend 1."
            * (not options.trend)
            if self.joint
            else "W-NOMINATE has logistic errors and fits each session alone.",
        ]


WNOMINATE = NominateModel("wnominate", "W-NOMINATE", revision=2, options=("bootstrap",))
DWNOMINATE = NominateModel(
    "dwnominate", "DW-NOMINATE", revision=2, joint=True, options=("bootstrap", "trend")
)
