"""A session as its publisher gives it: what a reader makes and the cache keeps."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import polars as pl

from nonsep.data.containers import Votes

# Each format has two of these columns: the party or group, and the state or country.
_AFFILIATIONS = "^(party_code|state|group_code|country)$"


@dataclass(frozen=True, eq=False)
class Record:
    """One session's tables, with the publisher's own vote codes.

    Attributes:
        votes: `roll_call_id`, `member_id` and `code`, sorted, with a row per pair at most.
        members: As in a `Session`, with `nominate_dim1` and `nominate_dim2`, sorted by `member_id`.
        roll_calls: As in a `Session`, with `date`, sorted by `roll_call_id`.
        notes: What was amiss in the publisher's files.
        closed: Whether the session was over when its files were read, and they reach its end.
    """

    votes: pl.DataFrame
    members: pl.DataFrame
    roll_calls: pl.DataFrame
    notes: tuple[str, ...] = ()
    closed: bool = False

    def fingerprint(self) -> str:
        """A digest of the votes and of each voter's person, party and state or country.

        Publishers rewrite their files often, with new scores and number formats, so a hash of
        the bytes would change when nothing that a model reads has.
        """
        voters = self.members.filter(pl.col("member_id").is_in(self.votes["member_id"].implode()))
        details = voters.select("member_id", "person_id", _AFFILIATIONS).rows()
        digest = hashlib.sha256(np.ascontiguousarray(self.votes.to_numpy(), "<i8").data)
        digest.update(json.dumps(details).encode())
        return digest.hexdigest()[:16]

    def matrix(self, yea: list[int], nay: list[int]) -> Votes:
        """(members, roll calls), +1 for a code in `yea`, −1 for one in `nay`, and 0 otherwise."""
        rows = np.searchsorted(self.members["member_id"], self.votes["member_id"])
        columns = np.searchsorted(self.roll_calls["roll_call_id"], self.votes["roll_call_id"])
        codes = self.votes["code"].to_numpy()
        matrix = np.zeros((self.members.height, self.roll_calls.height), dtype=np.int8)
        matrix[rows, columns] = np.isin(codes, yea).astype(np.int8) - np.isin(codes, nay)
        return matrix
