"""Exporting a run. Each table can be used alone, so each row carries its warnings."""

from collections.abc import Iterator
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from nonsep.arguments import Names, choose, whole_number
from nonsep.data.columns import SEAT
from nonsep.data.sessions import Label
from nonsep.errors import NonsepError
from nonsep.files import write_files
from nonsep.questions.cautions import cautions
from nonsep.questions.standing import rank_summaries
from nonsep.runs.run import KEYS, OWN_TABLES, Run, file_name, labelled
from nonsep.runs.spectrum import completed, has_spectrum, spectrum_draws
from nonsep.runs.tidy import long_form

# A spreadsheet runs a cell that starts so, unless the cell is a number.
_FORMULA, _NUMBER = r"^\s*[=+\-@]|^[\t\r]", r"^[+-]?\d+(\.\d+)?$"
_KINDS = ("csv", "dta", "rds")


def as_csv(table: pl.DataFrame) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs. Text like a formula gets a leading '."""
    text = cs.string()
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    safe = pl.when(runs).then(text.str.replace("^", "'")).otherwise(text).name.keep()
    buffer = BytesIO()
    table.with_columns(safe).write_csv(buffer, include_bom=True)
    return buffer.getvalue()


def as_stata(table: pl.DataFrame) -> bytes:
    """For Stata 14 and later, which has no booleans, and whose missing text is empty."""
    plain = table.with_columns(cs.boolean().cast(pl.Int8), cs.string().fill_null(""))
    buffer = BytesIO()
    plain.to_pandas().to_stata(buffer, write_index=False, version=118)
    return buffer.getvalue()


def _marks(run: Run) -> pl.DataFrame:
    """A row per fit and dimension."""
    marks = run.fit.select(*KEYS, "converged", "anchored").explode("anchored")
    dim = pl.int_range(1, pl.len() + 1).over(KEYS)
    return marks.select(*KEYS, "converged", dim=dim, weakly_anchored=~pl.col("anchored"))


def _members(run: Run, label: Label) -> pl.DataFrame:
    members = run.members(label)
    details = [name for name in SEAT if name in members.columns]
    return members.select("member_id", "person_id", "name", "party", *details)


def _rank_bounds(draws: NDArray[Any] | None) -> dict[str, pl.Expr]:
    """Rank 1 is the lowest. Its interval comes from ranking the members in each draw."""
    if draws is None:
        return dict.fromkeys(["rank_lower", "rank_upper"], pl.lit(None, pl.Int64))
    ranks = rank_summaries(draws)
    return {f"rank_{end}": pl.lit(ranks[end]) for end in ("lower", "upper")}


def _points(run: Run, label: Label, model: str) -> pl.DataFrame:
    points = run.ideal_points.filter(session=label, model=model)
    theta = None
    if run.sampled.filter(session=label, model=model).height:
        theta = np.concatenate(run.arrays(label, model, "theta")[0])
    members = _members(run, label)
    each = members[np.arange(members.height).repeat(run.settings.dims)]
    return pl.concat(
        [points.select(KEYS), each, points.drop(*KEYS, *members.columns, strict=False)],
        how="horizontal",
    ).with_columns(
        rank=pl.col("mean").rank("min").over("dim").cast(pl.Int64), **_rank_bounds(theta)
    )


def _spectrum(run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    draws, members = spectrum_draws(rows), _members(run, rows["session"][0])
    rest = rows.drop("session", "model", "draws", *members.columns, strict=False)
    return pl.concat([rows.select("session"), members, rest], how="horizontal").with_columns(
        rank=pl.col("mean").rank("min").cast(pl.Int64),
        **_rank_bounds(draws if len(draws) > 1 else None),
    )


def estimates(run: Run) -> dict[str, pl.DataFrame]:
    fits = run.fit.select(*KEYS, "converged")
    points = pl.concat((_points(run, *slot) for slot in fits[KEYS].rows()), how="diagonal_relaxed")
    points = points.join(_marks(run), [*KEYS, "dim"], maintain_order="left")
    names = run.with_names(points.select("model", "dim"))["dim"].cast(pl.String)
    sessions = completed(run).partition_by("session") if has_spectrum(run) else []
    spectra = [_spectrum(run, rows) for rows in sessions]
    return {
        **({"spectrum": pl.concat(spectra, how="diagonal_relaxed")} if spectra else {}),
        "ideal_points": points.with_columns(dimension=names),
        **{
            name: getattr(run, name).join(fits, KEYS, maintain_order="left")
            for name in ("weights", "coefficients", "roll_calls")
        },
        **{
            name: run.table(name).join(fits, KEYS, maintain_order="left")
            for name in OWN_TABLES
            if run.has(name)
        },
        "fit": run.fit.drop("anchored", "overlapping", "key", "draws_digest"),
    }


def joint_draws(run: Run, count: int) -> dict[str, pl.DataFrame]:
    """`count` evenly spaced draws of θ and of A. In one fit, a `draw` is the same in both."""
    points, weights = [], []
    if run.sampled.is_empty():
        raise NonsepError("This run has only point estimates, and no posterior draws.")
    dims = range(1, run.settings.dims + 1)
    dim, row, column = (pl.DataFrame({name: dims}) for name in ("dim", "row", "column"))
    for slot in run.sampled.select(KEYS).rows():
        theta, a = map(np.concatenate, run.arrays(*slot, "theta", "A"))
        if count > len(theta):
            raise NonsepError(f"A fit stores {len(theta):,} draws, so {count:,} cannot be given.")
        chosen = np.arange(count) * len(theta) // count
        draw = pl.DataFrame({"draw": range(1, count + 1)})
        members = run.members(slot[0]).select("member_id", "person_id")
        points.append(labelled(slot, long_form("theta", theta[chosen], draw, members, dim)))
        weights.append(labelled(slot, long_form("A", a[chosen], draw, row, column)))
    marks = _marks(run)
    tables = (pl.concat(each, how="vertical_relaxed") for each in (points, weights))
    fits = marks.group_by(KEYS).agg(pl.col("converged").all(), pl.col("weakly_anchored").any())
    return {
        "draws": next(tables).join(marks, [*KEYS, "dim"], maintain_order="left"),
        "weight_draws": next(tables).join(fits, KEYS, maintain_order="left"),
    }


def _files(run: Run, kinds: tuple[str, ...], draws: int | None) -> Iterator[tuple[str, bytes]]:
    tables = estimates(run)
    if draws is not None:
        tables |= joint_draws(run, whole_number("draws", draws, 1))
    writers = {"csv": as_csv, "dta": as_stata}
    if "rds" in kinds:
        from nonsep.publishing import rds  # Here, so that CSV does not wait for it.

        writers["rds"] = rds.as_rds
        for session in run.panel:
            yield f"{file_name('rollcall', session.label)}.rds", rds.as_rollcall(run.panel, session)
    for kind in kinds:
        yield from ((f"{name}.{kind}", writers[kind](table)) for name, table in tables.items())
    credit = [f"The votes: {run.panel.citation}"] if run.panel.citation else []
    yield "README-nonsep.txt", "\n\n".join([*cautions(run), *credit, ""]).encode()


def export(
    run: Run, to: Names = "csv", *, draws: int | None = None, out: str | PathLike[str] | None = None
) -> list[Path]:
    """Write a run's estimates for another program, and return the files.

    Args:
        run: From `fit` or `open_run`.
        to: "csv", "dta" (Stata), "rds", or a list. "rds" also gives each session's votes as a pscl
            `rollcall`.
        draws: How many joint posterior draws to add, in long form.
        out: The folder. By default, `export` in the run.
    """
    folder = Path(out or run.path / "export").expanduser()
    files = _files(run, choose("format", to, _KINDS), draws)
    return write_files({folder / name: content for name, content in files})
