from datetime import date
from importlib import resources

import pytest

from nonsep.data.sessions import Pole
from nonsep.errors import NonsepError
from nonsep.sources import registry
from nonsep.sources.datasets import load


@pytest.mark.parametrize(
    ("day", "congress"),
    [("1967-06-01", 90), ("2026-01-03", 119), ("2027-01-02", 119), ("2027-01-03", 120)],
)
def test_the_calendar(day, congress):
    assert registry.find("senate").calendar.session_on(date.fromisoformat(day)) == congress


def test_an_unknown_name_lists_the_known():
    with pytest.raises(NonsepError, match=r"no data set 'sennate'\. Choose from: .*senate"):
        load("sennate")


def test_a_data_set_in_a_known_format_takes_only_an_entry(site, tmp_path, monkeypatch):
    known = (resources.files("nonsep") / "registry" / "voteview.toml").read_text(encoding="utf-8")
    entry = """
        [datasets.council]
        title = "Town Council"
        unit = "Year"
        files.votes = "S{session:03d}_votes.csv"
        files.members = "S{session:03d}_members.csv"
        files.roll_calls = "none{session}.csv"
        files.parties = "HSall_parties.csv"
    """
    (tmp_path / "registry").mkdir()
    (tmp_path / "registry" / "town.toml").write_text(known + entry, encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(resources, "files", lambda _: tmp_path)
        patch.setattr(registry, "entries", registry.entries.__wrapped__)
        panel = load("council", 50)
    assert (panel.title, panel.unit) == ("Town Council", "Year")
    assert panel[50].votes.tolist() == [[-1, 1], [0, 0], [1, -1]]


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
