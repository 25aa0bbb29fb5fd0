"""From a path, a frame or an array to the grids that it holds."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xopen import xopen

from nonsep.errors import NonsepError
from nonsep.readers.formats import frames, text
from nonsep.readers.grid import Grid, check_shape
from nonsep.readers.options import Notes

# Unpacked. R's files and JSON are parsed into Python's objects, so their limits are lower.
MOST_BYTES, MOST_R_BYTES, MOST_JSON_BYTES = 600_000_000, 250_000_000, 150_000_000
_PACKED = (".gz", ".bz2", ".xz")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_R = (".rds", ".rda", ".rdata")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (*_WORKBOOKS, *_R, *_JSON, ".parquet", ".dta", ".ord", ".csv", ".tsv", ".txt", ".dat")


class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which is slow to import."""

    def itertuples(self) -> Any: ...


Source = str | os.PathLike[str] | pl.DataFrame | PandasFrame | NDArray[Any]


def path_of(source: Source) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def unpacked_name(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def grids_of(source: Source, encoding: str | None, notes: Notes) -> dict[str, Grid]:
    """The source's tables by name. A source that can hold only one calls it ""."""
    if path := path_of(source):
        with reading(path), path.open("rb") as file:
            grids = _read(file, unpacked_name(path), encoding, notes)
    elif isinstance(source, pl.DataFrame):
        grids = {"": frames.from_polars(source, notes)}
    elif isinstance(source, np.ndarray):
        grids = {"": frames.from_array(source, notes)}
    elif hasattr(source, "itertuples"):
        grids = {"": frames.from_pandas(source, notes)}
    else:
        raise NonsepError(
            f"Cannot read a {type(source).__name__}. Give a path, a polars or pandas frame, or a "
            "NumPy array."
        )
    if grids := {name: grid for name, grid in grids.items() if grid.cells.any()}:
        return grids
    raise notes.error("it holds no table, or an empty one. Check that it is the one you meant.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong. Each library has its own errors for a damaged one."""
    if not path.is_file():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise NonsepError(f"{path} {fault}. Give the path of a file, or of several.")
    try:
        yield
    except NonsepError, ImportError, MemoryError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:120] or type(error).__name__
        raise NonsepError(
            f"Cannot read {path.name} as a {path.suffix or 'text'} file ({reason}). Check that it "
            "is whole, and that its ending names its format."
        ) from error


def opened_zip(file: Path | io.BytesIO, notes: Notes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    _check_bytes(sum(each.file_size for each in archive.infolist()), PurePath(), notes)
    return archive


def _limit(name: PurePath) -> int:
    ending = name.suffix.lower()
    return MOST_R_BYTES if ending in _R else MOST_JSON_BYTES if ending in _JSON else MOST_BYTES


def _check_bytes(size: int, name: PurePath, notes: Notes) -> None:
    if size <= _limit(name):
        return
    cure = "Keep only the columns that you need, or split it into sessions, a file for each."
    if name.suffix.lower() in _R:
        path = repr(name.as_posix())
        table = f"readRDS({path})" if name.suffix.lower() == ".rds" else f"get(load({path})[1])"
        cure = f'Save it as CSV, in R: write.csv({table}, "votes.csv", row.names = FALSE)'
    elif name.suffix.lower() in _JSON:
        cure = "Save it as CSV."
    raise notes.error(f"unpacked, it is past the limit of {_limit(name) // 10**6} MB. {cure}")


def _read(file: IO[bytes], name: PurePath, encoding: str | None, notes: Notes) -> dict[str, Grid]:
    with xopen(file, "rb", threads=0) as unpacked:
        content = unpacked.read(_limit(name) + 1)
    _check_bytes(len(content), name, notes)
    if not content:
        return {}
    match name.suffix.lower():
        case ".zip":
            return _read_zip(opened_zip(io.BytesIO(content), notes), encoding, notes)
        case ending if ending in _WORKBOOKS:
            if ending in (".xlsx", ".xlsm"):
                frames.check_sheets(opened_zip(io.BytesIO(content), notes), notes)
            return frames.read_excel(content, notes)
        case ending if ending in _R:
            from nonsep.readers.formats.r import read_r

            return read_r(content, name.stem, encoding, notes)
        case ".tar" | ".tgz":
            raise notes.error("it is a tar archive. Unpack it, and give the files inside.")
        case ".parquet" | ".pq":
            return {"": frames.read_parquet(content, notes)}
        case ".dta":
            return {"": frames.read_stata(content, notes)}
        case ending if ending in _JSON:
            return text.read_json(text.as_utf8(content, encoding, notes), ending != ".json", notes)
        case ending:
            check_shape((text.count_lines(content), 1), notes)  # Decoding makes two copies.
            return {"": text.read_text(text.as_utf8(content, encoding, notes), ending, notes)}


def _read_zip(archive: zipfile.ZipFile, encoding: str | None, notes: Notes) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    for name in sorted(archive.namelist()):
        inner = unpacked_name(PurePath(name))
        if inner.suffix.lower() in _TABLES and not inner.name.startswith("."):
            with archive.open(name) as file:
                found = _read(file, inner, encoding, replace(notes, source=name))
            grids |= {f"{name} {sheet}".strip(): grid for sheet, grid in found.items()}
    return grids
