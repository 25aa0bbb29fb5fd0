"""What each model needs of the sessions and the settings. All is checked before any is fitted."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nonsep.arguments import Names, choose
from nonsep.data.screening import blocs
from nonsep.data.sessions import Panel
from nonsep.errors import NonsepError
from nonsep.messages import listing, log
from nonsep.models import BASELINE, DEFAULTS, REGISTRY, TOGETHER, find
from nonsep.models.interface import Prepared
from nonsep.models.item_response import lack_of_poles
from nonsep.runs.settings import Settings

# Of the variance of a dimension's poles, the share that the others' must leave unexplained.
_LEAST_DISTINCT = 0.1


def default_models(prepared: Sequence[Prepared], unit: str) -> tuple[str, ...]:
    """Both defaults where they differ and the poles allow it, and otherwise the baseline."""
    if lack := lack_of_poles(prepared, unit):
        log.warning("Only %s is fitted. %s", find(BASELINE).in_a_sentence, lack)
    return (BASELINE,) if lack or prepared[0].sides.shape[1] == 1 else DEFAULTS


def asked_for(panel: Panel, models: Names | None) -> Names | None:
    """The `models` that were named, or else the one that such votes call for, if any."""
    return models or (TOGETHER if panel.small and len(panel) > 1 else None)


def implied(panel: Panel, models: Names | None) -> dict[str, Any]:
    """The defaults that follow from these votes and models, in place of the usual ones."""
    chosen = [
        find(name) for name in choose("model", asked_for(panel, models) or DEFAULTS, REGISTRY)
    ]
    dims = {model.dims or model.usual_dims for model in chosen}
    middle = all(each.middle for each in panel) and all("abstentions" in m.options for m in chosen)
    return {
        "dims": dims.pop() if len(dims) == 1 else None,
        "abstentions": "middle" if middle else None,
        "min_votes": 1 if panel.small and all(model.joint for model in chosen) else None,
    }


def _unused(models: Sequence[str], settings: Settings) -> list[str]:
    """The options that are set, though only other models read them."""
    particular = {option for name in REGISTRY for option in find(name).options}
    particular -= {option for name in models for option in find(name).options}
    return sorted(name for name in particular if getattr(settings, name) != getattr(Settings, name))


def settings_for(model: str, settings: Settings) -> Settings:
    """With the defaults in place of those that `model` does not use."""
    return replace(
        settings, **{name: getattr(Settings, name) for name in _unused([model], settings)}
    )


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
    solid = {each: found for each in prepared if (found := blocs(each.session.outcomes, dims + 1))}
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
    chosen = [find(name) for name in models]
    for chambers in (each.session.chambers for each in prepared):
        if chambers and not all(model.bridges for model in chosen):
            able = " or ".join(f"--model {name}" for name in REGISTRY if find(name).bridges)
            flags = " or ".join(f"--chamber {shlex.quote(name.lower())}" for name in chambers)
            raise NonsepError(
                f"These are the votes of several chambers. To put them on one scale, give {able}. "
                f"Otherwise fit one at a time, which for a file is {flags}."
            )
    if not all(model.axes for model in chosen) and (fault := indistinct_poles(prepared, unit)):
        raise NonsepError(fault)
    _require_dissent(prepared, all(model.joint for model in chosen), unit)
    for model in chosen:
        if model.engines and settings.engine not in model.engines:
            raise NonsepError(
                f"The {model.name} model has only the {' or '.join(model.engines)} engine. "
                "Leave out --engine."
            )
        for option in ("abstentions", "absences"):
            if option in _unused([model.name], settings):
                raise NonsepError(
                    f"The {model.name} model knows only yeas and nays. Leave out --{option}, or "
                    "fit that model into a folder of its own."
                )
        if model.dims not in (None, settings.dims):
            raise NonsepError(
                f"The {model.name} model has {model.dims} dimension, and this run has "
                f"{settings.dims}. Fit it alone with --dims {model.dims}, or all these models so."
            )
    for option in _unused(models, settings):
        users = " or ".join(name for name in REGISTRY if option in find(name).options)
        raise NonsepError(f"--{option} is for --model {users}. Leave it out.")
    for model in chosen:
        model.check(prepared, settings, unit)
