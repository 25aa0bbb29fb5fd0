"""Labelling the sessions of a panel, and giving their members ids that hold across it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from nonsep.data.chambers import as_presidents, side_by_side
from nonsep.data.sessions import Label, Session
from nonsep.errors import NonsepError
from nonsep.messages import log, some
from nonsep.readers.details import WHOLE
from nonsep.readers.identity import name_words
from nonsep.readers.part import folded
from nonsep.readers.table import distinct
from nonsep.readers.words import fold


@dataclass(frozen=True, eq=False)
class Unlinked:
    """A session whose label and ids are still text, and `build`, which takes them when settled."""

    label: Label
    members: pl.DataFrame
    build: Callable[..., Session]
    chamber: str | None


def default_labels(stems: Sequence[str | None]) -> list[str]:
    """A label for each source: if there is one, the number that tells the files' names apart."""
    positions = [str(n) for n in range(1, len(stems) + 1)]
    numbers = [[str(int(n)) for n in re.findall(r"[0-9]+", stem or "")] for stem in stems]
    if len({len(each) for each in numbers}) == 1:
        places = list(zip(*numbers, strict=True))
        telling = [place for place in places if len(stems) == 1 or len(set(place)) > 1]
        if len(telling) == 1 and len(set(telling[0])) == len(stems):
            return list(telling[0])
    if len(stems) == 1:
        return positions
    return distinct(stem or position for stem, position in zip(stems, positions, strict=True))


def link(sessions: Sequence[Unlinked], *, check_ids: bool) -> tuple[Session, ...]:
    """The sessions in order.

    Args:
        check_ids: Whether to refuse ids that turn out to count each file's rows or seats.
    """
    keys = [fold(str(session.label)) for session in sessions]
    chambers = [session.chamber for session in sessions]
    several = len(set(chambers)) > 1 and None not in chambers
    places = list(zip(keys, chambers if several else keys, strict=True))
    if twice := [place[0] for place in places if places.count(place) > 1]:
        raise NonsepError(
            f"Session {some(twice)} is in more than one source. Give each session once, or if they "
            "are different chambers', name those in a column headed chamber."
        )
    if all(re.fullmatch(r"[0-9]{1,15}", key) for key in keys):
        numbered = [replace(each, label=int(key)) for each, key in zip(sessions, keys, strict=True)]
        sessions = sorted(numbered, key=lambda session: int(session.label))
    if len(set(keys)) > 1:
        log.info("The sessions are, in order, %s.", some((each.label for each in sessions), 30))

    ids = folded(pl.concat(session.members["member_id"] for session in sessions))
    anonymous = all(session.members["member_id"].is_null().all() for session in sessions)
    whole = ids.str.contains(WHOLE).all() and (anonymous or not ids.has_nulls())
    digits = max(map(len, ids.drop_nulls()), default=1) if whole else None
    spellings: dict[str, str] = {}
    linked = [_with_ids(session, digits, spellings, several) for session in sessions]
    for n, later in enumerate(linked):
        own = [each for each in linked[:n] if not several or each.chamber == later.chamber]
        others = {each.chamber: each for each in linked[:n] if each not in own}
        for earlier in others.values() if check_ids and whole else ():
            _check_ids(_in_both(earlier, later), earlier, f"the {later.chamber}")
        if not own:
            continue
        both = _in_both(earlier := own[-1], later)
        if both.is_empty():
            note = (
                f"Sessions {earlier.label} and {later.label} have no member in common, so nothing "
                "links them. If they should, give --id a column that both have."
            )
            log.warning("%s", note)
            linked[n] = replace(later, notes=(*later.notes, note))
        elif check_ids and whole:
            _check_ids(both, earlier, later.label)
    return side_by_side(linked) if several else tuple(linked)


def _in_both(earlier: Session, later: Session) -> pl.DataFrame:
    return earlier.members.join(later.members.select("person_id", "name"), on="person_id")


def _with_ids(
    session: Unlinked, digits: int | None, spellings: dict[str, str], several: bool
) -> Session:
    """Make each `member_id` unique. They are numbers of up to `digits` digits, or else text."""
    members = session.members
    ids: list[Label] = []
    people = []
    spells: dict[str, int] = {}
    for row, (given, person) in enumerate(members.select("member_id", "person_id").rows(), 1):
        if given is None:
            ids.append(row if digits else f"row {row}")
        else:
            spell = spells[fold(given)] = spells.get(fold(given), -1) + 1
            if digits:
                ids.append(int(fold(given)) + spell * 10**digits)
            else:
                ids.append(f"{given} ({spell + 1})" if spell else given)
        if person is None:
            # The label keeps a row from being taken for the same row of another session.
            people.append(f"{f'{session.chamber} ' * several}{session.label}, row {row}")
        else:
            key = fold(person)
            people.append(spellings.setdefault(key, key if key.isdecimal() else person))
    unique = pl.Series(ids) if digits else pl.Series(distinct(map(str, ids)))
    numbered = pl.format("Member {}", pl.int_range(1, pl.len() + 1))
    members = members.with_columns(
        member_id=unique, person_id=pl.Series(people), name=pl.col("name").fill_null(numbered)
    )
    return session.build(session.label, members=as_presidents(members))


def _check_ids(both: pl.DataFrame, earlier: Session, later: Label) -> None:
    renamed = folded(both["name"]) != folded(both["name_right"])
    if not earlier.members["member_id"].diff().drop_nulls().eq(1).all():
        # Ids that do not run in order are trusted unless the names have nothing in common.
        first, second = name_words(both["name"]), name_words(both["name_right"])
        named = (first.list.len() > 0) & (second.list.len() > 0)
        renamed &= named & (first.list.set_intersection(second).list.len() == 0)
    if 4 * renamed.sum() > both.height:
        row = both.filter(renamed).row(0, named=True)
        raise NonsepError(
            f"The ids seem to count rows or seats: {row['member_id']} is {row['name']} in session "
            f"{earlier.label}, and {row['name_right']} in {later}. Give --id the column that "
            "stays with a person."
        )
