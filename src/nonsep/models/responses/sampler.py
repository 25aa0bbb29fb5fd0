"""The native sampler, with its items laid out for `Responses` and its draws turned back."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri

from nonsep.arrays import Flags, Floats, Integers
from nonsep.data.ballots import MIDDLE
from nonsep.inference.mode import Mode
from nonsep.inference.sampler.chain import Chain
from nonsep.inference.sampler.engine import NativeSampler
from nonsep.inference.sampler.state import Target, target_of
from nonsep.inference.sampler.warmup import warm_up
from nonsep.inference.specification import Draws, Specification
from nonsep.likelihoods.ordered import Ordered
from nonsep.models.responses.columns import Responses
from nonsep.models.responses.parameters import HABIT_SPREAD, HABITS, MEAN, SCALE, SPREAD, as_columns
from nonsep.numerics.lanes import pad, padded_zeros

_FIRST_SPREAD, _FIRST_SCALE = 0.3, 0.1


def _start(target: Target, spec: Specification, mode: Mode, rng: np.random.Generator) -> Chain:
    own = target.likelihood._replace(own=target.likelihood.own.copy())
    return warm_up(target._replace(likelihood=own), spec, mode, rng)


class ResponseSampler(NativeSampler):
    _cost = 2

    @cached_property
    def _absent(self) -> Flags:
        """Which columns are of absences."""
        parts = 1 + self.spec.absences
        return (
            np.concatenate([np.arange(parts).repeat(v.shape[1] // parts) for v in self.slices]) > 0
        )

    @cached_property
    def _source(self) -> Integers:
        """Each column's item, numbered as they first appear."""
        labels = -1 - np.arange(len(self._absent))
        if self.spec.series is not None:
            labels[~self._absent] = self.spec.series
        _, first, which = np.unique(labels, return_index=True, return_inverse=True)
        return np.asarray(first.argsort().argsort()[which])

    def _blank_likelihood(self) -> Responses:
        return Responses(self._source, self._source, False, 0, np.empty(0), np.empty(0))

    def starter(self, mode: Mode) -> Callable[[np.random.Generator], Chain]:
        spec, absent, source = self.spec, self._absent, self._source
        absences = [np.hsplit(votes, 2)[1] for votes in self.slices if spec.absences]
        seats = np.concatenate([np.empty(0), *((each > 0).sum(axis=1) for each in absences)])
        seats = (
            np.bincount(spec.link.owners, seats.astype(float)) if spec.link and absences else seats
        )
        columns = np.zeros((spec.dims + 2, len(source)))
        columns[: len(mode.items), ~absent] = mode.items
        own = np.append(np.full(HABITS, _FIRST_SPREAD), np.zeros(len(seats)))
        own[SCALE] = _FIRST_SCALE
        if absences:
            shares = [((each > 0).sum(0) + 0.5) / ((each != 0).sum(0) + 1) for each in absences]
            columns[-1, absent] = ndtri(np.concatenate(shares))
        for kind in range(1 + spec.absences):
            further = columns[-1, absent == kind]
            own[MEAN + kind], own[SPREAD + kind] = further.mean(), max(further.std(), _FIRST_SPREAD)
            columns[-1, absent == kind] = (further - own[MEAN + kind]) / own[SPREAD + kind]

        first = np.unique(source, return_index=True)[1]
        if spec.link:
            ends = np.cumsum([votes.shape[1] for votes in self.slices])[:-1]
            spec = replace(spec, link=spec.link.sharing(np.split(source, ends)))
        abstentions = sum(int((votes == MIDDLE).sum()) for votes in self.slices)
        middle, kinds = isinstance(spec.likelihood, Ordered), absent[first].astype(int)
        responses = Responses(source, kinds, middle, abstentions, seats.astype(float), own)
        target = target_of(self.slices, spec)._replace(likelihood=responses)
        return partial(_start, target, spec, replace(mode, items=columns[:, first]))

    def _columns(self, own: Floats, items: Floats) -> Floats:
        responses = self.chains[0].target.likelihood._replace(own=np.ascontiguousarray(own))
        blank = padded_zeros(self.spec.dims, len(responses.absences), np.float32)
        return np.asarray(as_columns(responses, blank, pad(items.T))[1].T[: len(self._source)])

    def extend(self, draws: int, every: int) -> Draws:
        self._recent = drawn = super().extend(draws, every)
        own, absent, dims = np.asarray(drawn.own), self._absent, self.spec.dims
        pairs = zip(own, drawn.items, strict=True)
        columns = np.array([list(map(self._columns, *pair, strict=True)) for pair in pairs])
        predictors = columns[..., [*range(dims), -2]]
        drawn = replace(drawn, items=predictors[:, :, ~absent], own=None)
        if isinstance(self.spec.likelihood, Ordered):
            drawn = replace(drawn, widths=columns[..., -1:][:, :, ~absent])
        if not self.spec.absences:
            return drawn
        habits = own[..., HABITS:, None] * own[..., HABIT_SPREAD, None, None]
        return replace(
            drawn,
            absence=predictors[:, :, absent],
            habits=habits.astype(np.float32),
            absence_scale=own[..., SCALE, None, None],
        )

    def retune(self, draws: Draws) -> int | None:
        return super().retune(self._recent)
