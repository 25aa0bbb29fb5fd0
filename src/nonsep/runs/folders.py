"""Choosing the folder that a run goes into, and keeping other writers out of it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nonsep.data.ranges import format_range
from nonsep.data.sessions import Panel
from nonsep.errors import NonsepError
from nonsep.files import UNFINISHED, writing_in
from nonsep.messages import listing
from nonsep.runs.run import OWN_TABLES, TABLES, file_name, open_run
from nonsep.runs.settings import Settings
from nonsep.sources import registry

_CONTENTS = (
    "run.json",
    "draws",
    "votes",
    "earlier",
    *(f"{table}.parquet" for table in TABLES if table not in OWN_TABLES),
)
_LOCK = ".nonsep-lock"


@contextmanager
def folder_for(out: str | PathLike[str] | None) -> Iterator[Path]:
    """`out`, or a temporary folder. Nobody could resume in that, so a failure removes it."""
    path = Path(tempfile.mkdtemp(prefix="nonsep-") if out is None else out).expanduser()
    try:
        yield path
    except BaseException:
        if out is None:
            shutil.rmtree(path, ignore_errors=True)
        raise


def folder_name(panel: Panel) -> str:
    """Such as senate-89-99."""
    labels = [session.label for session in panel if isinstance(session.label, int)]
    span = format_range(labels).replace(",", "_").replace(" ", "")
    return file_name(panel.name, span)[:80] if span else file_name(panel.name)


def default_folder(panel: Panel, **settings: Any) -> Path:
    """Under runs/, numbered apart from a run there of other settings or votes."""
    stem = folder_name(panel)
    paths = (Path("runs", stem if n == 1 else f"{stem}.{n}") for n in count(1))
    chosen = Settings.of(settings, panel.dimensions)
    return next(p for p in paths if not (_conflict(p, panel, chosen) or _holds_more(p, panel)))


def _holds_more(path: Path, panel: Panel) -> bool:
    """Whether a run there has sessions from other files, which `panel` would be chained to."""
    held = open_run(path).manifest["sessions"] if (path / "run.json").exists() else []
    labels = {session.label for session in panel}
    return any(each["label"] not in labels and not each["fingerprint"] for each in held)


def refuse_conflict(path: Path, panel: Panel, settings: Settings) -> None:
    if reason := _conflict(path, panel, settings):
        raise NonsepError(f"{path} {reason}. Choose another folder with --out.")


def _conflict(path: Path, panel: Panel, settings: Settings) -> str | None:
    """Why fits of `panel` under `settings` cannot go into `path`, if they cannot."""
    if not (path / "run.json").exists():
        started = (path / _LOCK).exists()
        if path.is_file() or (not started and any((path / name).exists() for name in _CONTENTS)):
            return "holds files that are not a run's"
        return None
    try:
        run = open_run(path)
    except NonsepError:
        return "holds a run.json that is not a run's, or not one that this nonsep can read"
    if (name := run.manifest["panel"]["name"]) != panel.name:
        return f"holds a run of {name}, not of {panel.name}"
    if differences := run.settings.differences(settings):
        return f"was fitted with {'; '.join(differences)}"
    published = any(session.fingerprint for session in panel)
    if published != any(each["fingerprint"] for each in run.manifest["sessions"]):
        return f"holds a run of {'your own files' if published else 'a published data set'}"
    if published:
        labels = {each["label"] for each in run.manifest["sessions"]} | {s.label for s in panel}
        series = registry.find(name).series if name in registry.entries() else []
        mixed = sum(not labels.isdisjoint(each.sessions) for each in series) > 1
        return (
            "holds sessions of another publisher, which nothing links to these" if mixed else None
        )
    # Unrelated files often have the same name.
    if _names(run.panel).isdisjoint(_names(panel)):
        return f"holds a run of another {name}, with none of these members"
    if len({type(session.label) for session in (*run.panel, *panel)}) > 1:
        held, asked = (listing(session.label for session in each) for each in (run.panel, panel))
        return f"holds session {held}, and a run cannot mix numbers with names by adding {asked}"
    return None


def _names(panel: Panel) -> set[str]:
    return {name for session in panel for name in session.members["name"]}


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers out of a run folder. The system frees the lock if this process dies."""
    lock = FileLock(path / _LOCK, timeout=0)
    with writing_in(path):
        try:
            lock.acquire()
        except Timeout:
            raise NonsepError(
                f"Another command is writing in {path}. Wait for it to end."
            ) from None
    try:
        for folder in ("", "draws/", "votes/*/"):
            for leftover in path.glob(folder + UNFINISHED):
                leftover.unlink()
        for leftover in path.glob(f"earlier/{UNFINISHED}"):
            shutil.rmtree(leftover)
        yield
    finally:
        lock.release()
