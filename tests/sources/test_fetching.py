import logging
import socket
from dataclasses import replace
from datetime import date, timedelta

import pytest

from nonsep.errors import NonsepError
from nonsep.sources import download as sources
from nonsep.sources import registry
from nonsep.sources.datasets import datasets, fetch, load


def cached():
    return datasets().filter(name="senate")["cached"].item()


def make_51_the_sitting_congress(patch):
    entries, calendar = registry.entries(), registry.Calendar(51, date(2001, 1, 3), 200)
    patch.setitem(entries, "senate", replace(entries["senate"], calendar=calendar))


@pytest.fixture
def open_51(monkeypatch):
    make_51_the_sitting_congress(monkeypatch)


def test_each_file_is_downloaded_once(site):
    assert [session.label for session in load("Senate", [51, 50, 51])] == [50, 51]
    fetch("senate", "50-51")
    assert site.requests == dict.fromkeys(
        [*site.files, "S050_rollcalls.json", "S051_rollcalls.json"], 1
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("503", "answered 503"),
        ("cut", "was cut off"),
        ("cut, no length", "was cut off"),
        ("html", "sent a web page"),
    ],
)
def test_a_lasting_fault_is_named_and_a_passing_one_retried(site, fault, message):
    site.faults["S050_votes"] = [fault] * 5
    with pytest.raises(NonsepError, match=f"Congress 50\\. .*{message}"):
        fetch("senate", "50-51")
    assert cached() == "51"
    fetch("senate", "50-51")
    assert cached() == "50-51"
    assert site.requests["S050_votes"] == 6


def test_what_the_source_lacks_is_an_error_only_if_nothing_else_was_asked_for(site, caplog):
    assert [session.label for session in load("senate", "49-52")] == [50, 51]
    assert "lacks Congress 49,52." in caplog.text
    assert site.requests["S049_votes"] == 1
    with pytest.raises(NonsepError, match=r"Congress 49,52\. The server answered 404"):
        load("senate", "49,52")


def test_force_downloads_settled_sessions_and_keeps_those_that_fail(site, caplog):
    load("senate", "50-51")
    for n in (50, 51):
        site.edit(f"S0{n}_votes", ",11,3,", ",11,6,")
    site.faults["S051_votes"] = ["503"] * 3
    assert [session.votes[0, 1] for session in fetch("senate", "50-51")] == [1, 1]
    assert [session.votes[0, 1] for session in fetch("senate", "50-51", force=True)] == [-1, 1]
    assert "Kept the cached copy of U.S. Senate, Congress 51." in caplog.text


@pytest.mark.parametrize(("day", "partial"), [("1888-01-02", True), ("1888-01-03", False)])
def test_a_copy_that_stops_before_the_last_year_is_partial(site, day, partial):
    site.edit("S050_rollcalls", "2001-04-05", day)
    assert any(f"run to {day}" in note for note in load("senate", 50)[50].notes) == partial
    fetch("senate", 50)
    assert site.requests["S050_votes"] == 1 + partial


def test_without_a_range_what_the_source_lacks_is_only_reported(site, caplog):
    site.files["S052_votes"] = site.files["S050_votes"].splitlines(keepends=True)[0]
    assert len(fetch("senate")) == 2
    assert f"lacks Congress 1-49,52-{registry.find('senate').sessions[-1]}." in caplog.text


@pytest.mark.parametrize("name", ["S050_members", "HSall_parties"])
def test_votes_without_their_companions_are_an_error_even_without_a_range(site, name):
    del site.files[name]
    with pytest.raises(NonsepError, match=f"404 for .*{name}"):
        fetch("senate")


def test_a_source_with_nothing_is_an_error(site):
    site.files.clear()
    with pytest.raises(NonsepError, match="404"):
        fetch("senate")


def test_a_server_that_is_down_is_not_asked_for_every_congress(site):
    for n in range(50, 60):
        site.faults[f"S0{n}_votes"] = ["503"] * 3
    with pytest.raises(NonsepError, match=r"Congress 50-59\. .*503"):
        fetch("senate", "50-59")
    assert len(site.requests) == 3


def test_a_silent_server_times_out_and_is_asked_nothing_else(site, monkeypatch):
    monkeypatch.setattr(sources, "TIMEOUT_SECONDS", 0.05)
    site.faults["S050_votes"] = ["silence"] * 3
    with pytest.raises(NonsepError, match=r"Congress 50-51\. .*timed out"):
        fetch("senate", "50-51")
    assert "S051_votes" not in site.requests


@pytest.mark.usefixtures("open_51")
def test_without_a_network_the_cache_still_serves(site, monkeypatch, caplog):
    fetch("senate", "50-51")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NONSEP_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert len(fetch("senate", "50-51")) == 2
        assert "Kept the cached copy of U.S. Senate, Congress 51." in caplog.text
        with pytest.raises(NonsepError, match=r"Congress 49\. .*refused. Check your network"):
            load("senate", "49-51")


def test_a_mirror_folder_that_does_not_exist():
    with pytest.raises(NonsepError, match=r"no folder .*no-mirror.*NONSEP_MIRROR"):
        fetch("senate")


@pytest.mark.parametrize("sessions", [0, 900, "50,900", 50.0, ["50"], range(1, 10**15)])
def test_a_congress_that_does_not_exist_is_refused_before_any_download(site, sessions):
    with pytest.raises(NonsepError, match=r"There is no Congress .* from 1-\d+"):
        load("senate", sessions)
    assert not site.requests


def test_no_sessions_does_not_mean_all():
    with pytest.raises(NonsepError, match="No Congress was asked for"):
        load("senate", [])


@pytest.mark.usefixtures("open_51")
def test_an_open_congress_says_where_it_ends_and_only_fetch_extends_it(site, caplog):
    before = load("senate", 51)[51]
    site.files["S051_votes"] += "51,Senate,11,11,1,\n"
    site.files["S051_rollcalls"] += "51,11,2001-06-07,,,,,\n"
    caplog.clear()
    assert load("senate", 51)[51].fingerprint == before.fingerprint
    assert "Congress 51: the votes run to 2001-04-05." in caplog.text
    after = fetch("senate", 51)[51]
    assert after.fingerprint != before.fingerprint
    assert "run to 2001-06-07" in after.notes[0]


def test_a_copy_made_while_open_is_not_taken_for_whole_once_closed(site, monkeypatch):
    with monkeypatch.context() as earlier:
        make_51_the_sitting_congress(earlier)
        load("senate", 51)
    assert "run to" in load("senate", 51)[51].notes[0]
    assert fetch("senate", 51)[51].notes == ()


def test_descriptions_that_failed_are_fetched_later(site):
    site.faults["S050_rollcalls"] = ["503"] * 3
    bare = load("senate", 50)[50]
    assert "descriptions could not be had" in bare.notes[0]
    described = fetch("senate", 50)[50]
    assert described.roll_calls["bill"].to_list() == ["S1", "S2"]
    assert described.roll_calls.schema == bare.roll_calls.schema
    assert described.notes == ()


@pytest.mark.usefixtures("open_51")
def test_descriptions_already_cached_outlive_the_sources(site):
    load("senate", 51)
    del site.files["S051_rollcalls"]
    site.files["S051_votes"] += "51,Senate,11,11,1,\n"
    session = fetch("senate", 51)[51]
    assert session.roll_calls["date"].to_list() == [date(2001, 2, 3), date(2001, 4, 5), None]
    assert "run to roll call 11 (date unknown)" in session.notes[0]


def test_another_fingerprint_is_announced_and_checked_again(site, caplog):
    site.publish(90)
    (note,) = load("senate", 90)[90].notes
    assert registry.find("senate").fingerprints[90] in note
    assert caplog.record_tuples == [("nonsep", logging.WARNING, note)]
    fetch("senate", 90)
    assert site.requests["S090_votes"] == 2


@pytest.mark.parametrize(("days_short", "closed"), [(15, True), (300, False)])
def test_the_calendar_closes_the_congress_that_has_just_ended(site, days_short, closed):
    senate = registry.find("senate")
    site.publish(n := senate.sessions[-2])
    last_vote = senate.calendar.ends(n) - timedelta(days_short)
    site.edit(f"S{n}_rollcalls", "2001-04-05", str(last_vote))
    assert (fetch("senate", n)[n].notes == ()) == closed
    fetch("senate", n)
    assert site.requests[f"S{n}_votes"] == (1 if closed else 2)


def test_a_congress_with_no_score_columns_gains_them_later(site):
    scored = site.files["S050_members"]
    site.files["S050_members"] = "".join(
        f"{row.rsplit(',', 4)[0]}\n" for row in scored.splitlines()
    )
    assert fetch("senate", 50)[50].members["nominate_dim1"].null_count() == 3
    site.files["S050_members"] = scored
    assert fetch("senate", 50)[50].members["nominate_dim1"].to_list() == [-0.5, None, 0.5]


def test_a_failure_of_tls_is_named(site, monkeypatch):
    monkeypatch.setenv("NONSEP_MIRROR", f"https://127.0.0.1:{site.server_port}")
    monkeypatch.setattr(sources, "TIMEOUT_SECONDS", 5)
    with pytest.raises(NonsepError, match=r"failed: \[SSL.*REQUESTS_CA_BUNDLE"):
        fetch("senate", 50)
