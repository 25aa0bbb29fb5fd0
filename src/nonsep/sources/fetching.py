"""Bringing the cache up to date, and deciding what a failure to do so means."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import polars as pl

from nonsep.data.ballots import Ballot
from nonsep.data.ranges import format_range
from nonsep.errors import NonsepError
from nonsep.messages import log
from nonsep.sources import cache, hix, voteview
from nonsep.sources.cache import Record
from nonsep.sources.congress import CAST_CODES
from nonsep.sources.download import AbsentError, Source, SourceError, UnreachableError
from nonsep.sources.registry import Dataset

_Reader = Callable[[int], Record]


class Publisher(NamedTuple):
    """How a registry's `format` is read, and what its vote codes mean in a session."""

    reader: Callable[[Source], _Reader]
    codes: Callable[[int], Mapping[int, Ballot]]


PUBLISHERS = {
    "hix": Publisher(hix.Reader, hix.ballot_codes),
    "voteview": Publisher(lambda source: partial(voteview.read, source), lambda _: CAST_CODES),
}
# A server that is down fails for every session, and each failure is retried with pauses.
_MOST_FAULTS = 3


def gather(
    dataset: Dataset, numbers: Sequence[int], *, recheck: bool, force: bool, progress: bool
) -> dict[int, Record]:
    """The records of some sessions, in order, from the cache or else from the source.

    Args:
        dataset: Whose sessions.
        numbers: Which sessions. Those that the source lacks are left out, unless all are.
        recheck: Whether to download again those that the source may now have more of.
        force: Whether to download all of them again.
        progress: Whether to show a progress bar.
    """
    records = {n: record for n in numbers if (record := cache.read(dataset.name, n))}
    due = [
        n
        for n in numbers
        if force or n not in records or (recheck and _unsettled(dataset, n, records[n]))
    ]
    source = Source(dataset)
    read = PUBLISHERS[dataset.format].reader(source)
    failures: dict[int, SourceError] = {}
    faults = 0
    for number in _tracked(due, dataset.title) if progress and due else due:
        try:
            records[number] = _keep(dataset, number, read(number), records.get(number))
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
        or record.roll_calls["date"][-1] is None
        or _unscored(record)
        or dataset.fingerprints.get(number) not in (None, record.fingerprint())
    )


def _unscored(record: Record) -> bool:
    return record.members["nominate_dim1"].is_null().all()


def _keep(dataset: Dataset, number: int, record: Record, earlier: Record | None) -> Record:
    if earlier is not None:
        # Extras that failed to arrive this time should not cost the ones already here.
        undescribed = record.roll_calls.filter(pl.col("date").is_null()).select("roll_call_id")
        known = earlier.roll_calls.join(undescribed, on="roll_call_id", how="semi")
        roll_calls = record.roll_calls.update(known, on="roll_call_id").sort("roll_call_id")
        record = replace(record, roll_calls=roll_calls)
        if _unscored(record):
            scores = earlier.members.select("member_id", "nominate_dim1", "nominate_dim2")
            members = record.members.update(scores, on="member_id").sort("member_id")
            record = replace(record, members=members)
    record = replace(record, closed=_is_whole(dataset, number, record))
    cache.write(dataset.name, number, record)
    return record


def _is_whole(dataset: Dataset, number: int, record: Record) -> bool:
    if not dataset.is_over(number):
        return False
    # With no fingerprint to compare, only the dates can show a copy made part-way through. Old
    # sessions adjourned months early, but a copy of the one just ended may well be such a copy.
    end, recess = record.roll_calls["date"][-1], 366 if dataset.is_over(number + 1) else 100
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
