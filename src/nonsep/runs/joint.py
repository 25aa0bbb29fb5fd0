"""Following members through several sessions, for the models that fit them all at once."""

from collections.abc import Sequence

import numpy as np

from nonsep.errors import NonsepError
from nonsep.messages import listing
from nonsep.model.careers import Careers
from nonsep.model.compiled import Flags
from nonsep.runs.preparation import Prepared


def careers_of(sessions: Sequence[Prepared]) -> Careers:
    """A career is one person's seats in one party. A blank party is no change of party."""
    rosters = [each.session.members.select("person_id", "party").rows() for each in sessions]
    parties = {person: party for roster in rosters[::-1] for person, party in roster if party}
    numbers: dict[tuple[object, ...], int] = {}
    owners = []
    for roster in rosters:
        seen: dict[tuple[object, ...], int] = {}
        for person, party in roster:
            parties[person] = party or parties.get(person)
            # A second seat in one session cannot belong to the same career.
            seen[person, parties[person]] = spell = seen.get((person, parties[person]), 0) + 1
            owners.append(numbers.setdefault((person, parties[person], spell), len(numbers)))
    return Careers(tuple(each.session.votes for each in sessions), np.array(owners))


def _linked(sitting: Flags, first: int, least: int) -> Flags:
    """The sessions that can be joined to the `first`, each by `least` careers."""
    linked = np.arange(len(sitting)) == first
    while True:
        wider = linked | ((sitting & sitting[linked].any(axis=0)).sum(axis=1) >= least)
        if wider.sum() == linked.sum():
            return np.asarray(linked)
        linked = wider


def require_links(sessions: Sequence[Prepared], model: str, unit: str) -> None:
    """Refuse sessions that too few members tie into one space.

    DW-NOMINATE has no priors to help, so it needs enough to fix a shift, a turn and a stretch.
    """
    if len(sessions) == 1:
        raise NonsepError(f"{model} follows members through several sessions, and there is one.")
    careers = careers_of(sessions)
    sitting = np.zeros((len(sessions), len(careers.lengths)), bool)
    for row, seats in zip(sitting, careers.seats, strict=True):
        row[careers.owners[seats]] = True
    least = sessions[0].sides.shape[1] + 1 if model == "dwnominate" else 1
    linked = max((_linked(sitting, t, least) for t in range(len(sitting))), key=np.count_nonzero)
    if not linked.all():
        labels = np.array([each.session.label for each in sessions])
        shared = (sitting[linked].any(axis=0) & sitting[~linked].any(axis=0)).sum()
        how_many = f"too few members ({shared})" if shared else "no member"
        raise NonsepError(
            f"{unit} {listing(labels[~linked])} and {unit} {listing(labels[linked])} share "
            f"{how_many} in the same party, so {model} cannot put them on one scale. Fit them "
            "apart, or add the sessions between."
        )
