"""Writing a run folder, so that a crash at any moment leaves only whole fits in it."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from nonsep.data.ballots import Ballot
from nonsep.data.sessions import Panel, Session
from nonsep.files import (
    Content,
    claim,
    parquet_bytes,
    remove,
    require_free,
    temporary_beside,
    write_files,
    writing_in,
)
from nonsep.messages import log
from nonsep.models import find
from nonsep.models.interface import Fit, Model, Prepared
from nonsep.numerics.compiled import source_digest
from nonsep.runs.addenda import SPECTRUM, addendum, append
from nonsep.runs.results import netcdf, tabulate
from nonsep.runs.run import (
    ADDENDA,
    FORMAT,
    KEYS,
    OWN_TABLES,
    TABLES,
    VOTE_TABLES,
    Run,
    Slot,
    draws_file,
    file_name,
    in_words,
    labelled,
    open_run,
)
from nonsep.runs.settings import Settings


@cache
def versions() -> dict[str, str]:
    packages = ("nonsep", "numba", "numpy", "scipy", "polars")
    return {name: version(name) for name in packages} | {"kernels": source_digest()}


def _digest(content: Content) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class Store:
    """A locked run folder, and a copy of its tables."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.held: Run | None = open_run(path) if (path / "run.json").exists() else None
        self._tables: dict[str, pl.DataFrame] = {}
        self._order = pl.DataFrame()
        # Each finished fit's row of the `fit` table.
        self.fits: dict[Slot, dict[str, Any]] = {}
        if self.held and self.held.started:
            for name in filter(self.held.has, TABLES):
                self._hold(name, self.held.table(name))
        claim(self._records())

    def _votes(self) -> list[Path]:
        """The files of the votes that were found here."""
        folders = [each["folder"] for each in self.held.manifest["sessions"]] if self.held else []
        return [self.path / each / f"{name}.parquet" for each in folders for name in VOTE_TABLES]

    def _records(self) -> list[Path]:
        """All the files of the run that was found here, but for its draws."""
        tables = (self.path / f"{name}.parquet" for name in self._tables)
        return [self.path / "run.json", *tables, *self._votes()] if self.held else []

    def _draws(self, slots: Iterable[Slot]) -> list[Path]:
        """Of those finished fits that have any."""
        sampled = (slot for slot in slots if self.fits[slot]["least_ess"] is not None)
        return [self.path / draws_file(*slot) for slot in sampled]

    def rows(self, name: str, slot: Slot) -> pl.DataFrame:
        return self._tables[name].filter(session=slot[0], model=slot[1])

    def plan(self, panel: Panel, settings: Settings, keys: Mapping[Slot, str]) -> None:
        """Record what the run is to hold, and set aside the fits that cannot stay in it.

        Those are the ones with other `keys`, or whose draws are not as they were written.
        """
        self._order = pl.DataFrame(list(keys), KEYS, orient="row")
        require_free(self.path / draws_file(*slot) for slot in keys if slot not in self.fits)
        require_free(
            self.path / f"{name}.parquet"
            for name in TABLES
            if not self.fits and name not in OWN_TABLES
        )
        stale = {slot: why for slot in self.fits if (why := self._fault(slot, keys.get(slot)))}
        if stale:
            self._set_aside(stale)
        if self.fits:
            self._rename(panel)
        sessions = [self._write_votes(session) for session in panel]
        manifest = {
            "format": FORMAT,
            "panel": {name: value for name, value in vars(panel).items() if name != "sessions"},
            "settings": asdict(settings),
            "models": list(dict.fromkeys(model for _, model in keys)),
            "sessions": sessions,
            "versions": self.held.manifest["versions"] if self.held and self.fits else versions(),
        }
        write_files({self.path / "run.json": json.dumps(manifest, indent=1).encode()})
        used = {self.path / entry["folder"] for entry in sessions}
        remove(file for file in self._votes() if file.parent not in used)

    def _fault(self, slot: Slot, key: str | None) -> str | None:
        """Why a finished fit must be made again, if it must."""
        row = self.fits[slot]
        if row["revision"] != find(slot[1]).revision:
            return "were made by another revision of their model"
        if row["key"] != key:
            return "no longer match their votes or the sessions before them"
        for file in self._draws([slot]):
            if not file.is_file() or _digest(file.read_bytes()) != row["draws_digest"]:
                return "have lost or damaged draws"
        return None

    def add(self, key: str, model: Model, fits: Mapping[Prepared, Fit], seconds: float) -> None:
        """Store a fit, of one session or several, in place of any that did not converge."""
        slots = [(each.session.label, model.name) for each in fits]
        if replaced := [slot for slot in slots if slot in self.fits]:
            self._drop(replaced)
        results = {}
        for slot, (prepared, fit) in zip(slots, fits.items(), strict=True):
            results[slot], digest = tabulate(model, prepared, fit), None
            if fit.draws:
                content = netcdf(fit, prepared.session)
                write_files({self.path / draws_file(*slot): content})
                digest = _digest(content)
            results[slot]["fit"] = results[slot]["fit"].with_columns(
                seconds=seconds / len(fits),
                key=pl.lit(key),
                revision=pl.lit(model.revision, pl.Int64),
                versions=pl.lit(in_words(versions())),
                draws_digest=pl.lit(digest, pl.String),
            )
        for name in (name for name in TABLES if name in results[slots[0]]):
            parts = [labelled(slot, tables[name]) for slot, tables in results.items()]
            rows = pl.concat(parts, how="diagonal_relaxed")
            both = pl.concat([self._tables.get(name, rows.clear()), rows], how="diagonal_relaxed")
            self._write(name, self._order.join(both, KEYS, maintain_order="left_right"))

    def _write(self, name: str, table: pl.DataFrame) -> None:
        write_files({self.path / f"{name}.parquet": parquet_bytes(table)})
        self._hold(name, table)

    def _hold(self, name: str, table: pl.DataFrame) -> None:
        self._tables[name] = table
        if name == "fit":
            self.fits = table.rows_by_key(KEYS, named=True, unique=True)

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

        def renamed(rows: pl.DataFrame) -> pl.DataFrame:
            keyed = rows.with_columns(key)
            return keyed.update(details, ["session", "id"], include_nulls=True).drop("id")

        if not renamed(points).equals(points):
            for name, rows in self._tables.items():
                if "member_id" in rows.columns:
                    self._write(name, renamed(rows))
            if self.held and (spectrum := addendum(self.held, SPECTRUM)) is not None:
                append(self.held, SPECTRUM, renamed(spectrum))

    def _drop(self, slots: list[Slot]) -> None:
        dropped, draws = pl.DataFrame(slots, KEYS, orient="row"), self._draws(slots)
        claim(draws)
        for name in (name for name in reversed(TABLES) if name in self._tables):
            self._write(name, self._tables[name].join(dropped, KEYS, "anti", maintain_order="left"))
        remove(draws)

    def _set_aside(self, stale: Mapping[Slot, str]) -> None:
        """Copy the run into `earlier/`, but for the draws that still stand, then drop `stale`."""
        target = next(p for n in count(1) if not (p := self.path / "earlier" / str(n)).exists())
        partial = temporary_beside(target)
        added = (self.path / f"{name}.parquet" for name in ADDENDA)
        for file in filter(Path.is_file, [*self._records(), *added, *self._draws(stale)]):
            with writing_in((copy := partial / file.relative_to(self.path)).parent):
                shutil.copyfile(file, copy)
        with writing_in(target.parent):
            partial.rename(target)
        self._drop(list(stale))
        for reason, number in Counter(stale.values()).items():
            log.warning("%d of the run's fits %s, and are made again.", number, reason)
        log.warning("The run as it was is kept in %s.", target)

    def _write_votes(self, session: Session) -> dict[str, Any]:
        """Store a session under a name that its content decides, and describe it."""
        tables = session.members, session.roll_calls, pl.DataFrame({"ballots": session.ballots})
        files = dict(zip(VOTE_TABLES, map(parquet_bytes, tables), strict=True))
        digest = _digest(b"".join(files.values()))[:8]
        folder = f"votes/{file_name(session.label, digest)}"
        write_files({self.path / folder / f"{name}.parquet": each for name, each in files.items()})
        return {
            "label": session.label,
            "chamber": session.chamber,
            "chambers": session.chambers,
            "abstentions": int((session.ballots == Ballot.ABSTAINED.value).sum()),
            "folder": folder,
            "fingerprint": session.fingerprint,
            "notes": session.notes,
            "poles": [asdict(pole) for pole in session.poles],
        }
