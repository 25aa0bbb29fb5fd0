"""Tables that later commands add to a run folder.

Each row carries the key of its fit and how far that had run, and lapses when the fit is replaced.
"""

import polars as pl

from nonsep.files import parquet_bytes, write_bytes
from nonsep.runs.run import KEYS, Run

_STAMP = ["key", "iterations"]


def keep(run: Run, name: str, table: pl.DataFrame) -> None:
    stamped = table.join(run.fit.select(*KEYS, *_STAMP), KEYS, maintain_order="left")
    write_bytes(run.path / f"{name}.parquet", parquet_bytes(stamped))


def kept(run: Run, name: str) -> pl.DataFrame | None:
    """The rows that still stand, if any do."""
    if not (run.path / f"{name}.parquet").exists():
        return None
    table = run.read(f"{name}.parquet").join(run.fit, _STAMP, "semi", maintain_order="left")
    return None if table.is_empty() else table.drop(_STAMP)
