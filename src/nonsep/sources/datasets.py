"""The published data sets: listing and loading them, and bringing the cache up to date."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import polars as pl

from nonsep.arguments import Names, as_texts
from nonsep.data.ballots import Ballot
from nonsep.data.chambers import presidents_among, side_by_side
from nonsep.data.ranges import format_range, parse_range
from nonsep.data.sessions import Panel, Session
from nonsep.errors import NonsepError
from nonsep.messages import log, some
from nonsep.sources import cache, hix, howtheyvote, registry, un, voteview
from nonsep.sources.cache import Record
from nonsep.sources.congress import CAST_CODES, is_delegate
from nonsep.sources.download import AbsentError, Source, SourceError, UnreachableError
from nonsep.sources.registry import Dataset

Sessions = str | int | Iterable[int] | None


def load(
    name: Names,
    sessions: Sessions = None,
    *,
    delegates: bool = False,
    presidents: bool = False,
    progress: bool = False,
) -> Panel:
    """A data set's votes, unscreened. Only sessions that the cache lacks are downloaded.

    Args:
        name: A name from `datasets`, such as "senate". With ["senate", "house"], each session
            has both chambers side by side.
        sessions: A range such as "89-99", a number or several. By default, all the source has,
            which for "ep" means terms 1-5. Those that the source lacks are left out, with a
            warning.
        delegates: Whether to keep the House's members who sit for no state.
        presidents: Whether to keep presidents' announced positions, as votes.
        progress: Whether to show a progress bar on standard error.

    Raises:
        NonsepError: If a session does not exist, a download fails, or the source has none of
            the sessions. Those that arrived stay cached.
    """
    return _loaded(
        name, sessions, delegates, presidents, recheck=False, force=False, progress=progress
    )


def fetch(
    name: Names,
    sessions: Sessions = None,
    *,
    force: bool = False,
    delegates: bool = False,
    presidents: bool = False,
    progress: bool = False,
) -> Panel:
    """Like `load`, but first download again any cached session that may have changed.

    Those are the sessions that were open or partial, whose files had a flaw or lacked descriptions
    or scores, or whose fingerprint differs from the registry's. With `force`, all are downloaded
    again. If the source fails, the cached copy is kept, with a warning.
    """
    return _loaded(
        name, sessions, delegates, presidents, recheck=True, force=force, progress=progress
    )


def datasets() -> pl.DataFrame:
    """A row per data set: `name`, `title`, `unit`, `sessions`, `cached` and `citation`."""
    return pl.DataFrame(
        {
            "name": name,
            "title": dataset.title,
            "unit": dataset.unit,
            "sessions": format_range(_existing(dataset)),
            "cached": format_range(n for n in _existing(dataset) if cache.holds(name, n)),
            "citation": "; ".join(each.citation for each in dataset.series),
        }
        for name, dataset in registry.entries().items()
    )


def _loaded(
    names: Names, sessions: Sessions, delegates: bool, presidents: bool, **how: bool
) -> Panel:
    asked = sorted({registry.find(name).name for name in as_texts(names)})
    chosen = [_chosen(registry.find(name), sessions) for name in asked]
    datasets, held = [dataset for dataset, _ in chosen], []
    if len({each.format for each in datasets}) != 1:
        raise NonsepError(f"Only the chambers of one legislature go together, not {some(asked)}.")
    if presidents and not datasets[0].presidents:
        raise NonsepError(f"There are no presidents' positions in {some(asked)}.")
    for dataset, numbers in chosen:
        for number, record in _gather(dataset, numbers, presidents, **how).items():
            held.append(_session(dataset, number, record, delegates, presidents))
    panel = datasets[0].panel(held)
    if len(asked) > 1:
        title = " and ".join(each.title for each in datasets)
        joined = side_by_side(sorted(held, key=lambda each: each.label))
        panel = replace(panel, name="-".join(asked), title=title, sessions=joined)
    # Early sessions all carry the same note, which needs saying once.
    for note in dict.fromkeys(note for session in panel for note in session.notes):
        log.warning("%s", note)
    return panel


def _existing(dataset: Dataset) -> list[int]:
    return [number for each in dataset.series for number in each.sessions]


def _chosen(dataset: Dataset, sessions: Sessions) -> tuple[Dataset, list[int]]:
    """The sessions, and the entry that publishes them."""
    if sessions is None:
        return dataset, list(dataset.sessions)
    if isinstance(sessions, str):
        sessions = parse_range(sessions)
    existing = _existing(dataset)
    choose = f"Choose whole numbers from {format_range(existing)}."
    numbers: set[int] = set()
    for number in sessions if isinstance(sessions, Iterable) else [sessions]:
        if not isinstance(number, Integral) or number not in existing:
            raise NonsepError(f"There is no {dataset.unit} {number!r}. {choose}")
        numbers.add(int(number))
    if not numbers:
        raise NonsepError(f"No {dataset.unit} was asked for. {choose}")
    first, *others = (each for each in dataset.series if not numbers.isdisjoint(each.sessions))
    if others:
        raise NonsepError(
            f"{dataset.unit} {format_range(first.sessions)} and {format_range(others[0].sessions)} "
            "come from two publishers, and nothing links their members. Ask for each by itself."
        )
    return first, sorted(numbers)


def _session(
    dataset: Dataset, number: int, record: Record, delegates: bool, presidents: bool
) -> Session:
    fingerprint = record.fingerprint()
    poles = dataset.poles(number)
    remarks, order = list(record.notes), _in_order(record)
    roll_calls = record.roll_calls[order]
    expected = dataset.fingerprints.get(number, fingerprint)
    if fingerprint != expected:
        remarks.append(
            f"the votes or the voters' details differ from those that this release was checked "
            f"with (fingerprint {fingerprint}, not {expected}), so results may differ too."
        )
    if not record.closed:
        last = roll_calls.row(-1, named=True)
        end = last["date"] or f"roll call {last['roll_call_id']} (date unknown)"
        command = f"nonsep fetch {dataset.name} {dataset.option} {number}"
        remarks.append(f"the votes run to {end}. `{command}` looks for more.")
    if presidents and record.presidents is None:
        raise NonsepError(
            f"The cached copy of {dataset.unit} {number} lacks the president. Try again later."
        )
    if presidents and not record.presidents:
        remarks.append(f"the {dataset.chamber}'s votes have no president's positions.")
    record = record.with_presidents() if presidents else record
    notes = [f"{dataset.unit} {number}: {remark}" for remark in remarks]
    if not poles:
        notes.append(
            f"There are no default poles before {dataset.unit} {dataset.poles_from}, when the "
            "present party system began. Give your own with --low and --high."
        )
    ballots, members = record.ballots(PUBLISHERS[dataset.format].codes(number)), record.members
    if dataset.delegates and not delegates:
        sitting = ~is_delegate(members["state"]) | pl.Series(presidents_among(members))
        ballots, members = ballots[sitting.to_numpy()], members.filter(sitting)
    about = poles, fingerprint, tuple(notes)
    more: dict[str, Any] = {"chamber": dataset.chamber, "middle": dataset.abstentions == "middle"}
    return Session.of_ballots(number, ballots[:, order], members, roll_calls, *about, **more)


def _in_order(record: Record) -> Any:
    """Where roll calls have a time, their numbers need not follow it."""
    if "time" not in record.roll_calls.columns:
        return slice(None)
    return record.roll_calls.select(pl.arg_sort_by("time", "roll_call_id")).to_series().to_numpy()


class Publisher(NamedTuple):
    """How a registry's `format` is read, and what its vote codes mean in a session."""

    read: Callable[[Source, int], Record]
    codes: Callable[[int], Mapping[int, Ballot]]


PUBLISHERS = {
    "hix": Publisher(hix.read, hix.ballot_codes),
    "howtheyvote": Publisher(howtheyvote.read, lambda _: howtheyvote.CODES),
    "un": Publisher(un.read, lambda _: un.CODES),
    "voteview": Publisher(voteview.read, lambda _: CAST_CODES),
}
# A server that is down fails for every session, and each failure is retried with pauses.
_MOST_FAULTS = 3
_SCORES = "^(nominate_dim[12]|published_score)$"


def _gather(
    dataset: Dataset,
    numbers: list[int],
    presidents: bool,
    *,
    recheck: bool,
    force: bool,
    progress: bool,
) -> dict[int, Record]:
    """The records of some sessions, in order, from the cache or else from the source.

    Args:
        dataset: Whose sessions.
        numbers: Which. Those that the source lacks are left out, unless all are.
        presidents: Whether a cached copy must have them.
        recheck: Whether to download again those that the source may now have more of.
        force: Whether to download all of them again.
        progress: Whether to show a progress bar.
    """
    records = {n: record for n in numbers if (record := cache.read(dataset.name, n))}
    due = [
        n
        for n in numbers
        if force
        or n not in records
        or (recheck and _unsettled(dataset, n, records[n]))
        or ((recheck or presidents) and dataset.presidents and records[n].presidents is None)
    ]
    source = Source(dataset)
    failures: dict[int, SourceError] = {}
    faults = 0
    for number in _tracked(due, dataset.title) if progress and due else due:
        try:
            record = PUBLISHERS[dataset.format].read(source, number)
            records[number] = _keep(dataset, number, record, records.get(number))
        except AbsentError as error:
            failures[number] = error
        except SourceError as error:
            failures[number] = error
            faults += 1
            if isinstance(error, UnreachableError) or faults == _MOST_FAULTS:
                failures |= {n: error for n in due if n > number}
                break

    if dataset.conditions and (recheck or len(failures) < len(due)):
        log.warning("%s: %s", dataset.title, dataset.conditions)
    lost = {n: error for n, error in failures.items() if n not in records}
    absent = [n for n, error in lost.items() if isinstance(error, AbsentError)]
    # A gap is only reported, unless there is nothing else to return.
    excused = absent if records or faults else []
    if fatal := {n: error for n, error in lost.items() if n not in excused}:
        raise NonsepError(_explain("Could not fetch", dataset, fatal))
    if excused:
        gaps = f"{dataset.unit} {format_range(excused)}"
        log.warning("%s lacks %s. Going on with the rest.", source.base, gaps)
    if stale := {n: error for n, error in failures.items() if n in records}:
        log.warning("%s", _explain("Kept the cached copy of", dataset, stale))
    return dict(sorted(records.items()))


def _unsettled(dataset: Dataset, number: int, record: Record) -> bool:
    return (
        not record.closed
        or bool(record.notes)
        or (record.roll_calls["date"][-1] is None and not dataset.pinned)
        or _unscored(record)
        or dataset.fingerprints.get(number) not in (None, record.fingerprint())
    )


def _unscored(record: Record) -> bool:
    scores = record.members.select(_SCORES)
    return scores.width > 0 and scores[:, 0].is_null().all()


def _keep(dataset: Dataset, number: int, record: Record, earlier: Record | None) -> Record:
    if earlier is not None:
        # Extras that failed to arrive this time should not cost the ones already here.
        undescribed = record.roll_calls.filter(pl.col("date").is_null()).select("roll_call_id")
        known = earlier.roll_calls.join(undescribed, on="roll_call_id", how="semi")
        roll_calls = record.roll_calls.update(known, on="roll_call_id").sort("roll_call_id")
        coded = earlier.roll_calls.select("roll_call_id", f"^({'|'.join(voteview.ISSUE_COLUMNS)})$")
        lost = [each.name for each in coded if not roll_calls[each.name].count()]
        if lost:
            roll_calls = roll_calls.update(coded.select("roll_call_id", *lost), on="roll_call_id")
        record = replace(record, roll_calls=roll_calls.sort("roll_call_id"))
        if _unscored(record):
            scores = earlier.members.select("member_id", _SCORES)
            members = record.members.update(scores, on="member_id").sort("member_id")
            record = replace(record, members=members)
    record = replace(record, closed=_is_whole(dataset, number, record))
    cache.write(dataset.name, number, record)
    return record


def _is_whole(dataset: Dataset, number: int, record: Record) -> bool:
    if dataset.pinned or not dataset.is_over(number):
        return dataset.pinned
    # With no fingerprint to compare, only the dates can show a copy made part-way through. Old
    # sessions adjourned months early, but a copy of the one just ended may well be such a copy.
    end = record.roll_calls[_in_order(record)]["date"][-1]
    recess = 366 if dataset.is_over(number + 1) else 100
    return number in dataset.fingerprints or (
        end is not None and (dataset.calendar.ends(number) - end).days <= recess
    )


def _explain(outcome: str, dataset: Dataset, failures: dict[int, SourceError]) -> str:
    first = failures[min(failures)]
    return f"{outcome} {dataset.title}, {dataset.unit} {format_range(failures)}. {first}"


def _tracked(numbers: list[int], title: str) -> Iterable[int]:
    # Imported here so that loading from the cache does not wait for it.
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        numbers,
        f"Fetching {title}",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
