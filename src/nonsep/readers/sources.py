"""From a path, a frame or an array to its grid."""

import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.readers.formats import frames, text
from nonsep.readers.grid import Grid
from nonsep.readers.notes import Notes
from nonsep.readers.words import fold


class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, which is slow to import."""

    def itertuples(self) -> Any: ...


Source = str | os.PathLike[str] | pl.DataFrame | PandasFrame | NDArray[Any]


def path_of(source: Source) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def grids_of(source: Source, notes: Notes) -> dict[str, Grid]:
    """The source's tables by name. Only a workbook or an R file can have several."""
    if path := path_of(source):
        grids = _read_file(path)
    elif isinstance(source, pl.DataFrame):
        grids = {"": frames.from_polars(source, notes.source)}
    elif isinstance(source, np.ndarray):
        grids = {"": frames.from_array(source, notes.source)}
    elif hasattr(source, "itertuples"):
        grids = {"": frames.from_pandas(source, notes.source)}
    else:
        raise NonsepError(
            f"Cannot read a {type(source).__name__}. Give a path, a polars or pandas frame, or a "
            "NumPy array."
        )
    if grids := {name: grid for name, grid in grids.items() if grid.cells.any()}:
        return grids
    raise notes.error("it holds no table, or an empty one. Check that it is the one you meant.")


def choose(grids: dict[str, Grid], sheet: str | None, notes: Notes) -> str:
    """The table that was asked for, or else one that dwarfs the rest."""
    if sheet is not None and "" not in grids:
        if named := [name for name in grids if fold(name) == fold(sheet)]:
            return named[0]
        raise notes.error(f"there is no table {sheet!r}. Give --sheet one of {some(grids, 30)}.")
    largest, *others = sorted(grids, key=lambda name: -grids[name].cells.size)
    if others and grids[largest].cells.size < 5 * grids[others[0]].cells.size:
        raise notes.error(f"it holds several tables ({some(grids, 30)}). Choose with --sheet.")
    if others:
        notes.warn(f"the votes are read from {largest}, not {some(others)}. --sheet chooses.")
    return largest


def _read_file(path: Path) -> dict[str, Grid]:
    if not path.is_file():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise NonsepError(f"{path} {fault}. Give the path of a file.")
    try:
        return _read_format(path)
    except NonsepError, ImportError, MemoryError:
        raise
    except OSError as error:
        raise NonsepError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:
        # Each library fails on a damaged file in ways of its own, down to an IndexError.
        reason = str(error).partition("\n")[0][:120] or type(error).__name__
        raise NonsepError(
            f"Cannot read {path.name} as a {path.suffix or 'text'} file ({reason}). Check that it "
            "is whole, and that its ending names its format."
        ) from error


def _read_format(path: Path) -> dict[str, Grid]:
    match path.suffix.lower():
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return frames.read_excel(path)
        case ".rds" | ".rda" | ".rdata":
            from nonsep.readers.formats.r import read_r

            return read_r(path)
        case ".parquet" | ".pq":
            return {"": frames.read_parquet(path)}
        case ".dta":
            return {"": frames.read_stata(path)}
        case ".ord":
            return {"": text.read_ord(path)}
        case _:
            return {"": text.read_delimited(path)}
