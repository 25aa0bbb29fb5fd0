"""Which columns say who a member is, and what it means if one is listed twice."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import Part, blank_ids, blanked, folded, keyed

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


def id_column(members: pl.DataFrame, free: Sequence[str]) -> str | None:
    """The column of ids, or else of names. Numbers with no such heading may only count rows."""
    free = [name for name in free if members[name].null_count() < members.height]
    for name in words.all_of(words.ID, free):
        if 2 * members[name].n_unique() >= members[name].count():
            return name
    free = [name for name in free if not counts_rows(members[name])]
    return name_column(free) or like_names(members, free)


def like_names(members: pl.DataFrame, columns: Iterable[str]) -> str | None:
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


def counts_rows(column: pl.Series) -> bool:
    """Whether these are the names that R, pandas or polars give to what has none."""
    found = [re.fullmatch(r"(?:v|x|column_|legislator )?(\d+)", t or "") for t in folded(column)]
    numbers = [int(match[1]) for match in found if match]
    return any(numbers == list(range(start, start + len(column))) for start in (0, 1))


def name_words(names: pl.Series) -> pl.Series:
    """The words that stay the same however a name is written."""
    return folded(names).fill_null("").str.extract_all(r"\p{L}{3,}")


def identified(part: Part, options: Options, notes: Notes) -> Part:
    """With the `STANDARD` columns first. Ids are null where the source gives none."""
    members, name = keyed(with_full_names(part.members), options.name, "--name", notes)
    members, party = keyed(members, options.party, "--party", notes)
    columns = [each.name for each in members if each.null_count() < members.height]
    sources = {
        "member_id": part.id,
        "person_id": words.first_of(words.PERSON, columns),
        "name": name or name_column(columns) or like_names(members, columns) or part.id,
        "party": party or words.first_of(words.PARTY, columns),
    }
    nobody = pl.Series([None] * members.height, dtype=pl.String)
    ids, people, names, parties = (members[each] if each else nobody for each in sources.values())
    ids = blank_ids(ids)
    filled = [ids, blanked(people).fill_null(ids), blanked(names).fill_null(ids), blanked(parties)]
    standard = pl.DataFrame(dict(zip(STANDARD, filled, strict=True)))
    for each in members:
        if (key := each.name.casefold()) not in STANDARD:
            standard = standard.with_columns(each)
        elif sources[key] != each.name and each.name in columns:
            standard = standard.with_columns(each.alias(f"{each.name}_in_file"))

    roles = zip(("id", "person", "name", "party"), sources.values(), strict=True)
    details = [each for each in columns if each not in sources.values()]
    said = [f"{heading} is the {role}" for role, heading in roles if heading]
    said += ["members have no ids, and are numbered by position"] * (not part.id)
    said += [f"other member details are {some(details, 20)}"] * bool(details)
    notes.tell("; ".join(said) + ".")
    part = replace(part, members=standard)
    return _without_copies(_without_blanks(part, notes), notes) if part.id else part


def _without_blanks(part: Part, notes: Notes) -> Part:
    """A row without an id is kept only if it has votes."""
    blank, voted = part.members["member_id"].is_null().to_numpy(), np.any(part.votes, axis=1)
    if count := np.count_nonzero(blank & voted):
        notes.warn(f"members with a blank {part.id} are numbered by position ({count:,} of them).")
    if count := np.count_nonzero(blank & ~voted):
        notes.warn(f"rows with no {part.id} and no votes are left out ({count:,} of them).")
    return part.keep(np.asarray(voted | ~blank))


def _without_copies(part: Part, notes: Notes) -> Part:
    """Keep rows that never vote together as one person's spells, and drop exact copies."""
    ids, names = folded(part.members["member_id"]), part.members["name"]
    rows: dict[str, list[int]] = {}
    for row in (ids.is_duplicated() & ids.is_not_null()).arg_true():
        rows.setdefault(ids[row], []).append(row)
    kept, spells = np.ones(len(ids), bool), []
    for group in rows.values():
        # Row numbers and the like differ between copies, so only the party is compared.
        first = {(part.members["party"][n], part.votes[n].tobytes()): n for n in reversed(group)}
        kept[[n for n in group if n not in first.values()]] = False
        if shared := int(((part.votes[list(first.values())] != 0).sum(axis=0) > 1).sum()):
            raise notes.error(
                f"{names[group[0]]} is listed {len(group)} times as {part.id} "
                f"{part.members['member_id'][group[0]]!r}, in conflicting rows that both vote on "
                f"{shared:,} of the roll calls. {_cure_for_repeats(part, ids)}"
            )
        if len(first) > 1:
            spells.append(names[group[0]])
    if not kept.all():
        notes.warn(f"rows that repeat another count once: {some(names.filter(~kept))}.")
    if spells:
        notes.warn(
            f"listed again with no overlap, so taken as spells of one person: {some(spells)}."
        )
    return part.keep(kept)


def _cure_for_repeats(part: Part, ids: pl.Series) -> str:
    others = part.members.drop("member_id", "person_id")
    apart = [c for c in others if not pl.DataFrame([ids, c]).is_duplicated().any()]
    if 4 * ids.is_duplicated().sum() > len(ids):
        fewest = min(apart, key=pl.Series.n_unique, default=None)
        if fewest is not None and 4 * fewest.n_unique() < len(ids):
            return (
                f"If each {fewest.name} is a session, give --session {shlex.quote(fewest.name)}. "
                f"If it tells people apart, give --id {shlex.quote(f'{part.id},{fewest.name}')}."
            )
        return "If the rows are roll calls, give --members-in-columns. If not, give another --id."
    for column in sorted(apart, key=counts_rows):
        key = column.name if column.is_unique().all() else f"{part.id},{column.name}"
        return f"If they are two people, give --id {shlex.quote(key)}. If not, remove one row."
    return "Remove one row, or if they are two people, give them different names."
