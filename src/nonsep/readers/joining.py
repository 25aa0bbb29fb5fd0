"""Adding the details of members, or of roll calls, from a second table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.identity import (
    counts_rows,
    id_column,
    like_names,
    name_column,
    name_words,
    with_full_names,
)
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import PLUS, Part, columns_for, folded, keyed
from nonsep.readers.table import Table

_ROLL_CALL_KEYS = (*words.ROLL_CALL, "id", "number", "no", "vote")


@dataclass(frozen=True, eq=False)
class _Match:
    """A column of the votes and one of the second table that hold the same keys.

    A `run` of numbers would match any column that counts rows or seats.
    """

    own: pl.Series
    listed: pl.Series
    run: bool = False

    @property
    def found(self) -> int:
        return int(self.own.is_in(self.listed.implode()).sum())

    @property
    def alike(self) -> bool:
        return words.plain(self.own.name) == words.plain(self.listed.name)

    @property
    def shuffled(self) -> bool:
        return self.found == len(self.own) and not self.own.equals(self.listed)


def join_members(part: Part, table: Table, options: Options, notes: Notes) -> Part:
    listed, source = _relevant(part, table, part.id, options), table.notes.source
    own_name, name = name_column(part.members.columns), name_column(listed.columns)
    keys = [part.members[key] for key in dict.fromkeys((part.id, own_name)) if key]
    match = _best_match(_candidates(keys, listed), words.ID) or _shared(part.members, listed)
    across = _best_match(_candidates([part.roll_calls["roll_call_id"]], listed), ())
    if not match and (across or len(part.roll_calls) == len(listed) != len(part.members)):
        cure = "leave out" if options.members_in_columns else "give"
        raise notes.error(
            f"the {len(listed):,} rows of {source} match what was read as {len(part.roll_calls):,} "
            f"roll calls, and not the {len(part.members):,} members, so {cure} "
            "--members-in-columns."
        )
    rows = _rows_for(part.members, keys, listed, match, options.by_position, source, notes)
    members, key = part.members, part.id
    if name and own_name and not (match and match.listed.name == name):
        # Beside the votes, a name may be cut short, or be only a seat's number.
        if own_name == key:
            key = "id_in_votes"
            members = members.with_columns(pl.col(own_name).alias(key))
        members = members.with_columns(rows[name].fill_null(members[own_name]).alias(own_name))
    members = _merged(members, rows)
    part = replace(part, members=members, id=key or id_column(members, members.columns))
    if match and (absent := rows[match.listed.name].is_null()).any():
        who = some(members[match.own.name].filter(absent))
        if "state_icpsr" in listed.columns:
            # Only Voteview's members file marks a president, so any of these may be one.
            notes.warn(f"voters whom {source} lacks are left out: {who}.")
            return part.keep(~absent.to_numpy())
        notes.warn(f"{source} has no details for {who}.")
    return part


def join_roll_calls(part: Part, table: Table, options: Options, notes: Notes) -> Part:
    key = PLUS.join(columns_for(options.roll_call, table.names)) or None
    listed, source = _relevant(part, table, key, options), table.notes.source
    ids = part.roll_calls["roll_call_id"]
    if listed.is_empty():
        where = " ".join(filter(None, (part.chamber, part.label)))
        notes.warn(f"{source} lists no roll call of {where or 'these votes'}.")
        blank = listed.drop(words.all_of(_ROLL_CALL_KEYS, listed.columns)).clear(len(ids))
        return replace(
            part, roll_calls=_merged(part.roll_calls, blank.drop("chamber", strict=False))
        )
    match = _best_match(_candidates([ids.alias(key or ids.name)], listed), _ROLL_CALL_KEYS)
    match = match or _shared(part.roll_calls, listed)
    # With --members too, --by-position may be meant for that table alone.
    by_position = options.by_position and not match
    rows = _rows_for(part.roll_calls, [ids], listed, match, by_position, source, notes)
    if match and (absent := rows[match.listed.name].is_null()).any():
        notes.warn(f"{source} has no details for roll call {some(ids.filter(absent))}.")
    return replace(part, roll_calls=_merged(part.roll_calls, rows))


def _relevant(part: Part, table: Table, key: str | None, options: Options) -> pl.DataFrame:
    """The rows for this part's session and chamber, with its `key` if that has several columns."""
    listed = with_full_names(table.frame(table.used))
    if key and PLUS in key and columns_for(several := key.replace(PLUS, ","), listed.columns):
        listed, _ = keyed(listed, several, "--id", table.notes)
    known = [*([words.plain(options.session)] if options.session else []), *words.SESSION]
    if part.label and (session := words.first_of(known, listed.columns)):
        listed = listed.filter(folded(listed[session]) == words.fold(part.label))
    if "chamber" in listed.columns and "chamber" in part.members.columns:
        chambers = [*folded(part.members["chamber"]).drop_nulls().unique(), "president"]
        listed = listed.filter(folded(listed["chamber"]).is_in(chambers).fill_null(True))
    return listed


def _core(column: pl.Series) -> pl.Series:
    """Keys as they are compared. A prefix that all share, as in seat12 and seat14, is dropped."""
    keys = folded(column)
    prefixes = keys.drop_nulls().str.extract(r"^(\D+)\d+$")
    shared = prefixes.n_unique() == 1 and not prefixes.has_nulls()
    return folded(keys.str.strip_prefix(prefixes[0])) if shared else keys


def _candidates(keys: list[pl.Series], listed: pl.DataFrame) -> list[_Match]:
    """Each column of `listed` that holds some of the keys, or most if it has another heading."""
    found = []
    columns = [(column, _core(column)) for column in listed]
    for key in keys:
        own = _core(key)
        numbers = own.cast(pl.Int64, strict=False).drop_nulls().to_numpy()
        run = len(numbers) > 0 and np.ptp(numbers) < 2 * len(numbers)
        for column, core in columns:
            whole = _Match(folded(key), folded(column))
            prefixed = not (own.equals(whole.own) or core.equals(whole.listed))
            # S12 is neither H12 nor, as 12 could be, a count of rows.
            match = whole if prefixed and run else _Match(own, core, bool(run))
            if 2 * match.found > min(len(own), len(core)) or (match.found and match.alike):
                found.append(match)
    return found


def _best_match(found: list[_Match], known: Sequence[str]) -> _Match | None:
    """The match with the most keys, of those that cannot be chance."""
    if any(each.shuffled and words.plain(each.listed.name) != "id" for each in found):
        known = [word for word in known if word != "id"]  # It may only count the rows.
    sure = [m for m in found if m.alike or not m.run or words.plain(m.listed.name) in known]
    return max(sure, key=lambda each: (each.found, each.alike), default=None)


def _shared(own: pl.DataFrame, listed: pl.DataFrame) -> _Match | None:
    """A further column that both tables have, which tells rows apart and does not count them."""
    found = _candidates([each for each in own if each.is_unique().all()], listed)
    return _best_match([m for m in found if m.alike and not counts_rows(m.listed)], ())


def _rows_for(
    own: pl.DataFrame,
    keys: list[pl.Series],
    listed: pl.DataFrame,
    match: _Match | None,
    by_position: bool,
    source: str,
    notes: Notes,
) -> pl.DataFrame:
    """A row of `listed` for each of `own`."""
    kind = "roll calls" if "roll_call_id" in own.columns else "members"
    if match and not by_position:
        notes.tell(
            f"the {kind}' details come from {source}, where {match.listed.name} matches "
            f"{match.own.name}."
        )
        return _by_key(match, listed, replace(notes, source=source))
    cure = f"Give both tables a column that identifies the {kind}, under one heading."
    rivals = [] if match else _candidates(keys, listed)
    if any(each.shuffled for each in rivals):
        raise notes.error(
            f"{source} may have the {kind}' numbers in another order, in "
            f"{some(each.listed.name for each in rivals)}. Head the column that identifies them "
            f"{rivals[0].own.name}, or if none does, remove those columns."
        )
    if len(listed) != len(own):
        fault = f"there are {len(own):,} {kind}, but {source} has {len(listed):,} rows"
    elif match and (match.own != match.listed).any():
        fault = f"{match.listed.name} shows that {source} is in another order"
    elif _names_cross(keys, listed):
        fault = f"the names show that {source} is in another order"
    elif by_position:
        notes.tell(f"the {kind}' details come from {source}, by position.")
        return listed
    else:
        fault = f"it has as many rows as there are {kind}"
        cure += " If you know that both are in the same order, give --by-position."
    if match:
        raise notes.error(
            f"{fault}. Leave out --by-position, and it is joined by {match.listed.name}."
        )
    lacking = f"lists none of these {kind} ({some(keys[0], 3)})" if keys else "has no ids to match"
    raise notes.error(f"{source} {lacking}, and {fault}. {cure}")


def _names_cross(keys: list[pl.Series], listed: pl.DataFrame) -> bool:
    """Whether the same names, though written in another way, stand in other rows."""
    if not keys or not (name := name_column(listed.columns) or like_names(listed, listed.columns)):
        return False
    own, theirs = (
        list(map(frozenset, name_words(names).to_list())) for names in (keys[-1], listed[name])
    )
    counts = Counter(word for each in theirs for word in each)
    telling = {word for word, count in counts.items() if count == 1}
    whole = set(theirs)
    crossed = sum(
        a != b if a and a in whole else bool(a & telling) and not a & b & telling
        for a, b in zip(own, theirs, strict=True)
    )
    return crossed > 1 + len(own) // 50


def _by_key(match: _Match, listed: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """A member's spells are paired in order."""
    places: dict[str, list[int]] = {}
    for row in listed.select(pl.struct(pl.all()).is_first_distinct()).to_series().arg_true():
        places.setdefault(match.listed[row], []).append(row)
    rows: list[int | None] = []
    keys = match.own.to_numpy()
    for n, key in enumerate(keys):
        found = places.get(key, []) if key else []
        if len(found) > 1:
            spells = np.flatnonzero(keys == key).tolist()
            if len(spells) != len(found):
                raise notes.error(
                    f"{listed[match.listed.name][found[0]]} is listed {len(found)} times with "
                    "different details. Keep one row for each."
                )
            found = [found[spells.index(n)]]
        rows.append(found[0] if found else None)
    return listed.select(pl.all().gather(pl.Series(rows, dtype=pl.UInt32)))


def _merged(own: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Both tables' columns. Where both have one, the second fills the blanks of the first."""
    names = {name.casefold(): name for name in own.columns}
    for column in listed:
        name = names.get(column.name.casefold())
        if name == "chamber":
            # Voteview's votes list a president under the chamber that voted.
            own = own.with_columns(column.fill_null(own[name]).alias(name))
        else:
            own = own.with_columns(own[name].fill_null(column) if name else column)
    return own
