"""Binding and Stoetzer's item-response model, for one session."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from nonsep.arrays import Floats, Singles, Votes
from nonsep.data.ballots import Ballot
from nonsep.errors import NonsepError
from nonsep.inference.specification import Specification, specify
from nonsep.likelihoods.statistics import (
    FitStatistics,
    at_means,
    point_log_probabilities,
    statistics_at,
)
from nonsep.messages import listing
from nonsep.models.interface import Fit, Model, Options, Prepared, Stored, Task, Tell

if TYPE_CHECKING:
    from nonsep.inference.mode import Mode
    from nonsep.inference.sampling import Parallel, Sampled, Sampler
    from nonsep.likelihoods.interface import Likelihood
    from nonsep.models.linked.seating import Seating

# Abstentions keep roll calls in that are far more lopsided.
_WIDER_DIFFICULTY = 2
_ORDERED = (
    "Abstentions lie between nay and yea, as in Bailey, Strezhnev and Voeten (2017). Each roll "
    "call has a width δ, and with the predictor η, a yea has probability Φ(η − δ/2) and a nay "
    "Φ(−η − δ/2)."
)
_ABSENCES = (
    "Absence is a second response. It begins with probability Φ(κ + u + g′θ), where u is the "
    "member's habit, and a roll call's g is spread s times as widely as its slopes for votes. A "
    "spell of absence counts once."
)


def lack_of_poles(prepared: Sequence[Prepared], unit: str) -> str | None:
    """Why the non-separable model cannot be fitted, if it cannot."""
    for each in prepared:
        bare = np.flatnonzero(each.unpoled) + 1
        if len(bare) and each.sides.shape[1] > 1:
            return (
                f"The non-separable model needs poles on every dimension, and in {unit} "
                f"{each.session.label} none divide the members on dimension {listing(bare)}. Give "
                f"them as --low {bare[0]}:COLUMN=VALUE --high {bare[0]}:COLUMN=VALUE."
            )
    return None


@dataclass(frozen=True)
class ItemResponse(Model):
    """Of one session. A subclass may have another `likelihood`, or another `specification`.

    Attributes:
        further: The names of any parameters that roll calls have after b and α.
        middle: Whether abstentions lie between nay and yea.
    """

    inherits: bool = True
    engines: tuple[str, ...] = ("native", "stan", "map")
    options: tuple[str, ...] = ("engine", "abstentions", "absences")
    separable: bool = False
    further: tuple[str, ...] = ()
    middle: bool = False

    def under(self, options: Options) -> Self:
        ordered = options.abstentions == "middle"
        return replace(self, middle=True, further=("width",)) if ordered else self

    @property
    def likelihood(self) -> Likelihood:
        from nonsep.likelihoods.ordered import ORDERED
        from nonsep.likelihoods.probit import PROBIT

        return ORDERED if self.middle else PROBIT

    def seating(self, task: Task) -> Seating:
        from nonsep.models.linked.seating import by_chamber

        return by_chamber([each.session for each in task.sessions])

    def specification(self, task: Task) -> Specification:
        sessions, options = task.sessions, task.options
        wider = _WIDER_DIFFICULTY if options.abstentions == "middle" else 1
        spec = specify(
            np.vstack([each.sides for each in sessions]),
            separable=self.separable or lack_of_poles(sessions, "") is not None,
            residuals=task.inheritance.residuals if task.inheritance else None,
            covariates={
                name: np.concatenate([each.covariates[name] for each in sessions])
                for name in options.covariates
            },
            priors=replace(options.priors, difficulty=wider * options.priors.difficulty),
            likelihood=self.under(options).likelihood,
        )
        return replace(spec, absences=options.absences == "informative")

    def sampler(self, options: Options, spec: Specification) -> type[Sampler[Any]]:
        if options.engine == "stan":
            from nonsep.inference.stan.engine import StanSampler

            return StanSampler
        if self.under(options).middle or spec.absences or spec.series is not None:
            from nonsep.models.responses.sampler import ResponseSampler

            return ResponseSampler
        from nonsep.inference.sampler.engine import NativeSampler

        return NativeSampler

    def mode(self, votes: Votes, dims: int, cap: int) -> tuple[Mode, int, bool]:
        """For point estimates. Also the steps taken, up to `cap`, and whether they were enough."""
        from nonsep.inference.mode import find_mode, polished

        return polished(votes, find_mode(votes, dims, None, self.likelihood), cap, self.likelihood)

    def kinds(self, positions: NDArray[Any], items: NDArray[Any]) -> dict[str, Floats]:
        """Each roll call's probability of being of some kinds, from draws or from estimates."""
        return {}

    def check(self, sessions: Sequence[Prepared], options: Options, unit: str) -> None:
        if not self.separable and (lack := lack_of_poles(sessions, unit)):
            raise NonsepError(lack)
        self._check_responses(sessions, options)
        if options.engine == "stan":
            from nonsep.inference.stan import program

            self._require_probit("The Stan program")
            program.compiled(program.source())  # Or says what is missing.

    def _require_probit(self, what: str) -> None:
        from nonsep.likelihoods.probit import Probit

        if not isinstance(self.likelihood, Probit):
            raise NonsepError(f"{what} is a probit, and {self.name} is not.")

    def _check_responses(self, sessions: Sequence[Prepared], options: Options) -> None:
        asked = (
            ("abstentions", options.abstentions, Ballot.ABSTAINED, "--abstain"),
            ("absences", options.absences, Ballot.ABSENT, "--absent"),
        )
        for name, choice, ballot, flag in (each for each in asked if each[1] != "missing"):
            self._require_probit(f"--{name} {choice}")
            if not any((each.session.ballots == ballot.value).any() for each in sessions):
                raise NonsepError(
                    f"These votes have no {name}. If a file of yours has, name their codes with "
                    f"{flag}. Otherwise give --{name} missing."
                )
        if options.absences != "missing" and options.engine != "native":
            raise NonsepError("--absences informative has only the native engine.")

    def cap(self, cells: int, engine: str) -> int:
        """Iterations per chain: minutes for a Senate, and not days for any."""
        return int(np.clip(1.5e10 / cells, 4_000, 200_000)) if engine != "stan" else 4_000

    def fit(self, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
        from nonsep.models import posterior

        way = posterior.point_fits if task.options.engine == "map" else posterior.sampled_fits
        return way(self.under(task.options), task, parallel, tell)

    def completed(
        self, task: Task, sampled: Sampled, fits: list[Fit], parallel: Parallel, tell: Tell
    ) -> list[Fit]:
        """The sampled `fits`, with whatever else the model finds."""
        return fits

    def draws(self, stored: Stored) -> tuple[Singles, Singles]:
        """θ, as (chain, draw, member, dim), and b, α and any `further` along one last axis."""
        if stored.draws is None:
            raise NonsepError(
                f"This {self.name} fit is a point estimate, and has no posterior draws."
            )
        theta, beta, weights, *rest = stored.draws("theta", "beta", "A", "alpha", *self.further)
        columns = (each.reshape(*beta.shape[:3], -1) for each in rest)
        return theta, np.concatenate([beta @ weights.astype(np.float32), *columns], axis=-1)

    def estimates(self, stored: Stored) -> Floats:
        """(J, K): the same of a point estimate. Its table repeats b after α."""
        dims = stored.positions.shape[1]
        items = np.delete(stored.roll_calls, range(dims + 1, 2 * dims + 1), axis=1)
        return items[:, : dims + 1 + len(self.further)]

    def cutting_planes(self, stored: Stored) -> Floats:
        width = stored.positions.shape[1] + 1
        if stored.draws is None:
            return stored.roll_calls[:, :width]
        return np.asarray(self.draws(stored)[1][..., :width].mean(axis=(0, 1), dtype=float))

    def _at_means(self, stored: Stored) -> tuple[NDArray[Any], Floats]:
        """The (N, J) predictors and the (J, K) items, as posterior means or point estimates."""
        if stored.draws is None:
            items = self.estimates(stored)
            return self.likelihood.predictors(stored.positions, items), items
        return at_means(self.likelihood, *self.draws(stored))

    def zones(self, stored: Stored) -> Floats | None:
        if not self.middle:
            return None
        from nonsep.likelihoods.ordered import zones

        items = self.estimates(stored) if stored.draws is None else self.draws(stored)[1]
        return zones(items[..., -1].reshape(-1, stored.votes.shape[1]).mean(axis=0, dtype=float))

    def log_probabilities(self, stored: Stored) -> NDArray[Any]:
        if stored.draws is None:
            point = stored.positions, self.estimates(stored)
            return point_log_probabilities(self.likelihood, stored.votes, *point)
        return self.likelihood.outcome_logs(stored.votes, *self._at_means(stored))

    def statistics(self, stored: Stored, axis: int) -> FitStatistics:
        if not self.middle:
            return super().statistics(stored, axis)
        return statistics_at(self.likelihood, stored.votes, self._at_means(stored), axis)

    def method(self, options: Options, sessions: int) -> list[str]:
        predictors = ["the poles", *options.covariates]
        predictors += ["each member's residual in the session before"] * (
            options.chain and self.inherits and sessions > 1
        )
        return [
            "In Binding and Stoetzer's model, a member at θ votes yea with probability "
            "Φ(β′Aθ + α). The diagonal of A holds the dimensions' saliences, and the rest their "
            "non-separability, which the separable model fixes at 0. Each draw is restated so that "
            "ideal points have mean 0 and standard deviation 1 on each dimension.",
            f"Ideal points have normal priors, centred by {' and by '.join(predictors)}."
            if self.inherits
            else f"A career starts from a normal prior, centred by {' and by '.join(predictors)}.",
            *[_ORDERED] * (options.abstentions == "middle"),
            *[_ABSENCES] * (options.absences == "informative"),
            "These are point estimates, at a joint mode. That misleads about A, which is left out."
            if options.engine == "map"
            else f"Four chains of the {options.engine} engine were run with seed {options.seed}. A "
            "fit has converged when bulk and tail effective sample sizes reach 400, and R-hat is "
            "at most 1.01 for A and the coefficients and 1.05 for each ideal point.",
        ]


NONSEPARABLE = ItemResponse("nonseparable", "Non-separable", revision=2)
SEPARABLE = ItemResponse("separable", "Separable", revision=2, separable=True)
