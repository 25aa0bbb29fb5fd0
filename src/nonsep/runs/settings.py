"""The choices that a fit's results depend on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from numbers import Real
from types import NoneType
from typing import Any, Self

import numpy as np

from nonsep.arguments import as_texts, choose, whole_number
from nonsep.data.careers import SESSIONS_FOR_TREND
from nonsep.data.poles import describe, parse_pole
from nonsep.data.screening import MIN_VOTES, MINORITY
from nonsep.data.selection import Condition, iso_date
from nonsep.data.sessions import Pole
from nonsep.errors import NonsepError
from nonsep.inference.specification import Priors
from nonsep.models.interface import Options

CHOICES = {
    "engine": ("native", "stan", "map"),
    "abstentions": ("missing", "middle"),
    "absences": ("missing", "informative"),
}
_KINDS: dict[str, tuple[type | tuple[type, ...], str]] = {
    "chain": (bool, "True or False"),
    "omega": ((Real, NoneType), "a number, such as 0.1"),
    "minority": (Real, "a share, such as 0.025"),
    "priors": ((Priors, Mapping), "a mapping, such as {'pole': 2.5}"),
}


@dataclass(frozen=True)
class Settings(Options):
    """What all the sessions of a run have in common. `nonsep.fit` describes the fields."""

    low: tuple[str, ...] = ()
    high: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    minority: float = MINORITY
    min_votes: int = MIN_VOTES

    @classmethod
    def of(cls, options: Mapping[str, Any], axes: Sequence[str] = ()) -> Self:
        """Check `options`, and spell each in the one way that is stored and compared.

        A legislature with only one of the named `axes` has one dimension by default.
        """
        defaults = asdict(cls(dims=1) if len(axes) == 1 else cls())
        given = defaults | {name: value for name, value in options.items() if value is not None}
        poles = {
            name: [parse_pole(text, side) for text in as_texts(given[name])]
            for name, side in (("low", -1), ("high", 1))
        }
        _refuse_repeats([*poles["low"], *poles["high"]])
        highest = max((pole.dim for side in poles.values() for pole in side), default=1)
        dims = max(highest, given["dims"]) if options.get("dims") is None else given["dims"]
        if whole_number("dims", dims, 1) < highest:
            raise NonsepError(f"A pole is on dimension {highest}, but dims is {dims}. Raise dims.")
        for name, (kind, example) in _KINDS.items():
            if not isinstance(given[name], kind):
                raise NonsepError(f"{name} must be {example}, not {given[name]!r}.")
        for name, choices in CHOICES.items():
            given[name], *others = choose(name, given[name], choices)
            if others:
                raise NonsepError(
                    f"A run has one {name} setting. Fit each into a folder of its own."
                )
        if (trend := whole_number("trend", given["trend"], 0)) >= len(SESSIONS_FOR_TREND):
            raise NonsepError(f"A trend's degree is 0, 1, 2 or 3, not {trend}.")
        if (omega := given["omega"]) is not None and not 0 < omega < np.inf:
            raise NonsepError(f"omega must be above 0, not {omega}.")
        priors = given["priors"]
        return cls(
            **{name: given[name] for name in CHOICES},
            dims=int(dims),
            chain=given["chain"],
            seed=whole_number("seed", given["seed"], 0),
            low=tuple(sorted(map(describe, poles["low"]))),
            high=tuple(sorted(map(describe, poles["high"]))),
            covariates=tuple(dict.fromkeys(as_texts(given["covariates"]))),
            issue=tuple(dict.fromkeys(as_texts(given["issue"]))),
            where=tuple(sorted({str(Condition.parse(text)) for text in as_texts(given["where"])})),
            since=iso_date("since", given["since"]),
            until=iso_date("until", given["until"]),
            minority=float(given["minority"]),
            min_votes=whole_number("min_votes", given["min_votes"], 0),
            priors=priors if isinstance(priors, Priors) else Priors.of(priors),
            omega=omega and float(omega),
            trend=trend,
            bootstrap=whole_number("bootstrap", given["bootstrap"], 2 if given["bootstrap"] else 0),
        )

    @property
    def own_poles(self) -> tuple[Pole, ...]:
        """The poles that the user gave."""
        low = (parse_pole(text, -1) for text in self.low)
        return (*low, *(parse_pole(text, 1) for text in self.high))

    def poles(self, defaults: Iterable[Pole]) -> tuple[Pole, ...]:
        """The user's poles, and the `defaults` on the other dimensions."""
        own = self.own_poles
        taken = {pole.dim for pole in own}
        return (*own, *(p for p in defaults if p.dim not in taken and p.dim <= self.dims))

    def differences(self, other: Self) -> list[str]:
        """Such as "seed 1, not 2"."""
        pairs = ((f.name, getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return [f"{name} {own!r}, not {theirs!r}" for name, own, theirs in pairs if own != theirs]


def _refuse_repeats(poles: list[Pole]) -> None:
    names = [describe(pole).casefold() for pole in poles]
    for pole, name in zip(poles, names, strict=True):
        if names.count(name) > 1:
            raise NonsepError(
                f"The pole {describe(pole)} is given twice. Give each group once, low or high."
            )
