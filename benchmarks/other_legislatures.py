"""Time and memory beyond the Senate, from the shell.

python benchmarks/other_legislatures.py [--house FILE] [--huge]
"""

import argparse
import os
import sys
import tempfile
import timeit
from pathlib import Path

import polars as pl
from common import cli, machine, timed

import nonsep

ONE_MODEL = ("--model", "nonseparable")
# Ten times the cells of the fifth European Parliament, for the least number of iterations.
HUGE = """
import nonsep
panel = nonsep.simulate(members=2200, roll_calls=16_300).panel
try:
    nonsep.fit(panel, model="nonseparable", max_iterations=250)
except nonsep.ConvergenceError as error:
    print(error)
"""


def report(name, usage, folder=None):
    line = f"{name}: {usage.seconds:.1f} s, {usage.megabytes:,.0f} MB"
    if folder:
        run = nonsep.open_run(folder)
        farthest = run.ideal_points.select(pl.col("mean").abs().max()).item()
        line += f"; iterations {run.fit['iterations'].to_list()}, farthest member {farthest:.1f} sd"
    print(line, flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--house", type=Path, help="a House, such as Voteview's H110_votes.ord")
parser.add_argument("--huge", action="store_true", help="also simulate ten times EP5")
arguments = parser.parse_args()
print(machine())
with tempfile.TemporaryDirectory() as scratch:
    runs = {name: Path(scratch, name) for name in ("demo", "senate", "house", "ep5", "ep")}
    os.environ["NONSEP_CACHE"] = str(Path(scratch, "cache"))
    cli("demo", "--out", runs["demo"])  # These two compile.
    cli("loo", runs["demo"])
    report("fetch senate", cli("fetch", "senate"))
    seconds = min(timeit.repeat(lambda: nonsep.load("senate", 94), number=1))
    print(f"load Senate 94, the largest, from the cache: {1000 * seconds:.0f} ms")
    cli("fit", "--congress", 94, "--out", runs["senate"])
    report("loo, Senate 94, both models", cli("loo", runs["senate"]))
    if arguments.house:
        usage = cli("fit", arguments.house, "--out", runs["house"])
        report(f"fit {arguments.house.name}, both models", usage, runs["house"])
    cli("fetch", "ep")
    usage = cli("fit", "ep", "--term", 5, *ONE_MODEL, "--out", runs["ep5"])
    report("fit EP5, one model", usage, runs["ep5"])
    report("loo, EP5, one model", cli("loo", runs["ep5"]))
    report("fit EP 1-5, both models", cli("fit", "ep", "--out", runs["ep"]), runs["ep"])
    if arguments.huge:
        report("ten times EP5, one model", timed(sys.executable, "-c", HUGE))
