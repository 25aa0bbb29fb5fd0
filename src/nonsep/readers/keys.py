"""Which columns of a long table identify the member and the roll call.

Headings only propose a column. It is taken if the cells bear that out: a member has one party and
one name, and casts one vote on a roll call.
"""

import shlex
from dataclasses import dataclass
from itertools import combinations, product

import polars as pl

from nonsep.arrays import Votes
from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.identity import name_column
from nonsep.readers.options import Notes
from nonsep.readers.part import PLUS, blank_ids, folded

_MEMBER = (*words.ID, *words.NAME, "country")
# In so few rows, nothing need repeat.
_FEW_ROWS = 20


@dataclass(frozen=True, eq=False)
class Keys:
    """A number for each distinct value of each column, and the sign of each row's vote."""

    values: pl.DataFrame
    signs: Votes
    session: str | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame, signs: Votes, session: str | None) -> Keys:
        numbers = (folded(blank_ids(each)).cast(pl.Categorical).to_physical() for each in frame)
        return cls(pl.DataFrame(list(numbers)), signs, session)

    def _within(self, *columns: str) -> list[str]:
        return list(dict.fromkeys(filter(None, (*columns, self.session))))

    def count(self, *columns: str) -> int:
        """How many groups `columns` make, within sessions."""
        return self.values.n_unique(self._within(*columns))

    def mixed(self, by: str, column: str | None) -> float:
        """The share of the groups of `by` in which `column` has several values."""
        if column is None or column in self._within(by):
            return 0.0
        several = pl.col(column).drop_nulls().n_unique() > 1
        groups = self.values.drop_nulls(by).group_by(self._within(by)).agg(several)
        return int(groups[column].sum()) / max(len(groups), 1)

    def clashes(self, *columns: str) -> pl.Series:
        """The rows whose vote is contradicted by another with the same values of `columns`."""
        votes = pl.DataFrame(
            {"key": self.values[self._within(*columns)].to_struct(), "sign": self.signs}
        )
        sign = pl.col("sign")
        opposed = (sign != 0) & ((sign.max() - sign.min()).over("key") == 2)
        return votes.select(opposed).to_series().arg_true()

    def is_outcome(self, roll_call: str) -> bool:
        """Whether no roll call divides, though they have many rows each."""
        return len(self.values) > 5 * self.count(roll_call) and self.clashes(roll_call).is_empty()


def find_keys(
    keys: Keys, member: str | None, roll_call: str | None, party: str | None, notes: Notes
) -> tuple[str, str]:
    """The columns for the member and the roll call, of which the user may have given either."""
    rows, name = len(keys.values), name_column(keys.values.columns)
    free = [c for c in keys.values.columns if c not in (member, roll_call, keys.session)]
    free = [c for c in free if keys.values[c].null_count() < rows / 2]

    def repeats(column: str) -> bool:
        unique = keys.count(column) == rows
        return not unique or (rows <= _FEW_ROWS and words.plain(column) not in words.ROW_NUMBER)

    personal = [c for c in free if repeats(c) and keys.mixed(c, party) < 0.9] or free
    members = [member] if member else words.all_of(_MEMBER, personal)
    members.sort(key=lambda column: words.plain(column) == "id" and keys.mixed(column, name) > 0.25)
    alone = bool(members) and keys.count(members[0]) == 1
    free = [c for c in free if alone or repeats(c)]
    roll_calls = [roll_call] if roll_call else words.all_of(words.ROLL_CALL, free)
    # With no name or party to bear it out, a bare id could as well be the roll call's.
    bare = not (member or party) and list(map(words.plain, members)) == ["id"]
    if members and not roll_calls and not bare:
        roll_calls = _partners(keys, members[0], [c for c in free if c not in members])
    elif roll_calls and not members:
        members = _partners(keys, roll_calls[0], [c for c in personal if c not in roll_calls])
    if pairs := list(product(members, roll_calls)):
        return next(
            (pair for pair in pairs if len(keys.clashes(*pair)) < max(rows / 10, 1)), pairs[0]
        )
    raise _unclear(keys, sorted(free, key=lambda column: column not in members), notes)


def _partners(keys: Keys, known: str, columns: list[str]) -> list[str]:
    """The columns that tell the rows apart together with `known`, if they all say the same."""
    counts = {column: keys.count(known, column) for column in columns}
    best = [c for c in columns if counts[c] == max(counts.values()) > 0.9 * len(keys.values)]
    return best if len({keys.count(*best), *map(keys.count, best)} if best else ()) == 1 else []


def _unclear(keys: Keys, columns: list[str], notes: Notes) -> NonsepError:
    cure = f"Give --id and --roll-call, each with one or more of the columns {some(columns, 15)}."
    for pair in combinations(columns[:15], 2):
        if keys.count(*pair) > 0.99 * len(keys.values):
            first, second = map(shlex.quote, pair)
            cure = (
                f"If {pair[0]} is the member and {pair[1]} the roll call, give --id {first} "
                f"--roll-call {second}. If it is the other way round, swap them."
            )
            break
    return notes.error(f"each row is one vote cast, but of whom and on what is unclear. {cure}")


def finer_than(keys: Keys, name: str) -> str | None:
    """A column that divides a few of the names, as an id would divide namesakes."""
    people = keys.count(name)
    for column in keys.values:
        few_more = people < keys.count(column.name) <= 1.5 * people
        if few_more and not column.has_nulls() and not keys.mixed(column.name, name):
            return column.name
    return None


def cure_for_clashes(keys: Keys, member: str, roll_call: str) -> str:
    """The further column that would tell contradicting votes apart, if one would."""
    others = [c for c in keys.values.columns if keys.count(c) < len(keys.values) / 2]
    for column in sorted(others, key=keys.count):
        if keys.clashes(member, roll_call, column).is_empty():
            people = keys.count(member, column) / keys.count(member)
            if not keys.mixed(column, member):
                return f"If {column} identifies the members, give --id {shlex.quote(column)}."
            if people < min(1.5, keys.count(roll_call, column) / keys.count(roll_call)):
                both = shlex.quote(f"{member},{column}".replace(PLUS, ","))
                return f"If {column} tells namesakes apart, give --id {both}."
            both = shlex.quote(f"{column},{roll_call}".replace(PLUS, ","))
            return (
                f"If {column} tells roll calls apart, give --roll-call {both}, or to fit each "
                f"{column} by itself, --session {shlex.quote(column)}."
            )
    return "No other column tells them apart, so remove the rows that are wrong."
