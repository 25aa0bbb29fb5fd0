"""What each model needs of the sessions and the settings. All is checked before any is fitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nonsep.data.screening import blocs
from nonsep.errors import NonsepError
from nonsep.messages import listing, log
from nonsep.model.careers import SESSIONS_FOR_TREND
from nonsep.runs.joint import careers_of, require_links
from nonsep.runs.preparation import Prepared
from nonsep.runs.settings import JOINT_MODELS, NOMINATE_MODELS, STATIC_MODELS, Settings

_MOST_NOMINATE_DIMS = 10
# Of the variance of a dimension's poles, the share that the others' must leave unexplained.
_LEAST_DISTINCT = 0.1
# Settings that only some models use.
_USERS = {
    "trend": ("dwnominate",),
    "bootstrap": NOMINATE_MODELS,
    "engine": STATIC_MODELS,
    "omega": ("dynamic",),
}


def default_models(prepared: Sequence[Prepared], unit: str) -> tuple[str, ...]:
    """Both models where they differ and the poles allow it, and otherwise the separable one."""
    if lack := lack_of_poles(prepared, unit):
        log.warning("Only the separable model is fitted. %s", lack)
    return ("separable",) if lack or prepared[0].sides.shape[1] == 1 else STATIC_MODELS


def lack_of_poles(prepared: Sequence[Prepared], unit: str) -> str | None:
    """Why the non-separable model cannot be fitted, if it cannot."""
    for each in prepared:
        bare = np.flatnonzero(np.ptp(each.sides, axis=0) == 0) + 1
        if len(bare) and each.sides.shape[1] > 1:
            return (
                f"The non-separable model needs poles on every dimension, and in {unit} "
                f"{each.session.label} none divide the members on dimension {listing(bare)}. Give "
                f"them as --low {bare[0]}:COLUMN=VALUE --high {bare[0]}:COLUMN=VALUE."
            )
    return None


def settings_for(model: str, settings: Settings) -> Settings:
    """With the defaults in place of those that `model` does not use."""
    unused = {name: getattr(Settings, name) for name, users in _USERS.items() if model not in users}
    return replace(settings, **unused)


def indistinct_poles(prepared: Sequence[Prepared], unit: str) -> str | None:
    """The fault, if a dimension's poles all but follow from those of the dimensions before it."""
    for each in prepared:
        sides = each.sides - each.sides.mean(axis=0)
        for d in np.flatnonzero(sides.any(axis=0)):
            slopes = np.linalg.lstsq(sides[:, :d], sides[:, d])[0]
            own = sides[:, d] - sides[:, :d] @ slopes
            if own @ own < _LEAST_DISTINCT * sides[:, d] @ sides[:, d]:
                alike = listing(np.flatnonzero(np.abs(slopes) > 0.1 * np.abs(slopes).max()) + 1)
                return (
                    f"In {unit} {each.session.label}, the poles of dimension {d + 1} divide the "
                    f"members almost as those of dimension {alike} do, so they cannot tell the "
                    f"dimensions apart. Give dimension {d + 1} poles that cut across those, or "
                    "fit fewer dimensions."
                )
    return None


def _require_dissent(prepared: Sequence[Prepared], jointly: bool, unit: str) -> None:
    """Refuse votes of so few solid blocs that any placing of them would fit as well as another."""
    dims = prepared[0].sides.shape[1]
    solid = {each: found for each in prepared if (found := blocs(each.session.votes, dims + 1))}
    if solid and (not jointly or len(solid) == len(prepared)):
        first, found = next(iter(solid.items()))
        names = first.session.members["name"]
        sizes = "; ".join(f"{len(rows)} vote with {names[rows[0]]}" for rows in found)
        count = {1: "one bloc", 2: "two blocs", 3: "three blocs"}.get(len(found))
        cure = f", or fit with --dims {len(found) - 2}" if len(found) > 2 else ""
        raise NonsepError(
            f"In {unit} {listing(each.session.label for each in solid)}, these votes show only "
            f"{count or f'{len(found)} blocs'} ({sizes}). Nobody ever votes against their bloc, "
            "so the votes say neither who stands where within one nor how far apart the blocs "
            f"are. Add roll calls on which a bloc divides{cure}."
        )


def require(
    prepared: Sequence[Prepared], models: Sequence[str], settings: Settings, unit: str
) -> None:
    if set(models) - set(NOMINATE_MODELS) and (fault := indistinct_poles(prepared, unit)):
        raise NonsepError(fault)
    _require_dissent(prepared, set(JOINT_MODELS).issuperset(models), unit)
    if "nonseparable" in models and (lack := lack_of_poles(prepared, unit)):
        raise NonsepError(lack)
    if "dynamic" in models and settings.engine != "native":
        raise NonsepError("The dynamic model has only the native engine. Leave out --engine.")
    for name, users in _USERS.items():
        if getattr(settings, name) != getattr(Settings, name) and set(users).isdisjoint(models):
            option = name.replace("_", "-")
            raise NonsepError(f"--{option} is for --model {' or '.join(users)}. Leave it out.")
    if settings.dims > _MOST_NOMINATE_DIMS and not set(NOMINATE_MODELS).isdisjoint(models):
        raise NonsepError(f"NOMINATE takes {_MOST_NOMINATE_DIMS} dimensions at most.")
    for model in JOINT_MODELS:
        if model in models:
            require_links(prepared, model, unit)
    needed = SESSIONS_FOR_TREND[settings.trend]
    if settings.trend and (longest := careers_of(prepared).lengths.max()) < needed:
        raise NonsepError(
            f"A trend of degree {settings.trend} needs a career of {needed} sessions, and the "
            f"longest here has {longest}. Lower --trend, or add sessions."
        )
