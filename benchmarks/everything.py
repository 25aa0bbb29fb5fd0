"""Every command from the shell and every function from Python, cold and warm, with peak memory.

python benchmarks/everything.py [INPUT ...] [--house FILE] [--only TASK,...] [--warm-only]

A cold run starts with nothing compiled. Python's times leave out the first imports. The memory is
the shell's when warm, or else Python's. The Stan engine and R's tools have benchmarks of their own.
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
from common import cli, machine, timed
from tasks import ALONE, POLES, PUBLISHED, SIMULATED, tasks_for, untimed

import nonsep
from nonsep.data.poles import describe

PROGRAM = """
import pathlib, time, nonsep
globals().update((name, getattr(nonsep, name)) for name in nonsep.__all__)
run, votes, poles = lambda: open_run("run"), lambda: {votes}, {poles}
{setup}
started = time.perf_counter()
{call}
pathlib.Path("seconds").write_text(str(time.perf_counter() - started))
"""
HEADER = "Input", "Task", "Shell, cold", "Shell", "Python, cold", "Python", "MB"


def source(name, folder):
    """How the shell and Python name an input, and the poles that it needs."""
    if name == "house":
        return shlex.quote(str(arguments.house)), f"read({str(arguments.house)!r})", {}
    if name in PUBLISHED:
        dataset, option, sessions = PUBLISHED[name]
        cli("fetch", dataset, option, sessions)
        return f"{dataset} {option} {sessions}", f"load({dataset!r}, {sessions!r})", {}
    members, roll_calls = SIMULATED[name]
    simulation = nonsep.simulate(members=members, roll_calls=roll_calls, seed=2027)
    file, _ = simulation.write(folder / "votes.csv")
    # The truth stands in for published scores.
    scores = pl.DataFrame(simulation.positions, ["nominate_dim1", "nominate_dim2"], orient="row")
    table = pl.read_csv(file, infer_schema=False)
    table[:, :2].hstack(scores).hstack(table[:, 2:]).write_csv(file)
    flags = " ".join(f"--{side} {pole}" for side, poles in POLES.items() for pole in poles)
    return f"votes.csv {flags}", "read('votes.csv')", POLES


def measure(line, program, folder):
    """The cells of one row. Each run starts without the results of the one before."""

    def once(through_shell, cold):
        made = ["runs", "copy", *["numba", "cache/report"] * cold]
        for each in made + ["cache/v1"] * (line or "").startswith(("fetch", "replicate")):
            shutil.rmtree(folder / each, ignore_errors=True)
        spectrum = ["run/spectrum.parquet"] * (line or "").startswith("spectrum")
        for each in ("run/sensitivity.parquet", "run/loo.parquet", *spectrum):
            (folder / each).unlink(missing_ok=True)
        compiled = {} if arguments.warm_only else {"NUMBA_CACHE_DIR": str(folder / "numba")}
        options = {"cwd": folder, "env": os.environ | compiled}
        if through_shell:
            usage = cli(*shlex.split(line), **options)
            return usage.seconds, usage.megabytes
        usage = timed(sys.executable, "-c", program, **options)
        return float((folder / "seconds").read_text()), usage.megabytes

    # The shell's warm run comes last, since later tasks use the run folder that it leaves.
    found = {
        (through_shell, cold): once(through_shell, cold)
        for through_shell in [False] * bool(program) + [True] * bool(line)
        for cold in [True] * (not arguments.warm_only) + [False]
    }
    order = [(through_shell, cold) for through_shell in (True, False) for cold in (True, False)]
    peak = found[bool(line), False][1]
    return [f"{found[each][0]:.2f}" if each in found else "" for each in order] + [f"{peak:,.0f}"]


def keep_run(folder):
    """Keep the fit just made, and write five members' votes for `score`. Returns a pole."""
    run = nonsep.open_run(next((folder / "runs").iterdir()).rename(folder / "run"))
    session = run.panel.sessions[0]
    ids = session.roll_calls["roll_call_id"]
    columns = [f"V{each}" if ids.dtype.is_integer() else each for each in ids]
    votes = pl.DataFrame(session.votes[:5], columns, orient="row")
    words = votes.select(pl.all().replace_strict({1: "yea", -1: "nay", 0: "absent"}))
    words.insert_column(0, session.members["name"][:5]).write_csv(folder / "few.csv")
    return describe(next(pole for pole in run.settings.poles(session.poles) if pole.side > 0))


def rows(name, folder):
    typed, votes, poles = ("", None, {}) if name == "none" else source(name, folder)
    values = {"votes": typed}
    for task, (line, call, *setup) in (ALONE if name == "none" else tasks_for(name)).items():
        if task == "fit" or not arguments.only or task in arguments.only.split(","):
            code = {"call": call and call.format(**values), "setup": "".join(setup)}
            program = call and PROGRAM.format(votes=votes, poles=poles, **code)
            yield name, task, *measure(line and line.format(**values), program, folder)
        if task == "fit":
            values["pole"] = keep_run(folder)
            ids = nonsep.open_run(folder / "run").panel.sessions[0].members["member_id"]
            values["pair"] = f"{ids[-1]} {ids[-2]}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("inputs", nargs="*", default=["none", "tiny", *PUBLISHED, "house", "huge"])
parser.add_argument("--house", type=lambda text: Path(text).resolve(), help="a .ord file")
parser.add_argument("--only", help="these tasks, besides fit")
parser.add_argument("--warm-only", action="store_true", help="for when all is compiled already")
arguments = parser.parse_args()
if "house" in arguments.inputs and not arguments.house:
    parser.error("give --house a file such as Voteview's H102_votes.ord, or name other inputs")
if missing := untimed():
    sys.exit(f"Add a task for {', '.join(missing)}.")
print(f"{machine()}. Seconds.\n\n| {' | '.join(HEADER)} |\n" + "|---" * len(HEADER) + "|")
for name in arguments.inputs:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NONSEP_CACHE"] = str(Path(scratch, "cache"))
        for row in rows(name, Path(scratch)):
            print("|", " | ".join(row), "|", flush=True)
