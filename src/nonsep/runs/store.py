"""Writing a run folder, so that a crash at any moment leaves only whole fits in it."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from nonsep.data.containers import Panel, Session
from nonsep.files import parquet_bytes, write_bytes, writing_in
from nonsep.messages import log
from nonsep.runs.folders import CONTENTS
from nonsep.runs.results import Result
from nonsep.runs.run import (
    FORMAT,
    KEYS,
    TABLES,
    Run,
    Slot,
    draws_file,
    file_name,
    labelled,
    open_run,
)
from nonsep.runs.settings import Settings

_PACKAGES = ("nonsep", "numba", "numpy", "scipy", "polars")


class Store:
    """A locked run folder, and a copy of its tables."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.held: Run | None = open_run(path) if (path / "run.json").exists() else None
        self._tables: dict[str, pl.DataFrame] = {}
        self._order = pl.DataFrame()
        if self.held and self.held.started:
            self._tables = {name: self.held.table(name) for name in TABLES}

    def fits(self) -> dict[Slot, dict[str, Any]]:
        """Each finished fit's row of the `fit` table."""
        rows = self._tables["fit"].iter_rows(named=True) if self._tables else ()
        return {(row["session"], row["model"]): row for row in rows}

    def rows(self, name: str, slot: Slot) -> pl.DataFrame:
        return self._tables[name].filter(session=slot[0], model=slot[1])

    def plan(self, panel: Panel, settings: Settings, keys: Mapping[Slot, str]) -> None:
        """Record what the run is to hold, and set aside the fits that have other `keys`."""
        self._order = pl.DataFrame(list(keys), KEYS, orient="row")
        if stale := [slot for slot, row in self.fits().items() if row["key"] != keys.get(slot)]:
            self._set_aside(stale)
        if self.fits():
            self._rename(panel)
        sessions = [self._write_votes(session) for session in panel]
        manifest = {
            "format": FORMAT,
            "panel": {name: value for name, value in vars(panel).items() if name != "sessions"},
            "settings": asdict(settings),
            "models": list(dict.fromkeys(model for _, model in keys)),
            "sessions": sessions,
            "versions": {package: version(package) for package in _PACKAGES},
        }
        write_bytes(self.path / "run.json", json.dumps(manifest, indent=1).encode())
        used = {self.path / entry["folder"] for entry in sessions}
        for folder in set((self.path / "votes").glob("*/")) - used:
            shutil.rmtree(folder)

    def add(self, key: str, results: Mapping[Slot, Result]) -> None:
        """Store a fit, of one session or several, in place of any that did not converge."""
        if replaced := [slot for slot in results if slot in self.fits()]:
            self._drop(replaced)
        for slot, result in results.items():
            if result.posterior is not None:
                write_bytes(self.path / draws_file(*slot), result.posterior.netcdf())
        for name in TABLES:
            parts = [labelled(slot, result.tables[name]) for slot, result in results.items()]
            rows = pl.concat(parts, how="diagonal_relaxed")
            rows = rows.with_columns(key=pl.lit(key)) if name == "fit" else rows
            both = pl.concat([self._tables.get(name, rows.clear()), rows], how="diagonal_relaxed")
            self._write(name, self._order.join(both, KEYS, maintain_order="left_right"))

    def _write(self, name: str, table: pl.DataFrame) -> None:
        write_bytes(self.path / f"{name}.parquet", parquet_bytes(table))
        self._tables[name] = table

    def _rename(self, panel: Panel) -> None:
        """Take up corrected names and parties, which call for no new fit."""
        points, key = self._tables["ideal_points"], pl.col("member_id").cast(pl.String).alias("id")
        details = pl.concat(
            session.members.select(
                key,
                pl.col("name", "party").cast(pl.String),
                session=pl.lit(session.label, points["session"].dtype),
            )
            for session in panel
        )
        renamed = points.with_columns(key).update(details, ["session", "id"], include_nulls=True)
        if not (renamed := renamed.drop("id")).equals(points):
            self._write("ideal_points", renamed)

    def _drop(self, slots: list[Slot]) -> None:
        dropped = pl.DataFrame(slots, KEYS, orient="row")
        for name in reversed(TABLES):
            self._write(name, self._tables[name].join(dropped, KEYS, "anti", maintain_order="left"))
        for slot in slots:
            (self.path / draws_file(*slot)).unlink(missing_ok=True)

    def _set_aside(self, stale: list[Slot]) -> None:
        """Copy the run into `earlier/`, but for the draws that still stand, then drop `stale`."""
        target = next(p for n in count(1) if not (p := self.path / "earlier" / str(n)).exists())
        standing = [Path(draws_file(*slot)).name for slot in self.fits().keys() - stale]
        partial = target.with_name(".partial")
        with writing_in(target.parent):
            shutil.rmtree(partial, ignore_errors=True)
            others = [each.name for each in self.path.iterdir() if each.name not in CONTENTS]
            shutil.copytree(
                self.path,
                partial,
                ignore=lambda folder, _: others if Path(folder) == self.path else standing,
            )
            partial.rename(target)
        self._drop(stale)
        log.warning(
            "%d fits no longer match their votes or the sessions before them, and are fitted "
            "again. The run as it was is kept in %s.",
            len(stale),
            target,
        )

    def _write_votes(self, session: Session) -> dict[str, Any]:
        """Store a session under a name that its content decides, and describe it."""
        files = {
            "members": parquet_bytes(session.members),
            "roll_calls": parquet_bytes(session.roll_calls),
            "votes": parquet_bytes(pl.DataFrame({"votes": session.votes})),
        }
        digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
        folder = f"votes/{file_name(session.label, digest)}"
        for name, content in files.items():
            if not (file := self.path / folder / f"{name}.parquet").exists():
                write_bytes(file, content)
        return {
            "label": session.label,
            "folder": folder,
            "fingerprint": session.fingerprint,
            "notes": session.notes,
            "poles": [asdict(pole) for pole in session.poles],
        }
