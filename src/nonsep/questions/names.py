"""Finding members by any part of a name."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from nonsep.data.columns import SEAT
from nonsep.errors import NonsepError
from nonsep.messages import some

_DETAILS = ("party", *SEAT)


def _words(text: object) -> list[str]:
    """In lower case, and without accents."""
    letters = unicodedata.normalize("NFKD", str(text).casefold())
    return re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c)))


def _closeness(row: dict[str, object], asked: str, words: list[str]) -> int:
    name = _words(row["name"])
    about = [word for column in _DETAILS for word in _words(row.get(column) or "")]
    tests = (
        asked in (str(row["member_id"]), row["name"]),
        bool(words) and name == words,
        bool(words) and set(words) <= set(_words(str(row["name"]).partition(",")[0])),
        bool(set(words) & set(name)) and set(words) <= {*name, *about},
        any(word in " ".join(name) for word in words)
        and all(word in " ".join(name + about) for word in words),
    )
    return len(tests) - tests.index(True) if any(tests) else 0


def _described(row: dict[str, object]) -> str:
    details = [str(row[column]) for column in _DETAILS if row.get(column)]
    return f"{row['name']} ({', '.join([*details, f'id {row["member_id"]}'])})"


def doubtful(asked: object, rows: Sequence[dict[str, object]]) -> NonsepError:
    listed = list(dict.fromkeys(map(_described, rows)))
    return NonsepError(
        f"{asked!r} could be any of: {'; '.join(listed[:15])}{'; ...' * (len(listed) > 15)}. Give "
        "more of the name, add the party or the state, or give the id."
    )


def find_member(rosters: Sequence[pl.DataFrame], asked: object) -> list[list[int]]:
    """One person's rows in each table of members.

    An id or a whole name comes first, then a surname, then whole words, and then any part.
    """
    text = str(asked).strip()
    words, tables = _words(text), [each.to_dicts() for each in rosters]
    scores = [[_closeness(row, text, words) for row in table] for table in tables]
    if not (best := max(score for own in scores for score in own)):
        names = (row["name"] for table in tables for row in table)
        near = [name for name in names if any(w[:3] in " ".join(_words(name)) for w in words)]
        hint = f" Similar names are {some(near)}." * bool(near)
        raise NonsepError(f"Nobody here is called {asked!r}.{hint}")
    places = [[n for n, score in enumerate(own) if score == best] for own in scores]
    found = [table[n] for table, own in zip(tables, places, strict=True) for n in own]
    if len({row["person_id"] for row in found}) > 1:
        raise doubtful(asked, found)
    return places
