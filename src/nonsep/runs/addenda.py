"""Tables that later commands add to a run folder.

Each row carries the key of its fit and how far that had run, and lapses when the fit is replaced.
"""

from contextlib import suppress

import polars as pl

from nonsep.errors import NonsepError
from nonsep.files import claim, parquet_bytes, write_files
from nonsep.runs.run import KEYS, Run

_STAMP = ["key", "iterations"]
# Rows about the spectrum have this as their `model`, and the stamp of the fit that it came from.
SPECTRUM = "spectrum"


def _stamped(run: Run, name: str) -> pl.DataFrame | None:
    """The table, unless it is missing or the file is something else."""
    with suppress(NonsepError):
        if {*KEYS, *_STAMP} <= set((table := run.read(f"{name}.parquet")).columns):
            return table
    return None


def append(run: Run, name: str, table: pl.DataFrame) -> None:
    file = run.path / f"{name}.parquet"
    if _stamped(run, name) is not None:
        claim([file])
    stamps = run.fit.select(*KEYS, *_STAMP)
    if name != SPECTRUM and (spectrum := _stamped(run, SPECTRUM)) is not None:
        sources = stamps.join(spectrum, stamps.columns, "semi")
        stamps = pl.concat([stamps, sources.with_columns(model=pl.lit(SPECTRUM))])
    stamped = table.join(stamps, KEYS, maintain_order="left")
    write_files({file: parquet_bytes(stamped)})


def addendum(run: Run, name: str) -> pl.DataFrame | None:
    """The rows that still stand, if any do."""
    if (table := _stamped(run, name)) is None:
        return None
    table = table.join(run.fit, _STAMP, "semi", maintain_order="left")
    return None if table.is_empty() else table.drop(_STAMP)
