"""Bringing the cache up to date, and deciding what a failure to do so means."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

import polars as pl

from nonsep.data import cache, voteview
from nonsep.data.ranges import format_range
from nonsep.data.records import Record
from nonsep.data.registry import Dataset
from nonsep.data.sources import AbsentError, Source, SourceError, UnreachableError
from nonsep.errors import NonsepError

_READERS: dict[str, Callable[[Source, int], Record]] = {"voteview": voteview.read}
# A server that is down fails for every session, and each failure is retried with pauses.
_MOST_FAULTS = 3

log = logging.getLogger("nonsep")


def gather(
    dataset: Dataset, asked: list[int] | None, *, recheck: bool, progress: bool
) -> dict[int, Record]:
    """The records of some sessions, in order, from the cache or else from the source.

    Args:
        dataset: Whose sessions.
        asked: Sessions that must all be had, or None for as many as the source has.
        recheck: Whether to download again those that the source may now have more of.
        progress: Whether to show a progress bar.
    """
    numbers = asked or dataset.sessions
    records = {n: record for n in numbers if (record := cache.read(dataset.name, n))}
    due = [
        n for n in numbers if n not in records or (recheck and _unsettled(dataset, n, records[n]))
    ]
    source = Source(dataset)
    failures: dict[int, SourceError] = {}
    faults = 0
    for number in _tracked(due, dataset.title) if progress and due else due:
        try:
            records[number] = _download(dataset, source, number, records.get(number))
        except AbsentError as error:
            failures[number] = error
        except SourceError as error:
            failures[number] = error
            faults += 1
            if isinstance(error, UnreachableError) or faults == _MOST_FAULTS:
                failures |= {n: error for n in due if n > number}
                break

    lost = {n: error for n, error in failures.items() if n not in records}
    absent = [n for n, error in lost.items() if isinstance(error, AbsentError)]
    # With no range, a gap is only reported, unless the source has nothing at all.
    excused = absent if asked is None and (records or faults) else []
    if fatal := {n: error for n, error in lost.items() if n not in excused}:
        raise NonsepError(_explain("Could not fetch", dataset, fatal))
    if excused:
        log.info("%s lacks %s %s.", source.base, dataset.unit, format_range(excused))
    if stale := {n: error for n, error in failures.items() if n in records}:
        log.warning("%s", _explain("Kept the cached copy of", dataset, stale))
    return dict(sorted(records.items()))


def _unsettled(dataset: Dataset, number: int, record: Record) -> bool:
    return (
        not record.closed
        or bool(record.notes)
        or record.roll_calls["date"].has_nulls()
        or dataset.fingerprints.get(number) not in (None, record.fingerprint())
    )


def _download(dataset: Dataset, source: Source, number: int, earlier: Record | None) -> Record:
    record = _READERS[dataset.format](source, number)
    record = replace(record, closed=number <= dataset.last_closed)
    if earlier is not None:
        # Descriptions that failed to arrive this time should not cost the ones already here.
        undescribed = record.roll_calls.filter(pl.col("date").is_null()).select("roll_call_id")
        known = earlier.roll_calls.join(undescribed, on="roll_call_id", how="semi")
        roll_calls = record.roll_calls.update(known, on="roll_call_id").sort("roll_call_id")
        record = replace(record, roll_calls=roll_calls)
    cache.write(dataset.name, number, record)
    return record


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
