import zipfile

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep import Ballot, NonsepError

SEATS, FLOOR, COMMITTEE = 20, 60, 15


@pytest.fixture
def download(tmp_path):
    """Writes a made-up session in LegiScan's layout. Senators have even ids."""

    def write(year, state="XY"):
        rng = np.random.default_rng(year)
        people = pl.DataFrame({"people_id": range(2 * SEATS)}).with_columns(
            name=pl.format("Person {}", "people_id"),
            party=pl.Series(["D", "D", "R", "R"] * (SEATS // 2)),
            role=pl.lit("Rep"),
            district=pl.lit("SD-001"),
        )
        roll_calls, votes = [], []
        for n in range(2 * (FLOOR + COMMITTEE)):
            roll_calls.append((n, n % 3, f"{year}-02-13", ["Senate", "House"][n % 2], "Passage"))
            voters = range(n % 2, 2 * SEATS if n < 2 * FLOOR else SEATS, 2)
            slope = rng.normal()
            for person in voters:
                yea = slope * (person // 2 % 2 - 0.5) * 3 + rng.normal() > 0
                votes.append((n, person, 4 if person == n else 2 - yea))
        tables = {
            "people": people,
            "votes": pl.DataFrame(votes, ["roll_call_id", "people_id", "vote"], orient="row"),
            "rollcalls": pl.DataFrame(
                roll_calls,
                ["roll_call_id", "bill_id", "date", "chamber", "description"],
                orient="row",
            ),
            "bills": pl.DataFrame(
                {"bill_id": [0], "bill_number": "SB1", "title": "Bees", "description": "An Act"}
            ),
        }
        session = f"{year}-{year + 1}_Regular_Session"
        with zipfile.ZipFile(tmp_path / f"{state}_{session}_CSV.zip", "w") as archive:
            for name, table in tables.items():
                archive.writestr(f"{state}/{session}/csv/{name}.csv", table.write_csv())
        return archive.filename

    return write


def test_the_chambers_are_named(download):
    assert nonsep.read(download(2021)).sessions[0].chambers == ("House", "Senate")
    with pytest.raises(NonsepError, match="--chamber house or --chamber senate"):
        nonsep.read(download(2021), chamber="lords")


def test_a_chamber_s_floor_votes_with_their_bills(download):
    [session] = nonsep.read(download(2021), chamber="SENATE")
    assert session.members["member_id"].to_list() == list(range(0, 2 * SEATS, 2))
    assert (session.chamber, session.ballots[0, 0]) == ("Senate", Ballot.ABSENT)
    assert session.roll_calls.height == FLOOR
    assert session.roll_calls["bill_number", "description", "question"].row(0) == (
        "SB1",
        "Bees",
        "Passage",
    )
    assert any("15 of 75 roll calls are left out as committees'" in note for note in session.notes)


def test_sessions_chain_in_order_with_democrats_on_the_left(download):
    panel = nonsep.read(download(2023), download(2021), chamber="house")
    assert [session.label for session in panel] == ["2021-2022", "2023-2024"]
    points = nonsep.fit(panel).ideal_points
    assert points["dim"].max() == 1
    assert (
        points.filter(party="Democrat")["mean"].max()
        < points.filter(party="Republican")["mean"].min()
    )
    with pytest.raises(NonsepError, match="Fit each by itself"):
        nonsep.read(download(2021), download(2023, "ZZ"), chamber="house")
