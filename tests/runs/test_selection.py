from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

import nonsep
from nonsep.runs.preparation import screened
from nonsep.runs.settings import Settings


@pytest.fixture(scope="module")
def panel(legislature):
    """Roll call n is n days into 2024, and about trade, farms or trade unions in turn."""
    toy = legislature()
    details = {
        "date": pl.date_range(date(2024, 1, 1), date(2024, 5, 29), eager=True),
        "topic": pl.Series(["Trade", "Farms", "Trade unions"] * 50),
    }
    roll_calls = toy[1].roll_calls.with_columns(**details)
    return replace(toy, sessions=(replace(toy[1], roll_calls=roll_calls),))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"since": "2024-02-01", "until": date(2024, 2, 29)}, range(31, 60)),
        ({"where": "topic=trade"}, range(0, 150, 3)),
        ({"where": ["TOPIC=farms", "topic=trade"]}, [n for n in range(150) if n % 3 < 2]),
        ({"where": ["topic~TRADE", "topic!=trade"], "until": "2024/01/31"}, range(2, 31, 3)),
    ],
)
def test_roll_calls_are_chosen(panel, options, expected):
    [session] = screened(panel, Settings.of(options | {"minority": 0, "min_votes": 0}))
    whole = panel[1].votes
    contested = [n for n in expected if (whole[:, n] > 0).any() and (whole[:, n] < 0).any()]
    assert session.roll_calls["roll_call_id"].to_list() == contested
    np.testing.assert_array_equal(session.votes, whole[:, contested])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "topic=fish"}, "Farms, Trade, Trade unions"),
        ({"where": "subject=trade"}, "no column 'subject'"),
        ({"where": "trade"}, "COLUMN=VALUE"),
        ({"since": "01/02/2024"}, "a date such as"),
        ({"since": "2030-01-01"}, "No roll call meets"),
    ],
)
def test_a_choice_that_cannot_be_made_is_explained(panel, options, message):
    with pytest.raises(nonsep.NonsepError, match=message):
        nonsep.fit(panel, **options)


def test_dates_must_exist_to_choose_by(legislature):
    with pytest.raises(nonsep.NonsepError, match="no dates"):
        nonsep.fit(legislature(), since="2024-01-01")


def test_a_session_past_the_size_limit_is_refused(legislature):
    huge = replace(
        legislature()[1],
        votes=np.broadcast_to(np.int8(1), (20_000, 20_000)),
        members=pl.DataFrame({"member_id": range(20_000)}),
        roll_calls=pl.DataFrame({"roll_call_id": range(20_000)}),
    )
    with pytest.raises(nonsep.NonsepError, match="too large"):
        nonsep.fit(huge)
