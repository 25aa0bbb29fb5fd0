"""What the benchmarks share: the measure of efficiency, and ways to run things."""

import os
import platform
import subprocess
import sys
from dataclasses import dataclass

import numpy as np

from nonsep.inference.scale import symmetric_root
from nonsep.models.interface import Task
from nonsep.numerics.alignment import procrustes
from nonsep.numerics.diagnostics import summarise
from nonsep.runs.preparation import prepare, screened
from nonsep.runs.settings import Settings


def machine():
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def task_for(panel, **options):
    """The fit of a panel's sessions, as `nonsep.fit` would set it up."""
    settings = Settings.of(options)
    return Task(tuple(prepare(screened(panel, settings), settings)), settings, 200_000)


def worst_ess(positions):
    """The least bulk ESS of (chain, draw, member, dim) draws, whitened and turned to their mean.

    This puts samplers that fix no axes on the same footing as those that do.
    """
    centred = positions - positions.mean(axis=2, keepdims=True, dtype=float)
    white = centred @ np.linalg.inv(symmetric_root(centred.mT @ centred))
    reference = white[0, -1]
    for _ in range(5):
        aligned = white @ procrustes(white, reference)
        reference = aligned.mean(axis=(0, 1))
    return summarise(aligned).ess_bulk.min()


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


# A child's peak starts at its parent's memory, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


def timed(*command, **options):
    """Run a command to its end, and return its wall time and peak memory."""
    words = [sys.executable, "-c", WATCHER, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(words[3:])} failed:\n{done.stderr}")
    return Usage(*map(float, done.stdout.split()))


def cli(*arguments, **options):
    return timed(sys.executable, "-m", "nonsep", *arguments, **options)
