"""Every command from the shell, and its function from Python, with peak memory.

python benchmarks/everything.py [INPUT ...] [--only COMMAND,...] [--house FILE]
    [--shell-only] [--warm-only]

"cold" starts with nothing compiled, and is measured on the tiny input alone. Python's times leave
out the first imports. `replicate` and `montecarlo` take minutes, and are timed by hand.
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

import nonsep

POLES = {"low": ["party=Left", "2:region=North"], "high": ["party=Right", "2:region=South"]}
PREAMBLE = """
import pathlib, time, nonsep
for name in nonsep.__all__: getattr(nonsep, name)
run = lambda: nonsep.open_run("run")
votes = lambda: {votes}
poles = {poles}
started = time.perf_counter()
{call}
pathlib.Path("seconds").write_text(str(time.perf_counter() - started))
"""
# Each as typed in a shell, and in Python. VOTES stands for the input.
ON_VOTES = {
    "fit": ("fit VOTES --model nonseparable", "fit(votes(), model='nonseparable', **poles)"),
    "map": ("fit VOTES --engine map", "fit(votes(), engine='map', **poles)"),
    "wnominate": ("fit VOTES --model wnominate", "fit(votes(), model='wnominate', **poles)"),
}
ON_RUN = {
    "summary": ("summary run", "summary(run())"),
    "accuracy": ("accuracy run --by member", "accuracy(run(), 'member')"),
    "report": ("report run", "write_report(run())"),
    "export": ("export run --to csv,dta,rds", "export(run(), 'csv,dta,rds')"),
    "score": ("score run few.csv", "score(run(), nonsep.read('few.csv'))"),
    "loo": ("loo run", "loo(run())"),
    "dimensions": ("dimensions run --most 4", "dimensions(run().panel, 4)"),
    "sensitivity": (
        "sensitivity run --high 1:name=NAME",
        "sensitivity(run(), high='name=' + run().panel.sessions[0].members['name'][-1])",
    ),
    "compare": ("compare run --against published", "compare(run(), 'published')"),
    "update": ("update run", "update(run())"),
}
PUBLISHED_ONLY = ("compare", "update")
ALONE = {
    "help": ("--help", "__version__"),
    "datasets": ("datasets", "datasets()"),
    "doctor": ("doctor", "doctor()"),
    "simulate": ("simulate", "simulate().write('simulated.csv')"),
    "fetch": ("fetch senate", "fetch('senate')"),
    "demo": ("demo", "fit(nonsep.demo_panel())"),
}


def source(name, folder):
    """How the shell and Python name an input, and the poles that it needs."""
    if name in ("senate", "ep5"):
        dataset, option, number = (
            ("ep", "term", 5) if name == "ep5" else ("senate", "congress", 104)
        )
        return f"{dataset} --{option} {number}", f"nonsep.load({dataset!r}, {number})", {}
    if name == "house":
        return shlex.quote(str(arguments.house)), f"nonsep.read({str(arguments.house)!r})", {}
    size = (30, 80) if name == "tiny" else (2200, 16_300)
    nonsep.simulate(members=size[0], roll_calls=size[1], seed=7).write(folder / "votes.csv")
    flags = " ".join(f"--{side} {pole}" for side, poles in POLES.items() for pole in poles)
    return f"votes.csv {flags}", "nonsep.read('votes.csv')", POLES


def measure(name, command, line, code, folder):
    def forget():
        shutil.rmtree(folder / "runs", ignore_errors=True)
        (folder / "run/sensitivity.parquet").unlink(missing_ok=True)

    cold = python = ""
    if name == "tiny" and not arguments.warm_only:
        fresh = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
        cold = f"{cli(*shlex.split(line), cwd=folder, env=fresh).seconds:.1f}"
        forget()
        cli(*shlex.split(line), cwd=folder)  # Fills the usual cache.
        forget()
    if not arguments.shell_only:
        timed(sys.executable, "-c", code, cwd=folder)
        python = f"{float((folder / 'seconds').read_text()):.2f}"
        forget()
    usage = cli(*shlex.split(line), cwd=folder)
    cells = name, command, cold, f"{usage.seconds:.1f}", python, f"{usage.megabytes:,.0f}"
    print("|", " | ".join(cells), "|", flush=True)


def keep_run(folder):
    """Keep the fit just made, and write five of its members' votes for `score`."""
    run = nonsep.open_run(next((folder / "runs").iterdir()).rename(folder / "run"))
    [session] = run.panel
    ids = session.roll_calls["roll_call_id"]
    columns = [f"V{each}" if ids.dtype.is_integer() else each for each in ids]
    votes = pl.DataFrame(session.votes[:5], columns, orient="row")
    words = votes.select(pl.all().replace_strict({1: "yea", -1: "nay", 0: "absent"}))
    words.insert_column(0, session.members["name"][:5]).write_csv(folder / "few.csv")
    return session.members["name"][-1]


def on_input(name, folder):
    typed, votes, poles = source(name, folder)
    member = ""
    for command, (line, call) in (ON_VOTES | ON_RUN).items():
        wanted = command == "fit" or not arguments.only or command in arguments.only.split(",")
        if wanted and (name in ("senate", "ep5") or command not in PUBLISHED_ONLY):
            line = line.replace("VOTES", typed).replace("NAME", shlex.quote(member))
            code = PREAMBLE.format(votes=votes, poles=poles, call=f"nonsep.{call}")
            measure(name, command, line, code, folder)
            member = member or keep_run(folder)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("inputs", nargs="*", default=["none", "tiny", "senate", "house", "ep5", "huge"])
parser.add_argument("--only", help="these commands, besides fit")
parser.add_argument(
    "--house", type=lambda text: Path(text).resolve(), help="such as H102_votes.ord"
)
parser.add_argument("--shell-only", action="store_true")
parser.add_argument("--warm-only", action="store_true")
arguments = parser.parse_args()
print(f"{machine()}\n\n| Input | Command | Cold s | Shell s | Python s | MB |\n" + "|---" * 6 + "|")
for name in arguments.inputs:
    with tempfile.TemporaryDirectory() as scratch:
        if name == "none":
            for command, (line, call) in ALONE.items():
                code = PREAMBLE.format(votes=None, poles=None, call=f"nonsep.{call}")
                measure(name, command, line, code, Path(scratch))
        elif name != "house" or arguments.house:
            on_input(name, Path(scratch))
