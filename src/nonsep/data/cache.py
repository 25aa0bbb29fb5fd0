"""The folder in which downloaded sessions are kept as Parquet."""

import hashlib
import json
import os
from contextlib import ExitStack
from pathlib import Path

import polars as pl
from filelock import FileLock
from platformdirs import user_cache_path

from nonsep.data.records import Record
from nonsep.files import atomic_write, parquet_bytes, writing_in

# A change to what is stored takes a new number, so that releases can share one cache.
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
    return Record(votes, members, roll_calls, tuple(about["notes"]), about["closed"])


def write(name: str, session: int, record: Record) -> None:
    """Store a session. Any earlier copy stays until every new file is on the disk."""
    tables = (record.votes, record.members, record.roll_calls)
    contents = dict(zip(_TABLES, map(parquet_bytes, tables), strict=True))
    contents[_ABOUT] = json.dumps({"notes": record.notes, "closed": record.closed}).encode()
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
