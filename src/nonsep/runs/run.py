"""Reading a run folder."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.data.sessions import Label, Panel, Pole, Session, as_html
from nonsep.errors import NonsepError
from nonsep.files import writing_in
from nonsep.models import find
from nonsep.models.interface import Model, Stored
from nonsep.models.item_response import ItemResponse
from nonsep.runs.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

FORMAT = 2
# Only some models have these.
_OF_CHAMBERS, _OF_ISSUES = ("chambers", "bridges"), ("issue_spreads", "issue_offsets")
OWN_TABLES = (*_OF_CHAMBERS, *_OF_ISSUES)
# A fit counts once it has its row in the last of these, which is therefore written last.
TABLES = (*OWN_TABLES, "weights", "ideal_points", "roll_calls", "coefficients", "fit")
ADDENDA = ("spectrum", "loo", "comparison", "comparison_members", "sensitivity")
VOTE_TABLES = ("members", "roll_calls", "votes")
KEYS = ["session", "model"]
_MANIFEST = {"panel": dict, "settings": dict, "models": list, "sessions": list, "versions": dict}

Slot = tuple[Label, str]


def file_name(*parts: Label) -> str:
    """A name that is safe on any file system, whatever a session is called."""
    return "-".join(quote(str(part), safe="") for part in parts)


def in_words(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in versions.items())


def labelled(slot: Slot, table: pl.DataFrame) -> pl.DataFrame:
    """`table`, after the columns that say which fit it is of."""
    keys = pl.DataFrame([slot], KEYS, orient="row")
    return keys.join(table, how="cross", maintain_order="right")


def draws_file(session: Label, model: str) -> str:
    return f"draws/{file_name(session, model)}.nc"


@dataclass(frozen=True, eq=False)
class Run:
    """The fits in a run folder. The tables are polars frames, read when they are asked for.

    Attributes:
        path: The folder.
        manifest: The contents of its `run.json`.
    """

    path: Path
    manifest: dict[str, Any] = field(repr=False)
    _sessions: dict[Label, Session] = field(default_factory=dict, init=False, repr=False)
    _details: dict[str, pl.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def _repr_html_(self) -> str:
        about, columns = self.manifest["panel"], ["members", "roll_calls", "converged", "apre"]
        table = self.fit.select(*KEYS, *columns) if self.started else pl.DataFrame()
        return as_html(about["title"] or about["name"], f"A run in {self.path}", table)

    @cached_property
    def settings(self) -> Settings:
        return Settings.of({k: v for k, v in self.manifest["settings"].items() if k != "shared_a"})

    @property
    def models(self) -> list[Model]:
        return [self.model(name) for name in self.manifest["models"]]

    def model(self, name: str) -> Model:
        """As the run's settings make it."""
        return find(name).under(self.settings)

    @property
    def drifting_scale(self) -> bool:
        """Whether it has a joint fit with an A for each session, which format 1 allowed."""
        shared = self.manifest["settings"].get("shared_a", True)
        return not shared and any("omega" in model.options for model in self.models)

    @property
    def started(self) -> bool:
        """Whether any fit is finished."""
        return (self.path / "fit.parquet").exists() and not self.read("fit.parquet").is_empty()

    @property
    def fit(self) -> pl.DataFrame:
        """A row per session and model: sizes, convergence and fit statistics."""
        return self.table("fit")

    @property
    def sampled(self) -> pl.DataFrame:
        """The rows of `fit` that have posterior draws."""
        return self.fit.drop_nulls("least_ess")

    @property
    def weights(self) -> pl.DataFrame:
        """A, and the quantities derived from it."""
        return self.table("weights")

    @property
    def ideal_points(self) -> pl.DataFrame:
        """A row per session, model, member and dimension."""
        return self.table("ideal_points")

    @property
    def roll_calls(self) -> pl.DataFrame:
        """Each roll call's parameters, with its date, bill and description where it has any."""
        return self.with_details(self.table("roll_calls"))

    @property
    def coefficients(self) -> pl.DataFrame:
        """How far the poles, the residual and any covariates move an ideal point."""
        return self.table("coefficients")

    @property
    def chambers(self) -> pl.DataFrame:
        """The `shift` and the `stretch` of each chamber against the largest, over all sessions."""
        return self.table("chambers").drop("session").unique(maintain_order=True)

    @property
    def bridges(self) -> pl.DataFrame:
        """Who and what ties the chambers together, with their votes in each session and chamber."""
        return self.table("bridges")

    @property
    def issue_spreads(self) -> pl.DataFrame:
        """How far members depart from their usual positions on each issue, over all sessions."""
        return self.table("issue_spreads").drop("session").unique(maintain_order=True)

    @property
    def issue_offsets(self) -> pl.DataFrame:
        """Each member's departure on each issue."""
        return self.table("issue_offsets")

    @property
    def spectrum(self) -> pl.DataFrame:
        """Who is left of whom. See `nonsep.spectrum`, which works it out if the run lacks it."""
        from nonsep.runs.spectrum import spectrum

        return spectrum(self)

    @property
    def unit(self) -> str:
        """What a session is called, such as Congress."""
        return str(self.manifest["panel"]["unit"])

    @property
    def labels(self) -> list[Label]:
        """The sessions that have a finished fit, in order."""
        return self.fit["session"].unique(maintain_order=True).to_list()

    @property
    def dimensions(self) -> list[str]:
        """A name for each dimension: the registry's, where the default poles define it.

        These names do not apply to a model with `axes` of its own.
        """
        settings, named = self.settings, dict(enumerate(self.manifest["panel"]["dimensions"], 1))
        default = {pole["dim"] for s in self.manifest["sessions"] for pole in s["poles"]}
        default = (default & named.keys()) - {pole.dim for pole in settings.own_poles}
        return [named[d] if d in default else f"dimension {d}" for d in range(1, settings.dims + 1)]

    def with_names(self, table: pl.DataFrame) -> pl.DataFrame:
        """For a reader: dimensions' names in place of their numbers in `dim` and `parameter`."""
        names = {d: n for d, n in enumerate(self.dimensions, 1) if n != f"dimension {d}"}
        own = [model.name for model in self.models if not model.axes]
        applies = pl.col("model").is_in(own) if "model" in table.columns else pl.lit(bool(own))
        for column in {"dim", "parameter"}.intersection(table.columns if names else ()):
            text = named = pl.col(column).cast(pl.String)
            for d, name in names.items():
                named = named.str.replace_all(rf"\b{d}\b", name)
            table = table.with_columns(pl.when(applies).then(named).otherwise(text))
        return table

    def with_details(self, table: pl.DataFrame) -> pl.DataFrame:
        """With the date and the texts of the roll call that each row is of."""
        from nonsep.runs import tidy

        return tidy.with_details(self, table)

    def members(self, session: Label) -> pl.DataFrame:
        """Those who were fitted in one session, with all their details."""
        return self.vote_table(session, "members")

    def session(self, label: Label) -> Session:
        """One session of `panel`, without reading the rest."""
        if label not in self._sessions:
            self._sessions[label] = self._session(self._entry(label))
        return self._sessions[label]

    @cached_property
    def panel(self) -> Panel:
        """The screened votes that were fitted."""
        about = self.manifest["panel"] | {"dimensions": tuple(self.manifest["panel"]["dimensions"])}
        return Panel(
            sessions=tuple(self.session(each["label"]) for each in self.manifest["sessions"]),
            **about,
        )

    def has(self, name: str) -> bool:
        """Whether there is such a table."""
        if name in _OF_ISSUES:
            due = any("issue" in model.options for model in self.models)
        elif name in _OF_CHAMBERS:
            sessions = self.manifest["sessions"]
            due = len({c for s in sessions for c in s.get("chambers") or [s.get("chamber")]}) > 1
        else:
            return True
        return due and (self.path / f"{name}.parquet").exists()

    def table(self, name: str) -> pl.DataFrame:
        """One of the folder's tables, with the rows of finished fits alone."""
        if not self.started:
            raise NonsepError(f"No session in {self.path} is finished. Run the same fit again.")
        if not self.has(name):
            needs = "--model issues" if name in _OF_ISSUES else "several chambers"
            raise NonsepError(f"This run has no {name}. Those come from a fit with {needs}.")
        fit = self.read("fit.parquet")
        if name == "fit" and "revision" not in fit.columns:  # Format 1.
            return fit.with_columns(
                dimensions_seen=pl.lit(None, pl.Int64),
                revision=pl.lit(1, pl.Int64),
                versions=pl.lit(in_words(self.manifest["versions"])),
                draws_digest=pl.lit(None, pl.String),
            )
        if name == "fit":
            return fit
        return self.read(f"{name}.parquet").join(fit, KEYS, "semi", maintain_order="left")

    def means(self, session: Label, model: str) -> NDArray[np.float64]:
        """(N, D): one fit's ideal points, in the order of its session's members."""
        points = self.ideal_points.filter(session=session, model=model)
        return points["mean"].to_numpy().reshape(-1, self.settings.dims)

    def stored(self, session: Label, model: str) -> Stored:
        """One fit, as its model's methods take it."""
        held, own = self.session(session), {"session": session, "model": model}
        items = (
            self.table("roll_calls")
            .filter(**own)["mean"]
            .to_numpy()
            .reshape(len(held.roll_calls), -1)
        )
        weights = dict(self.weights.filter(**own)["parameter", "mean"].rows())
        draws = partial(self.arrays, session, model) if self.sampled.filter(**own).height else None
        return Stored(held, self.means(session, model), items, weights, draws)

    def sampled_model(self, session: Label, model: str) -> ItemResponse:
        """The model of a fit that must have draws."""
        found = self.model(model)
        if (
            not isinstance(found, ItemResponse)
            or self.sampled.filter(session=session, model=model).is_empty()
        ):
            raise NonsepError(f"This {model} fit is a point estimate, and has no posterior draws.")
        return found

    def posterior(
        self,
        session: Label | None = None,
        model: str | None = None,
        *,
        by_name: bool = False,
        observed_data: bool = False,
        log_likelihood: bool = False,
        posterior_predictive: bool = False,
    ) -> xr.DataTree:
        """The stored draws and the sampler's statistics, ready for ArviZ.

        By default they are of the first session and model. Members and roll calls are labelled by
        their ids, or `by_name`, by their names and descriptions. Each other option adds ArviZ's
        group of that name. The last two hold a value for every draw of every vote.
        """
        from nonsep.runs.posterior import tree_of, vote_groups  # Reading tables needs neither.

        slot = self.select(session, model)
        with self.reading_draws(*slot) as file:
            tree = tree_of(file, self.panel[slot[0]], by_name)
        asked = {
            "observed_data": observed_data,
            "log_likelihood": log_likelihood,
            "posterior_predictive": posterior_predictive,
        }
        if groups := [name for name, wanted in asked.items() if wanted]:
            fit = self.sampled_model(*slot), self.stored(*slot), self.panel[slot[0]]
            tree.update(vote_groups(*fit, self.settings.seed, groups).children)
        return tree

    def draws(
        self,
        variable: str = "theta",
        *,
        session: Label | Sequence[Label] | None = None,
        model: str | None = None,
    ) -> pl.DataFrame:
        """The stored draws in long form, with a row for each value.

        Args:
            variable: "theta" for the ideal points, "spectrum", or another of `posterior`, such as
                "A".
            session, model: By default, all that have draws.

        Returns:
            The `session`, `model`, `chain` and `draw`, a column for each of the variable's axes,
            such as `member_id` and `dim`, and the values under the variable's name.
        """
        from nonsep.runs import tidy

        return tidy.draws(self, variable, self.among(session), model)

    def arrays(self, session: Label, model: str, *names: str) -> list[NDArray[Any]]:
        """Some variables of `posterior`, as plain arrays."""
        import h5py  # Likewise.

        with self.reading_draws(session, model) as file, h5py.File(file) as opened:
            return [opened["posterior"][name][()] for name in names]

    def among(self, sessions: Label | Sequence[Label] | None) -> list[Label]:
        """The labels of one finished session, of several or of a range. None stands for all."""
        from nonsep.runs import tidy

        return tidy.among(self, sessions)

    def select(self, session: Label | None, model: str | None) -> Slot:
        """The first finished fit of that `session` and `model`. None matches any."""
        held: list[Slot] = self.fit.select(KEYS).rows()
        for label, name in held:
            if (session is None or str(session) == str(label)) and model in (None, name):
                return label, name
        sessions, models = (", ".join(map(str, dict.fromkeys(c))) for c in zip(*held, strict=True))
        asked = " and ".join(repr(part) for part in (session, model) if part is not None)
        raise NonsepError(f"This run has no fit for {asked}. It has {models} for {sessions}.")

    def save(self, path: str | PathLike[str]) -> Run:
        """Copy the run to a new folder."""
        target = Path(path).expanduser()
        if target.exists():
            raise NonsepError(f"{target} exists already. Choose a new folder.")
        with writing_in(target.parent):
            shutil.copytree(self.path, target)
        return open_run(target)

    def read(self, name: str) -> pl.DataFrame:
        """A Parquet file of the folder, as it is."""
        try:
            return pl.read_parquet((self.path / name).read_bytes())
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _damaged(self.path / name, error) from error

    def vote_table(self, session: Label, name: str) -> pl.DataFrame:
        """A session's "members", "roll_calls" or "votes" as stored, without reading the others."""
        file = f"{self._entry(session)['folder']}/{name}.parquet"
        if name == "votes":  # The session holds these, in its own form.
            return self.read(file)
        if file not in self._details:
            self._details[file] = self.read(file)
        return self._details[file]

    @contextmanager
    def reading_draws(self, session: Label | None, model: str | None) -> Iterator[Path]:
        """One fit's file of draws, which is blamed for whatever goes wrong in reading it."""
        session, model = self.select(session, model)
        self.sampled_model(session, model)
        file = self.path / draws_file(session, model)
        try:
            yield file
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise _damaged(file, error, "run the same fit again") from error

    def _entry(self, label: Label) -> dict[str, Any]:
        entries = {str(each["label"]): each for each in self.manifest["sessions"]}
        return dict(entries.get(str(label)) or entries[str(self.among(label)[0])])

    def _session(self, entry: dict[str, Any]) -> Session:
        members, roll_calls, votes = (self.vote_table(entry["label"], name) for name in VOTE_TABLES)
        cells = votes["ballots" if "ballots" in votes.columns else "votes"]  # Format 1 has votes.
        return Session.of_ballots(
            entry["label"],
            np.array(cells.to_numpy(), np.int8, order="C"),
            members,
            roll_calls,
            tuple(Pole(**pole) for pole in entry["poles"]),
            entry["fingerprint"],
            tuple(entry["notes"]),
            chamber=entry.get("chamber"),
            chambers=tuple(entry.get("chambers", ())),
            middle=self.settings.abstentions == "middle",
        )


def _damaged(
    file: Path, error: Exception, cure: str = "fit again into a new folder"
) -> NonsepError:
    state = "damaged" if file.exists() else "missing"
    return NonsepError(f"{file} is {state}. Restore it, or {cure}. ({error})")


def open_run(path: str | PathLike[str]) -> Run:
    """Open a folder that `fit` wrote."""
    file = Path(path).expanduser() / "run.json"
    try:
        manifest = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        if (file.parent / "fit.parquet").exists() and file.exists():
            raise _damaged(file, error) from error
        manifest = None
    found = manifest if isinstance(manifest, dict) else {}
    if isinstance(version := found.get("format"), int) and version > FORMAT and "panel" in found:
        raise NonsepError(
            f"{path} is in format {version}, from a later nonsep. Upgrade to open it."
        )
    if not all(isinstance(found.get(name), kind) for name, kind in _MANIFEST.items()):
        fault = "its run.json is not nonsep's" if file.exists() else "it has no run.json"
        raise NonsepError(f"{path} is not a run: {fault}. Name a folder that fit wrote.")
    return Run(file.parent, found)
