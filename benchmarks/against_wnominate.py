"""NOMINATE beside R's wnominate, and beside Voteview's scores. Needs rpy2 and wnominate.

python benchmarks/against_wnominate.py [--file UN.csv] [--ep5]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import cli, machine

import nonsep
from nonsep.data.careers import Careers
from nonsep.data.screening import screen
from nonsep.models.nominate.climb import climb
from nonsep.models.nominate.loss import Objective, Point
from nonsep.peers.tools import wnominate


def correlations(ours, theirs):
    return ", ".join(
        f"{abs(np.corrcoef(a, b)[0, 1]):.3f}" for a, b in zip(ours.T, theirs.T, strict=True)
    )


def carried_on(votes, found):
    """Where R's solution leads when it is climbed to convergence."""
    likelihood = Objective(Careers((votes,), np.arange(len(votes))), 2, probit=False)
    items = np.hstack([found["midpoints"], found["spreads"]])
    start = Point(found["positions"], items, np.log([[*found["weights"], *found["beta"]]]))
    return climb(likelihood, start, 5000).point.trends


def compare(name, panel):
    session = screen(panel.sessions[0])
    found = wnominate(session.votes, np.array([0, 1]))
    started = time.perf_counter()
    run = nonsep.fit(session, model="wnominate", jobs=1)
    seconds, theirs = time.perf_counter() - started, found["seconds"][0]
    ours = run.means(session.label, "wnominate")
    cells = [
        f"{run.fit['gmp'][0]:.4f} | {found['fits'][2]:.4f}",
        correlations(ours, found["positions"]),
        correlations(ours, carried_on(session.votes, found)),
        f"{seconds:.2f} | {theirs:.1f} | {theirs / seconds:.0f}",
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def dw_nominate():
    with tempfile.TemporaryDirectory() as folder:
        usage = cli("fit", "--congress", "79-117", "--model", "dwnominate", "--out", folder)
        run = nonsep.open_run(folder)
        raw = [
            (run.means(each.label, "dwnominate"), each.members["nominate_dim1", "nominate_dim2"])
            for each in run.panel
        ]
    ours, theirs = np.vstack([a for a, _ in raw]), pl.concat(b for _, b in raw).to_numpy()
    scored = np.isfinite(theirs).all(axis=1)
    print(f"\nDW-NOMINATE, Senates 79-117: {usage.seconds:.0f} s, {usage.megabytes:.0f} MB.")
    print(f"Over {scored.sum()} seats, it correlates {correlations(ours[scored], theirs[scored])}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--file", type=Path, help="a further legislature, such as wnominate's UN data")
parser.add_argument("--ep5", action="store_true", help="also EP5, which takes R some minutes")
arguments = parser.parse_args()
nonsep.fit(nonsep.demo_panel(), model="wnominate")  # Compiles.
print(f"{machine()}\n")
print(
    "| Votes | GMP | R's | With R | With R's, climbed on | Seconds | R's | Ratio |\n"
    + "|---" * 8
    + "|"
)
for congress in (90, 99, 109):
    compare(f"Senate {congress}", nonsep.load("senate", congress))
if arguments.file:
    compare(arguments.file.stem, nonsep.read(arguments.file))
for term in (1, 5)[: 1 + arguments.ep5]:
    compare(f"EP{term}", nonsep.load("ep", term))
dw_nominate()
