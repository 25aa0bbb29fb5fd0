"""The map engine beside the sampler and emIRT, and fits in many dimensions.

python benchmarks/point_estimates.py [--house H110_votes.ord]    # --house needs rpy2 and emIRT
"""

import argparse
import tempfile
import time

import numpy as np
from common import cli, machine

import nonsep
from nonsep.data.screening import screen
from nonsep.inference.point import point_estimate
from nonsep.inference.scale import symmetric_root
from nonsep.models.interface import Task
from nonsep.models.item_response import NONSEPARABLE
from nonsep.peers.bridge import call
from nonsep.runs.preparation import prepare
from nonsep.runs.settings import Settings

EM_IRT = """function(votes) {
  rolls <- list(votes = votes, n = nrow(votes), m = ncol(votes))
  set.seed(1)
  time <- system.time(fit <- emIRT::binIRT(
    rolls, emIRT::getStarts(rolls$n, rolls$m, 1), emIRT::makePriors(rolls$n, rolls$m, 1),
    .control = list(threads = 1, verbose = FALSE)
  ))
  list(positions = fit$means$x, seconds = time[["elapsed"]])
}"""


def timed_fit(votes, **options):
    started = time.perf_counter()
    run = nonsep.fit(votes, engine="map", **options)
    return run, time.perf_counter() - started


def beside_the_sampler(congress):
    panel, settings = nonsep.load("senate", congress), Settings()
    point, sampled = nonsep.fit(panel, engine="map"), nonsep.fit(panel)
    for model in ("nonseparable", "separable"):
        pairs = zip(point.means(congress, model).T, sampled.means(congress, model).T, strict=True)
        print(
            f"Senate {congress}, {model}: correlations",
            *(f"{np.corrcoef(*p)[0, 1]:.4f}" for p in pairs),
        )
    task = Task(tuple(prepare(point.panel, settings)), settings, 1000)
    mode = NONSEPARABLE.mode(point.panel[congress].votes, 2, task.cap)[0]
    b = point_estimate(mode, NONSEPARABLE.specification(task), None, 1).items[:, :-1]
    weights = sampled.posterior(congress)["posterior/A"].mean(["chain", "draw"]).values
    print(
        "  A at the mode, and sampled:",
        *(a.ravel().round(2) for a in (symmetric_root(b.T @ b / len(b)), weights)),
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--house", help="a House, such as Voteview's H110_votes.ord")
arguments = parser.parse_args()
print(machine())
for congress in (90, 115):
    beside_the_sampler(congress)
if arguments.house:
    house = screen(nonsep.read(arguments.house).sessions[0])
    run, seconds = timed_fit(house, dims=1, jobs=1)
    found = call("emIRT", EM_IRT, votes=house.votes)
    r = abs(np.corrcoef(run.ideal_points["mean"], found["positions"].ravel())[0, 1])
    print(f"House: {seconds:.2f} s, binIRT {found['seconds'][0]:.2f} s; correlation {r:.4f}")
large = nonsep.simulate(members=10_000, roll_calls=1_000).panel
print(f"10,000 × 1,000, two dimensions, both models: {timed_fit(large)[1]:.1f} s")
with tempfile.TemporaryDirectory() as folder:
    for congress in (90, 109):
        usage = cli("fit", "--congress", congress, "--dims", 8, "--out", f"{folder}/{congress}")
        print(f"Senate {congress}, sampled in eight dimensions: {usage.seconds:.0f} s", flush=True)
