"""Following members through several sessions, for the models that fit them all at once."""

from collections.abc import Sequence

import numpy as np

from nonsep.errors import NonsepError
from nonsep.model.careers import Careers
from nonsep.model.poles import listing
from nonsep.runs.preparation import Prepared, reached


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


def require_links(sessions: Sequence[Prepared], model: str, unit: str) -> None:
    """Refuse sessions that no members tie into one space."""
    if len(sessions) == 1:
        raise NonsepError(f"{model} follows members through several sessions, and there is one.")
    careers = careers_of(sessions)
    sitting = np.zeros((len(sessions), len(careers.lengths)), np.int8)
    for row, seats in zip(sitting, careers.seats, strict=True):
        row[careers.owners[seats]] = 1
    if not (linked := reached(sitting)).all():
        labels = np.array([each.session.label for each in sessions])
        raise NonsepError(
            f"{unit} {listing(labels[~linked])} and {unit} {listing(labels[linked])} share no "
            f"member in the same party, so {model} cannot put them on one scale. Fit them apart."
        )
