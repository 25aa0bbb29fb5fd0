"""Effective draws per CPU second, beside pscl::ideal on the same votes. Needs Rscript and pscl.

python benchmarks/against_ideal.py [CONGRESS ...] [--house FILE] [--seeds N]
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import machine, task_for, worst_ess
from threadpoolctl import threadpool_limits

import nonsep
from nonsep.models.item_response import NONSEPARABLE
from nonsep.models.posterior import sample_task


def ideal(votes, seed):
    with tempfile.TemporaryDirectory() as folder:
        votes.tofile(Path(folder, "votes"))
        script = Path(__file__).with_name("ideal.R")
        command = ["Rscript", script, folder, str(len(votes)), str(seed)]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        written = np.fromfile(Path(folder, "draws"))
    return written[0], worst_ess(written[1:].reshape(1, -1, len(votes), 2))


def native(task):
    """A whole default fit: the start, four warm-ups, and sampling with its checks."""
    started = time.process_time()
    sampled = sample_task(NONSEPARABLE, task)
    return time.process_time() - started, worst_ess(sampled.oriented.restated.positions())


def compare(name, panel, seeds):
    tasks = [task_for(panel, seed=seed) for seed in range(1, seeds + 1)]
    votes = tasks[0].sessions[0].session.votes
    rates = {}
    for sampler, runs in (
        ("pscl::ideal", [ideal(votes, seed) for seed in range(1, seeds + 1)]),
        ("nonsep", [native(task) for task in tasks]),
    ):
        seconds, ess = np.mean(runs, axis=0)
        rates[sampler] = ess / seconds
        print(f"| {name} | {sampler} | {seconds:.1f} | {ess:.0f} | {ess / seconds:.2f} |", end="")
        print(f" {rates[sampler] / rates['pscl::ideal']:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("congress", nargs="*", type=int, default=[90])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--house", help="a House, such as Voteview's H110_votes.ord")
    arguments = parser.parse_args()
    sample_task(NONSEPARABLE, task_for(nonsep.simulate().panel))  # Compiles.
    print(f"{machine()}. Means over {arguments.seeds} seeds.\n")
    print("| Votes | Sampler | CPU s | Worst ESS | Per second | Ratio |\n" + "|---" * 6 + "|")
    with threadpool_limits(1):
        for congress in arguments.congress:
            compare(f"Senate {congress}", nonsep.load("senate", congress), arguments.seeds)
        if arguments.house:
            compare("House", nonsep.read(arguments.house), arguments.seeds)
