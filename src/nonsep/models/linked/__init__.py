"""The item-response models that fit all sessions and chambers at once, on one scale."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from nonsep.arrays import Integers
from nonsep.data.careers import require_links
from nonsep.data.chambers import chambers_apart
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.inference.quantities import by_dimension
from nonsep.inference.specification import Priors, Specification
from nonsep.messages import log
from nonsep.models.interface import Fit, Options, Prepared, Task, Tell, series_labels
from nonsep.models.item_response import ItemResponse, lack_of_poles

if TYPE_CHECKING:
    from nonsep.inference.sampler.link import Link
    from nonsep.inference.sampling import Parallel, Sampled
    from nonsep.models.linked.seating import Seating

_CHAMBERS = (
    "With several chambers, each has these priors in a frame of its own, and the map between the "
    "frames has a vague prior. So only the bridges say how the chambers lie: the people who voted "
    "in both, and any roll calls that are marked as the same."
)


@dataclass(frozen=True)
class Linked(ItemResponse):
    """It is separable unless all dimensions have poles.

    All sessions share one A, which holds the scale. With an A of its own, a session could shrink
    its positions and raise its saliences, and a link would reward it for that.
    """

    joint: bool = True
    inherits: bool = False
    bridges: bool = True
    engines: tuple[str, ...] = ("native",)
    options: tuple[str, ...] = ("abstentions", "absences")

    @abstractmethod
    def link(self, seating: Seating, options: Options, priors: Priors) -> Link: ...

    def series(self, seating: Seating) -> Integers | None:
        """A number for each column of the slices, if some are repeats."""
        labels = pl.concat(map(series_labels, seating.sessions))
        if labels.drop_nulls().is_unique().all():
            return None
        apart = len(labels) + 1 + np.arange(len(labels))
        numbers = np.where(labels.is_null(), apart, labels.rank("dense").fill_null(0)).astype(int)
        return np.asarray(numbers[np.concatenate(seating.items).argsort()])

    def specification(self, task: Task) -> Specification:
        spec, seating = super().specification(task), self.seating(task)
        link = self.link(seating, task.options, spec.priors)
        reported = np.concatenate(seating.by_member(link.owners))
        rows = np.resize(np.unique(reported, return_index=True)[1], len(link.careers))
        design, series = spec.design[:, :, rows], self.series(seating)
        return replace(spec, design=design, link=link, series=series, reported=reported)

    def check(self, sessions: Sequence[Prepared], options: Options, unit: str) -> None:
        chambers: dict[str | None, list[Session]] = {}
        for part in (part for each in sessions for part in chambers_apart(each.session)):
            chambers.setdefault(part.chamber, []).append(part)
        for own in (own for own in chambers.values() if len(own) > 1):
            require_links(own, self.name, unit, options.dims)
        self._check_responses(sessions, options)
        if len(chambers) > 1:
            from nonsep.models.linked.bridges import require_bridges

            if options.absences != "missing" or not self.bridges:
                what = "--absences" if self.bridges else f"The {self.name} model"
                raise NonsepError(f"{what} takes one chamber at a time.")
            task = Task(tuple(sessions), options, 0)
            require_bridges(self.seating(task), self.specification(task))
        if lack_of_poles(sessions, unit):
            log.warning(
                "The %s model is separable here, since a dimension has no poles.", self.name
            )

    def identity(self, sessions: Sequence[Session], options: Options) -> list[object]:
        repeats = [each.to_list() for each in map(series_labels, sessions) if each.count()]
        return [*super().identity(sessions, options), *repeats]

    def completed(
        self, task: Task, sampled: Sampled, fits: list[Fit], parallel: Parallel, tell: Tell
    ) -> list[Fit]:
        from nonsep.models.linked.bridges import bridges, chamber_table

        if len((seating := self.seating(task)).chambers) == 1:
            return fits
        assert sampled.specification.link is not None
        positions = seating.by_member(sampled.specification.link.owners)
        gaps = chamber_table(seating, sampled.oriented.restated.positions(), positions)
        found = bridges(seating)
        return [
            replace(fit, tables={"chambers": gaps, "bridges": found.filter(t=t).drop("t")})
            for t, fit in enumerate(fits)
        ]


@dataclass(frozen=True)
class Constant(Linked):
    def link(self, seating: Seating, options: Options, priors: Priors) -> Link:
        from nonsep.inference.linking import constant

        return constant(seating.slices, priors)

    def method(self, options: Options, sessions: int) -> list[str]:
        return [
            *super().method(options, sessions),
            "In the constant model, each career has one position in all sessions and chambers, and "
            "all sessions are standardised together.",
            _CHAMBERS,
        ]


@dataclass(frozen=True)
class Dynamic(Linked):
    def link(self, seating: Seating, options: Options, priors: Priors) -> Link:
        from nonsep.inference.linking import random_walk

        return random_walk(seating.slices, priors, options.omega)

    def check(self, sessions: Sequence[Prepared], options: Options, unit: str) -> None:
        if len(sessions) == 1:
            require_links([sessions[0].session], self.name, unit, options.dims)
        super().check(sessions, options, unit)

    def completed(
        self, task: Task, sampled: Sampled, fits: list[Fit], parallel: Parallel, tell: Tell
    ) -> list[Fit]:
        from nonsep.models.posterior import summarised

        omega = sampled.oriented.restated.omega()[:, :, 0]
        steps = summarised(by_dimension("omega", omega, task.options.dims, signed=False))
        fits = [replace(fit, weights=[*fit.weights, *steps]) for fit in fits]
        return super().completed(task, sampled, fits, parallel, tell)

    def method(self, options: Options, sessions: int) -> list[str]:
        fixed = f" with ω fixed at {options.omega}" if options.omega else ""
        return [
            *super().method(options, sessions),
            f"In the dynamic model, positions follow a random walk{fixed}, and all sessions are "
            "standardised together. Roll calls that are marked as the same share their parameters.",
            _CHAMBERS,
        ]


CONSTANT = Constant("constant", "Constant", revision=1)
DYNAMIC = Dynamic(
    "dynamic",
    "Dynamic",
    revision=2,
    options=("omega", "abstentions", "absences"),
    credit="The dynamic model follows Martin and Quinn (2002).",
)
