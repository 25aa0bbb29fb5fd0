"""Gerrish and Blei's issue-adjusted model. On roll call j, member i stands at

    θ_i + Σ_k w_jk u_ik        u_ik ~ N(0, σ_k²)        σ_k ~ half-N(0, 0.5²)

where w_j is shared equally among the roll call's issues. To all that reads a fit, that is the usual
predictor in more dimensions: the offsets u follow θ, and their slopes w_jk b_j follow b_j.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arrays import Floats, Singles
from nonsep.data.issues import issues_of, shares_of
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.inference.quantities import Quantity
from nonsep.inference.specification import Priors
from nonsep.likelihoods.statistics import at_means, statistics_at
from nonsep.messages import listing, log, some
from nonsep.models.interface import Fit, Options, Prepared, Stored, Task, Tell, summary_table
from nonsep.models.linked import CONSTANT, Linked

if TYPE_CHECKING:
    from nonsep.inference.sampler.link import Link
    from nonsep.inference.sampling import Parallel, Sampled
    from nonsep.models.linked.seating import Seating

# An issue needs so many roll calls, and so do the others together.
_LEAST_ROLL_CALLS = 10
_MOST_ISSUES = 100


def _counts(sessions: Sequence[Session], columns: Sequence[str]) -> pl.DataFrame:
    """Each `issue` and its number of `roll_calls`, the most first."""
    coded = pl.concat(issues_of(each.roll_calls, columns) for each in sessions)
    counts = coded.group_by("key").agg(pl.col("issue").first(), roll_calls=pl.len().cast(pl.Int64))
    return counts.sort("roll_calls", "key", descending=[True, False]).drop("key")


def _fitted(sessions: Sequence[Session], columns: Sequence[str]) -> pl.DataFrame:
    total = sum(len(each.roll_calls) for each in sessions)
    enough = pl.col("roll_calls").is_between(_LEAST_ROLL_CALLS, total - _LEAST_ROLL_CALLS)
    return _counts(sessions, columns).filter(enough)


def _widened(
    theta: NDArray[Any], offsets: NDArray[Any], items: Singles, shares: Floats
) -> tuple[Singles, Singles]:
    """From (..., N, K, D) `offsets` and (J, K) `shares`."""
    dims, used = theta.shape[-1], shares.any(axis=0)
    slopes = shares[:, used, None].astype(np.float32) * items[..., None, :dims]
    places = offsets[..., used, :].reshape(*theta.shape[:-1], -1)
    parts = items[..., :dims], slopes.reshape(*items.shape[:-1], -1), items[..., dims:]
    return np.concatenate([theta, places], axis=-1, dtype=np.float32), np.concatenate(parts, -1)


@dataclass(frozen=True)
class Issues(Linked):
    """`columns` are those of the roll calls that hold their issues."""

    columns: tuple[str, ...] = ()

    def under(self, options: Options) -> Issues:
        return replace(super().under(options), columns=options.issue)

    def seating(self, task: Task) -> Seating:
        """A slice for each session and each set of issues."""
        whole, blocks = super().seating(task), []
        issues = _fitted(whole.sessions, task.options.issue)["issue"].to_list()
        for block in whole.blocks:
            shares = shares_of(whole.sessions[block.t].roll_calls, task.options.issue, issues)
            sets, which = np.unique(shares[block.columns], axis=0, return_inverse=True)
            blocks += [
                replace(block, columns=block.columns[which == n], issues=(*np.flatnonzero(own),))
                for n, own in enumerate(sets)
            ]
        return replace(whole, blocks=sorted(blocks, key=lambda block: block.issues))

    def link(self, seating: Seating, options: Options, priors: Priors) -> Link:
        from nonsep.inference.linking import by_issue

        return by_issue(seating.slices, priors, len(_fitted(seating.sessions, options.issue)))

    def series(self, seating: Seating) -> None:
        """Repeated roll calls may have different issues, and so are not tied."""

    def check(self, sessions: Sequence[Prepared], options: Options, unit: str) -> None:
        held = [each.session for each in sessions]
        if not options.issue:
            raise NonsepError(
                f"The {self.name} model needs --issue, with a column of the roll calls. They have "
                f"{listing(held[0].roll_calls.columns)}. --roll-calls FILE adds your own."
            )
        counts, fitted = _counts(held, options.issue), _fitted(held, options.issue)
        if not 0 < len(fitted) <= _MOST_ISSUES:
            total, column = sum(len(each.roll_calls) for each in held), some(options.issue)
            found = some((f"{issue} ({count:,})" for issue, count in counts.rows()), 4) or "none"
            raise NonsepError(
                f"Too {'many issues' if len(fitted) else 'few roll calls'} are coded in {column}. "
                f"Of the {total:,} roll calls that pass screening, its issues have: {found}. The "
                f"model needs 1 to {_MOST_ISSUES} issues, each with {_LEAST_ROLL_CALLS} roll calls "
                "and as many outside it. Add sessions, or give another --issue."
            )
        if len(rare := counts.join(fitted, "issue", "anti")["issue"]):
            log.info("These issues have too few roll calls, or all, for an offset: %s.", some(rare))
        super().check(sessions, options, unit)

    def identity(self, sessions: Sequence[Session], options: Options) -> list[object]:
        coded = [issues_of(each.roll_calls, options.issue).rows() for each in sessions]
        return [*super().identity(sessions, options), coded]

    def completed(
        self, task: Task, sampled: Sampled, fits: list[Fit], parallel: Parallel, tell: Tell
    ) -> list[Fit]:
        """The gain is in PSIS-LOO, over the same model without offsets."""
        from nonsep.inference.leaving_out import leave_out
        from nonsep.models.posterior import parts_of, sample_task
        from nonsep.numerics.diagnostics import normal_summary, summarise

        plain = CONSTANT.under(task.options)
        baseline = sample_task(plain, task, parallel, lambda news: tell(f"without issues, {news}"))
        sessions, dims = [each.session for each in task.sessions], task.options.dims
        issues, whole, stored = (
            _fitted(sessions, self.columns),
            sampled.oriented.restated,
            sampled.stored,
        )
        names, each_dim = issues["issue"].to_list(), pl.DataFrame({"dim": range(1, dims + 1)})
        spreads = summary_table(summarise(whole.omega()), issues, each_dim)
        layers = stored.positions().reshape(*stored.centre.shape[:2], len(names) + 1, -1, dims)
        done, gain, variance, lacks = [], 0.0, 0.0, baseline.verdict.problems
        for fit, session, (rows, columns), simple in zip(
            fits,
            sessions,
            parts_of(self, task, sampled.specification),
            parts_of(plain, task, baseline.specification),
            strict=True,
        ):
            theta, *placed = np.moveaxis(layers[:, :, :, rows].astype(np.float32), 2, 0)
            offsets = np.stack(placed, axis=3) - theta[:, :, :, None]
            own, without = stored.within(rows, columns), baseline.stored.draws.within(*simple)
            shares = shares_of(session.roll_calls, self.columns, names)
            drawn = _widened(theta, offsets, own.all_items(), shares)
            both = {
                self.name: (self.likelihood, *drawn),
                plain.name: (self.likelihood, without.positions, without.all_items),
            }
            row = leave_out(session.outcomes, both, plain.name, parallel)[self.name]
            gain, variance = gain + row["difference"], variance + row["difference_se"] ** 2
            members = session.members.select("member_id", "name", "party")
            table = summary_table(summarise(offsets), members, issues.select("issue"), each_dim)
            axes = "chain", "draw", "member", "issue", "offset_dim"
            done.append(
                replace(
                    fit,
                    statistics=statistics_at(
                        self.likelihood, session.outcomes, at_means(self.likelihood, *drawn)
                    ),
                    problems=[*fit.problems, *(f"without issues, {each}" for each in lacks)],
                    draws={
                        **fit.draws,
                        "posterior": {**fit.draws["posterior"], "offset": (axes, offsets)},
                    },
                    axes={**fit.axes, "issue": names},
                    tables={"issue_spreads": spreads, "issue_offsets": table},
                )
            )
        held_out = Quantity("held_out_gain", (), normal_summary(gain, math.sqrt(variance)))
        return [replace(fit, weights=[*fit.weights, held_out]) for fit in done]

    def draws(self, stored: Stored) -> tuple[Singles, Singles]:
        theta, items = super().draws(stored)
        assert stored.draws is not None
        offsets, names = stored.draws("offset", "issue")
        shares = shares_of(stored.session.roll_calls, self.columns, [n.decode() for n in names])
        return _widened(theta, offsets, items, shares)

    def cutting_planes(self, stored: Stored) -> Floats:
        """For members at their usual positions."""
        return CONSTANT.cutting_planes(stored)

    def adjusted_predictors(self, stored: Stored) -> NDArray[Any]:
        return self.likelihood.mean_predictors(*self.draws(stored))

    def method(self, options: Options, sessions: int) -> list[str]:
        return [
            *super().method(options, sessions),
            "In the issue-adjusted model, each career has one position, and an offset from it on "
            f"each issue in {some(options.issue)}. A roll call with several issues takes their "
            "mean offset. An issue's offsets are normal, with a spread that is half-N(0, 0.5²). "
            "The held-out gain is in PSIS-LOO, over the same model without offsets.",
        ]


ISSUES = Issues(
    "issues",
    "Issue-adjusted",
    revision=1,
    bridges=False,
    options=("issue", "abstentions"),
    credit="The issue-adjusted model follows Gerrish and Blei (2012), arXiv 1209.6004.",
    usual_dims=1,
)
