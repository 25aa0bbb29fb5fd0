"""The draws of members' places on one line: the spectrum, or a model's dimension."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arguments import Names, as_texts
from nonsep.data.ranges import span_of
from nonsep.data.selection import Condition, meeting
from nonsep.data.sessions import Label
from nonsep.errors import NonsepError
from nonsep.messages import log
from nonsep.runs.run import Run, Slot
from nonsep.runs.spectrum import completed, spectrum_draws

Sessions = Label | Sequence[Label] | None
Dimension = int | str | None


@dataclass(frozen=True, eq=False)
class Line:
    """One session's (draw, member) `places`, for the members at those `rows` of it."""

    session: Label
    model: str
    scale: str
    members: pl.DataFrame
    rows: NDArray[Any]
    places: NDArray[Any]

    def only(self, chosen: NDArray[Any]) -> Line:
        rows = np.arange(len(self.rows))[chosen]
        return replace(
            self, members=self.members[rows], rows=self.rows[rows], places=self.places[:, rows]
        )

    def people(self) -> pl.DataFrame:
        return self.members.select("member_id", "name", "party", "^chamber$")

    def table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """After the columns that say what the `rows` are of."""
        keys = pl.DataFrame({"session": [self.session], "scale": [self.scale]})
        return keys.join(rows, how="cross", maintain_order="right")


def summaries(draws: NDArray[Any]) -> pl.DataFrame:
    """For each column, its `mean`, `sd`, and the `lower` and `upper` ends of its 95% interval."""
    draws = draws.astype(float)
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    found = {"mean": draws.mean(0), "sd": draws.std(0, ddof=1), "lower": lower, "upper": upper}
    return pl.DataFrame(found)


def sampled_slots(run: Run, sessions: Sessions, model: str | None) -> list[Slot]:
    """The fits that a question is put to, with a warning if any had not converged."""
    slots = [_sampled_slot(run, label, model) for label in run.among(sessions)]
    warn_of_unconverged(run, slots)
    return slots


def warn_of_unconverged(run: Run, slots: Iterable[Slot]) -> None:
    failed = set(run.fit.filter(converged=False)["session", "model"].rows())
    if labels := list(dict.fromkeys(slot[0] for slot in slots if slot in failed)):
        log.warning("%s %s had not converged. Do not rely on this.", run.unit, span_of(labels))


def _sampled_slot(run: Run, label: Label, model: str | None) -> Slot:
    """By default, of the first model with draws."""
    own = run.sampled.filter(session=label)
    slot = run.select(label, model.strip().lower() if model else own["model"].first())  # type: ignore[arg-type]
    run.sampled_model(*slot)
    return slot


def _dimension(run: Run, dim: int | str) -> int:
    names = [name.casefold() for name in run.dimensions]
    known = {key: d for d, name in enumerate(names) for key in (name, str(d + 1))}
    if (key := str(dim).strip().casefold()) not in known:
        raise NonsepError(
            f"There is no dimension {dim!r}. Give a number, or one of: {', '.join(names)}."
        )
    return known[key]


def _along_spectrum(run: Run, labels: list[Label], model: str | None) -> list[Line]:
    table, found = completed(run), []
    for label in labels:
        rows, name = table.filter(session=label), f"{run.unit} {label}"
        if rows.is_empty() or model not in (None, rows["model"][0]):
            source = (
                "a fit that has converged" if rows.is_empty() else f"--model {rows['model'][0]}"
            )
            raise NonsepError(f"The spectrum of {name} needs {source}. Otherwise give --dim.")
        if len(places := spectrum_draws(rows)) == 1:
            run.sampled_model(label, rows["model"][0])
            raise NonsepError(f"The spectrum of {name} is only a point estimate. Give --dim 1.")
        if not rows["converged"][0]:
            log.warning("The spectrum of %s had not converged. Do not rely on this.", name)
        members = run.members(label)
        found.append(
            Line(label, rows["model"][0], "spectrum", members, np.arange(len(members)), places)
        )
    return found


def along_dimensions(run: Run, slot: Slot) -> list[Line]:
    """One fit's line for each of its dimensions."""
    members, theta = run.members(slot[0]), np.concatenate(run.arrays(*slot, "theta")[0])
    return [
        Line(*slot, name, members, np.arange(len(members)), theta[..., d])
        for d, name in enumerate(run.dimensions)
    ]


def lines(
    run: Run, sessions: Sessions, dim: Dimension, model: str | None, where: Names | None = None
) -> list[Line]:
    """For each session in which some members meet the conditions."""
    labels, conditions = run.among(sessions), [*map(Condition.parse, as_texts(where))]
    model = model and run.select(None, model.strip().lower())[1]
    if dim is None:
        if not run.fit["converged"].any():
            raise NonsepError("The spectrum needs a fit that has converged. Otherwise give --dim.")
        found = _along_spectrum(run, labels, model)
    else:
        d = _dimension(run, dim)
        found = [along_dimensions(run, slot)[d] for slot in sampled_slots(run, labels, model)]
    chosen = [line.only(meeting(line.members, conditions)) for line in found] if where else found
    if not any(len(line.rows) for line in chosen):
        raise NonsepError(f"No member meets {' and '.join(map(str, conditions))}.")
    return [line for line in chosen if len(line.rows)]
