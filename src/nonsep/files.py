"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import polars as pl

from nonsep.errors import NonsepError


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


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds.

    Serialise in memory and write the bytes. Given the path of a full disk, polars raises an error
    of its own, and HDF5 can crash the process.
    """
    # Beside the target, because a rename is atomic only within one file system.
    temporary = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    with writing_in(path.parent):
        try:
            yield temporary
            # Otherwise a power cut can leave the new name on a file with no content.
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    with atomic_write(path) as temporary:
        temporary.write_bytes(content)


def parquet_bytes(table: pl.DataFrame) -> bytes:
    buffer = BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()
