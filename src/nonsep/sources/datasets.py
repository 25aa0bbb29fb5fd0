"""The published data sets: listing, fetching and loading them."""

from collections.abc import Iterable
from numbers import Integral

import polars as pl

from nonsep.data.ranges import format_range, parse_range
from nonsep.data.sessions import Panel, Session
from nonsep.errors import NonsepError
from nonsep.messages import log
from nonsep.sources import cache, registry
from nonsep.sources.cache import Record
from nonsep.sources.congress import is_delegate
from nonsep.sources.fetching import PUBLISHERS, gather
from nonsep.sources.registry import Dataset

Sessions = str | int | Iterable[int] | None


def load(
    name: str, sessions: Sessions = None, *, delegates: bool = False, progress: bool = False
) -> Panel:
    """A data set's votes, unscreened. Only sessions that the cache lacks are downloaded.

    Args:
        name: A name from `datasets`, such as "senate".
        sessions: A range such as "89-99", a number or several. By default, all the source has.
            Those that the source lacks are left out, with a warning.
        delegates: Whether to keep the House's members who sit for no state.
        progress: Whether to show a progress bar on standard error.

    Raises:
        NonsepError: If a session does not exist, a download fails, or the source has none of
            the sessions. Those that arrived stay cached.
    """
    dataset = registry.find(name)
    numbers = _numbers(dataset, sessions)
    records = gather(dataset, numbers, recheck=False, force=False, progress=progress)
    return _panel(dataset, records, delegates)


def fetch(
    name: str,
    sessions: Sessions = None,
    *,
    force: bool = False,
    delegates: bool = False,
    progress: bool = False,
) -> Panel:
    """Like `load`, but first download again any cached session that may have changed.

    Those are the sessions that were open or partial, whose files had a flaw or lacked descriptions
    or scores, or whose fingerprint differs from the registry's. With `force`, all are downloaded
    again. If the source fails, the cached copy is kept, with a warning.
    """
    dataset = registry.find(name)
    numbers = _numbers(dataset, sessions)
    records = gather(dataset, numbers, recheck=True, force=force, progress=progress)
    return _panel(dataset, records, delegates)


def datasets() -> pl.DataFrame:
    """A row per data set: `name`, `title`, `unit`, `sessions`, `cached` and `citation`."""
    return pl.DataFrame(
        {
            "name": name,
            "title": dataset.title,
            "unit": dataset.unit,
            "sessions": format_range(dataset.sessions),
            "cached": format_range(n for n in dataset.sessions if cache.holds(name, n)),
            "citation": dataset.citation,
        }
        for name, dataset in registry.entries().items()
    )


def _panel(dataset: Dataset, records: dict[int, Record], delegates: bool) -> Panel:
    panel = Panel(
        name=dataset.name,
        sessions=tuple(_session(dataset, n, record, delegates) for n, record in records.items()),
        title=dataset.title,
        unit=dataset.unit,
        dimensions=tuple(dimension.name for dimension in dataset.dimensions),
        citation=dataset.citation,
    )
    # Early sessions all carry the same note, which needs saying once.
    for note in dict.fromkeys(note for session in panel for note in session.notes):
        log.warning("%s", note)
    return panel


def _numbers(dataset: Dataset, sessions: Sessions) -> list[int]:
    if sessions is None:
        return list(dataset.sessions)
    if isinstance(sessions, str):
        sessions = parse_range(sessions)
    existing = dataset.sessions
    choose = f"Choose whole numbers from {format_range(existing)}."
    numbers: set[int] = set()
    for number in sessions if isinstance(sessions, Iterable) else [sessions]:
        if not isinstance(number, Integral) or number not in existing:
            raise NonsepError(f"There is no {dataset.unit} {number!r}. {choose}")
        numbers.add(int(number))
    if not numbers:
        raise NonsepError(f"No {dataset.unit} was asked for. {choose}")
    return sorted(numbers)


def _session(dataset: Dataset, number: int, record: Record, delegates: bool) -> Session:
    fingerprint = record.fingerprint()
    poles = dataset.poles(number)
    remarks = list(record.notes)
    expected = dataset.fingerprints.get(number, fingerprint)
    if fingerprint != expected:
        remarks.append(
            f"the votes or the voters' details differ from those that this release was checked "
            f"with (fingerprint {fingerprint}, not {expected}), so results may differ too."
        )
    if not record.closed:
        last = record.roll_calls.row(-1, named=True)
        end = last["date"] or f"roll call {last['roll_call_id']} (date unknown)"
        command = f"nonsep fetch {dataset.name} {dataset.option} {number}"
        remarks.append(f"the votes run to {end}. `{command}` looks for more.")
    notes = [f"{dataset.unit} {number}: {remark}" for remark in remarks]
    if not poles:
        notes.append(
            f"There are no default poles before {dataset.unit} {dataset.poles_from}, when the "
            "present party system began. Give your own with --low and --high."
        )
    ballots, members = record.ballots(PUBLISHERS[dataset.format].codes(number)), record.members
    if dataset.delegates and not delegates:
        sitting = ~is_delegate(members["state"])
        ballots, members = ballots[sitting.to_numpy()], members.filter(sitting)
    about = poles, fingerprint, tuple(notes)
    return Session.of_ballots(
        number, ballots, members, record.roll_calls, *about, chamber=dataset.chamber
    )
