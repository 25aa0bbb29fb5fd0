"""Writing a file whole or not at all, and never over one that nonsep did not write.

Each folder that is written in has a ledger, with a line for each file: its SHA-256 and its name.
Only a file that matches a line is ever replaced or removed, so one that was edited is safe too.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import polars as pl

from nonsep.errors import NonsepError
from nonsep.messages import listing

LEDGER = ".nonsep-files"
# Matches what `temporary_beside` names, which a killed writer can leave behind.
UNFINISHED = f".*.nonsep-{'[0-9a-f]' * 32}.tmp"

Content = bytes | memoryview


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Create `folder`, and report a failure to write there as something the user can put right."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise NonsepError(
            f"Could not write in {folder}: {error.strerror or error}. "
            "Free some disk space, or choose a folder that you can write in."
        ) from error


def temporary_beside(path: Path) -> Path:
    """A rename is atomic only within one file system."""
    return path.with_name(f".{path.name}.nonsep-{uuid4().hex}.tmp")


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds.

    It does not ask whose `path` is. Outside nonsep's own cache, use `write_files`.
    """
    temporary = temporary_beside(path)
    with writing_in(path.parent):
        try:
            yield temporary
            # Otherwise a power cut can leave the new name on a file with no content.
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def _line(path: Path, content: Content) -> bytes:
    return os.fsencode(f"{hashlib.sha256(content).hexdigest()}  {path.name}\n")


def _record(path: Path, content: Content) -> None:
    # In a shared folder the ledger may be another user's. The file then just never gets replaced.
    with suppress(PermissionError), path.with_name(LEDGER).open("ab") as ledger:
        ledger.write(_line(path, content))


def is_ours(path: Path) -> bool:
    """Whether `path` is a file just as nonsep wrote it."""
    with suppress(OSError):
        ledger = path.with_name(LEDGER).read_bytes()
        return not path.is_symlink() and _line(path, path.read_bytes()) in ledger
    return False


def claim(paths: Iterable[Path]) -> None:
    """Enter in the ledger files that a run's or a study's own records show to be nonsep's."""
    for path in paths:
        if path.is_file() and not is_ours(path):
            with writing_in(path.parent):
                _record(path, path.read_bytes())


def require_free(paths: Iterable[Path]) -> None:
    """Refuse if writing to any of the `paths` would replace what is somebody else's."""
    if taken := [path for path in paths if os.path.lexists(path) and not is_ours(path)]:
        others = f" The same holds for {listing(p.name for p in taken[1:])}." * (len(taken) > 1)
        raise NonsepError(
            f"{taken[0]} exists already, and nonsep has no record of writing it as it is now."
            f"{others} Nothing is overwritten. Move what is in the way, or choose another --out."
        )


def _holds(path: Path, content: Content) -> bool:
    with suppress(OSError):
        return path.stat().st_size == len(content) and path.read_bytes() == content
    return False


def write_files(contents: Mapping[Path, Content]) -> list[Path]:
    """Write all of the files, or none if one is in the way. Returns their paths.

    They are serialised in memory first. Given the path of a full disk, polars raises an error of
    its own, and HDF5 can crash the process.
    """
    changed = {path: content for path, content in contents.items() if not _holds(path, content)}
    require_free(changed)
    for path, content in changed.items():
        with atomic_write(path) as temporary:
            temporary.write_bytes(content)
            _record(path, content)
    return list(contents)


def remove(paths: Iterable[Path]) -> None:
    """Delete those of the files that are nonsep's, and any folder that is left with no other."""
    for path in filter(is_ours, paths):
        with writing_in(path.parent):
            path.unlink()
            if [each.name for each in path.parent.iterdir()] == [LEDGER]:
                path.with_name(LEDGER).unlink()
                path.parent.rmdir()


def parquet_bytes(table: pl.DataFrame) -> bytes:
    buffer = BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()
