"""Which columns say who a member is."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.notes import Notes
from nonsep.readers.part import Part, blanked, folded

STANDARD = ("member_id", "person_id", "name", "party")


def name_column(columns: Iterable[str]) -> str | None:
    return words.first_of(words.NAME, columns)


def with_full_names(members: pl.DataFrame) -> pl.DataFrame:
    """Adds a `name` to a table that has first and last names only."""
    halves = [words.first_of(half, members.columns) for half in (words.FIRST_NAME, words.LAST_NAME)]
    if name_column(members.columns) or not all(halves):
        return members
    name = pl.concat_str(filter(None, halves), separator=" ", ignore_nulls=True)
    return members.with_columns(name=name.replace("", None))


def blank_ids(ids: pl.Series) -> pl.Series:
    """Like `blanked`, but among pairs of capitals NA is somebody's code, such as Namibia's."""
    return ids if ids.str.contains("^[A-Z]{2}$").all() else blanked(ids)


def id_column(
    members: pl.DataFrame, free: Sequence[str], given: str | None, notes: Notes
) -> str | None:
    """The column of ids, or else of names. Numbers with no such heading may only count rows."""
    if given is not None:
        if found := words.first_of([words.plain(given)], members.columns):
            return found
        raise notes.error(f"there is no {given!r} for --id. Choose from {some(members.columns)}.")
    free = [name for name in free if members[name].null_count() < members.height]
    if found := words.first_of(words.ID, free):
        return found
    free = [name for name in free if not _counts_rows(members[name])]
    return name_column(free) or _like_names(members, free)


def standardise(part: Part, notes: Notes) -> pl.DataFrame:
    """The members with the `STANDARD` columns first. Ids are null where the source gives none."""
    members = with_full_names(part.members)
    columns = [name for name in members.columns if members[name].null_count() < members.height]
    name = name_column(columns) or _like_names(members, columns) or part.id
    party = words.first_of(words.PARTY, columns)
    person = words.first_of(words.PERSON, columns)

    def column(heading: str | None) -> pl.Series:
        return members[heading] if heading else pl.Series([None] * members.height, dtype=pl.String)

    ids = blank_ids(column(part.id))
    standard = pl.DataFrame(
        {
            "member_id": ids,
            "person_id": blanked(column(person)).fill_null(ids),
            "name": blanked(column(name)).fill_null(ids),
            "party": blanked(column(party)),
        }
    )
    sources = dict(zip(STANDARD, (part.id, person, name, party), strict=True))
    roles = {"the id": part.id, "the person": person, "the name": name, "the party": party}
    details = [each for each in columns if each not in sources.values()]
    notes.tell(
        "; ".join(
            [f"{heading} is {role}" for role, heading in roles.items() if heading]
            + ([] if part.id else ["members have no ids, and are numbered by position"])
            + ([f"other member details are {some(details, 20)}"] if details else [])
        )
        + "."
    )
    for each in members:
        if (key := each.name.casefold()) not in STANDARD:
            standard = standard.with_columns(each)
        elif sources[key] != each.name and each.name in columns:
            standard = standard.with_columns(each.alias(f"{each.name}_in_file"))
    return standard


def _like_names(members: pl.DataFrame, columns: Iterable[str]) -> str | None:
    """The first column of words that differs for most members."""
    for name in columns:
        values = blanked(members[name]).drop_nulls()
        if (
            words.plain(name) not in {*words.PARTY, *words.DATE}
            and 2 * values.n_unique() > members.height
            and 2 * values.str.contains(r"\p{L}").sum() > len(values)
        ):
            return name
    return None


def _counts_rows(column: pl.Series) -> bool:
    """Whether these are the names that R, pandas or polars give to what has none."""
    found = [re.fullmatch(r"(?:v|x|column_|legislator )?(\d+)", t or "") for t in folded(column)]
    numbers = [int(match[1]) for match in found if match]
    return any(numbers == list(range(start, start + len(column))) for start in (0, 1))
