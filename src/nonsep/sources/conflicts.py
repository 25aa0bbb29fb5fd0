"""Votes that a publisher lists more than once."""

import polars as pl

from nonsep.messages import some

CELL = ("roll_call_id", "member_id")


def without_conflicts(votes: pl.DataFrame, id_name: str, notes: list[str]) -> pl.DataFrame:
    """A row for each `CELL` whose code is certain. `id_name` is the publisher's for a member."""
    votes, in_conflict = votes.unique(), pl.len().over(CELL) > 1
    if voters := votes.filter(in_conflict)["member_id"].sort().to_list():
        notes.append(f"votes recorded in two ways are left out ({id_name} {some(voters, 5)}).")
        return votes.filter(~in_conflict)
    return votes
