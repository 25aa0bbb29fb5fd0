"""A session as its publisher gives it, and the folder in which such are kept as Parquet."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock
from platformdirs import user_cache_path

from nonsep.data.ballots import Ballot, Ballots
from nonsep.data.chambers import PRESIDENT, as_presidents
from nonsep.files import atomic_write, parquet_bytes, writing_in

# Each format has two of these columns: the party or group, and the state or country.
_AFFILIATIONS = "^(party_code|state|group_code|country)$"


@dataclass(frozen=True, eq=False)
class Record:
    """One session's tables, with the publisher's own vote codes.

    Attributes:
        votes: `roll_call_id`, `member_id` and `code`, sorted, with a row per pair at most.
        members: As in a `Session`, with any published scores, sorted by `member_id`.
        roll_calls: As in a `Session`, with `date`, sorted by `roll_call_id`.
        notes: What was amiss in the publisher's files.
        closed: Whether the session was over when its files were read, and they reach its end.
        presidents: Their rows of `members`, each with the `roll_call_id` and `code` of their
            positions. It is None in a record from before these and the issue codes were kept.
    """

    votes: pl.DataFrame
    members: pl.DataFrame
    roll_calls: pl.DataFrame
    notes: tuple[str, ...] = ()
    closed: bool = False
    presidents: list[dict[str, Any]] | None = None

    def fingerprint(self) -> str:
        """A digest of the votes and of each voter's person, party and state or country.

        Publishers rewrite their files often, with new scores and number formats, so a hash of
        the bytes would change when nothing that a model reads has.
        """
        voters = self.members.filter(pl.col("member_id").is_in(self.votes["member_id"].implode()))
        details = voters.select("member_id", "person_id", _AFFILIATIONS).rows()
        digest = hashlib.sha256()
        for rows in self.votes.iter_slices(1_000_000):
            digest.update(np.ascontiguousarray(rows.to_numpy(), "<i8").data)
        digest.update(json.dumps(details).encode())
        return digest.hexdigest()[:16]

    def with_presidents(self) -> Record:
        """With those who took a position as members, whose `chamber` says what they are."""
        if not self.presidents:
            return self
        listed = pl.DataFrame(self.presidents)
        votes = listed.select(self.votes.columns).explode("roll_call_id", "code")
        people = listed.drop("roll_call_id", "code").with_columns(chamber=pl.lit(PRESIDENT))
        members = pl.concat([self.members, as_presidents(people)], how="diagonal_relaxed")
        return replace(
            self, votes=pl.concat([self.votes, votes]), members=members.sort("member_id")
        )

    def ballots(self, codes: Mapping[int, Ballot]) -> Ballots:
        """(members, roll calls). Whoever has no row for a roll call was not a member then."""
        meanings = np.array([codes[code] for code in range(len(codes))], np.int8)
        matrix = np.full(
            (self.members.height, self.roll_calls.height), Ballot.NOT_A_MEMBER, np.int8
        )
        for votes in self.votes.iter_slices(1_000_000):
            rows = np.searchsorted(self.members["member_id"], votes["member_id"])
            columns = np.searchsorted(self.roll_calls["roll_call_id"], votes["roll_call_id"])
            matrix[rows, columns] = meanings[votes["code"].to_numpy()]
        return matrix


# Releases share one cache, so a change that an earlier one would misread takes a new number.
_FORMAT = "v1"
_TABLES = ("votes.parquet", "members.parquet", "roll_calls.parquet")
_ABOUT = "about.json"
_CHECKSUM = "checksum"


def root() -> Path:
    chosen = os.environ.get("NONSEP_CACHE") or user_cache_path("nonsep", appauthor=False)
    return Path(chosen).expanduser()


def folder(name: str) -> Path:
    """Where a data set is kept. It holds a folder for each session."""
    return root() / _FORMAT / name


def holds(name: str, session: int) -> bool:
    """Whether there is a sound copy of the session."""
    return _sound_contents(name, session) is not None


def read(name: str, session: int) -> Record | None:
    """The cached session, or None if it is missing or damaged."""
    contents = _sound_contents(name, session)
    if contents is None:
        return None
    votes, members, roll_calls = (pl.read_parquet(contents[table]) for table in _TABLES)
    about = json.loads(contents[_ABOUT])
    return Record(
        votes, members, roll_calls, tuple(about["notes"]), about["closed"], about.get("presidents")
    )


def write(name: str, session: int, record: Record) -> None:
    """Store a session. Any earlier copy stays until every new file is on the disk."""
    tables = (record.votes, record.members, record.roll_calls)
    contents = dict(zip(_TABLES, map(parquet_bytes, tables), strict=True))
    contents[_ABOUT] = json.dumps(
        {"notes": record.notes, "closed": record.closed, "presidents": record.presidents}
    ).encode()
    contents[_CHECKSUM] = _checksum(contents)
    home = folder(name)
    # The lock keeps two fetches from leaving some files of each.
    with writing_in(home), FileLock(home / ".lock"), ExitStack() as renames:
        for file, content in contents.items():
            renames.enter_context(atomic_write(home / str(session) / file)).write_bytes(content)


def _sound_contents(name: str, session: int) -> dict[str, bytes] | None:
    # A damaged Parquet file can still parse, to other votes, so the bytes are checked first.
    home = folder(name) / str(session)
    try:
        contents = {file: (home / file).read_bytes() for file in (*_TABLES, _ABOUT)}
        return contents if (home / _CHECKSUM).read_bytes() == _checksum(contents) else None
    except OSError:
        return None


def _checksum(contents: dict[str, bytes]) -> bytes:
    return hashlib.sha256(b"".join(contents.values())).hexdigest().encode()
