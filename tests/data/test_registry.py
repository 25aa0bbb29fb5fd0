from datetime import date

import pytest

from nonsep.data import registry
from nonsep.data.containers import Pole
from nonsep.data.datasets import load
from nonsep.errors import NonsepError


@pytest.mark.parametrize(
    ("day", "congress"),
    [("1967-06-01", 90), ("2026-01-03", 119), ("2027-01-02", 119), ("2027-01-03", 120)],
)
def test_the_calendar(day, congress):
    assert registry.find("senate").calendar.session_on(date.fromisoformat(day)) == congress


def test_an_unknown_name_lists_the_known():
    with pytest.raises(NonsepError, match=r"no data set 'sennate'\. Choose from: .*senate"):
        load("sennate")


def test_default_poles_begin_with_the_party_system(site, caplog):
    site.publish(33, 34, 35)
    panel = load("senate", "33-35")
    assert panel.dimensions == ("interparty", "intraparty")
    assert panel[34].poles == ()
    assert "no default poles" in panel[34].notes[0]
    assert caplog.text.count("no default poles") == 1
    assert set(panel[35].poles) > {
        Pole(1, -1, "party_code", "100"),
        Pole(1, 1, "party_code", "200"),
        Pole(2, -1, "state", "NY"),
        Pole(2, 1, "state", "TX"),
    }
