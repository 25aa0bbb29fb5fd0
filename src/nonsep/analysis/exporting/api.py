"""`export`: from a run to a folder of files."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from nonsep.analysis.cautions import cautions
from nonsep.analysis.exporting.formats import as_csv, as_stata
from nonsep.analysis.exporting.tables import estimates, joint_draws
from nonsep.arguments import Names, choose, whole_number
from nonsep.files import write_files
from nonsep.runs.run import Run, file_name

_KINDS = ("csv", "dta", "rds")


def _files(run: Run, kinds: tuple[str, ...], draws: int | None) -> Iterator[tuple[str, bytes]]:
    tables = estimates(run)
    if draws is not None:
        tables |= joint_draws(run, whole_number("draws", draws, 1))
    writers = {"csv": as_csv, "dta": as_stata}
    if "rds" in kinds:
        from nonsep.analysis.exporting import rds  # Here, so that CSV does not wait for it.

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
