"""Fetching made-up files of HowTheyVote's real size: 17 million ballots."""

import gzip
import os
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from common import cli, machine

ROLL_CALLS, MEMBERS = 24_000, 710


def publish(folder):
    rng, ids = np.random.default_rng(0), 100_000 + np.arange(ROLL_CALLS)
    codes = rng.integers(4, size=(ROLL_CALLS, MEMBERS))
    positions = pl.Series(["FOR", "AGAINST", "ABSTENTION", "DID_NOT_VOTE"])
    people = {"country_code": pl.lit("DEU"), "group_code": pl.lit("GREEN_EFA")}
    texts = ["display_title", "description", "reference", "procedure_reference", "result"]
    times = [datetime(2019, 7, 15) + timedelta(hours=2.3 * n) for n in range(ROLL_CALLS)]
    tables = {
        "member_votes": pl.select(
            vote_id=ids.repeat(MEMBERS),
            member_id=np.tile(200_000 + np.arange(MEMBERS), ROLL_CALLS),
            position=positions.gather(codes.ravel()),
            **people,
        ),
        "votes": pl.select(
            id=ids,
            timestamp=pl.Series(times),
            is_main=True,
            **{f"count_{p.lower()}": (codes == n).sum(axis=1) for n, p in enumerate(positions)},
            **dict.fromkeys(texts, pl.lit("Made up")),
        ),
        "members": pl.select(
            id=200_000 + np.arange(MEMBERS), first_name=pl.lit("A"), last_name=pl.lit("B"), **people
        ),
        "groups": pl.DataFrame({"code": ["GREEN_EFA"], "short_label": ["Greens/EFA"]}),
    }
    folder.mkdir()
    for name, table in tables.items():
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(table.write_csv().encode(), 1))


with tempfile.TemporaryDirectory() as scratch:
    publish(Path(scratch, "howtheyvote"))
    places = {"NONSEP_MIRROR": scratch, "NONSEP_CACHE": str(Path(scratch, "cache"))}
    print(machine(), cli("fetch", "ep", "--term", "9-10", env=os.environ | places), sep="\n")
