"""Simulation-based calibration of the native sampler, and of a copy with one Jacobian wrong.

python benchmarks/calibration.py [--replicates N]
    [--linked | --umbrella | --unfolding | --responses]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed

import nonsep
from nonsep.models.responses.sampler import ResponseSampler
from nonsep.models.unfolding.sampler import UnfoldingSampler
from nonsep.studies.calibration import (
    NARROW,
    least_p_value,
    ranks,
    small_constant,
    small_dynamics,
    small_issues,
    small_specification,
    small_unfolding,
    with_responses,
)

# Members, roll calls, dimensions, separable, residual, priors, and the least gap between draws.
CASES = [
    (10, 20, 1, False, False, NARROW, 8),
    (10, 20, 1, False, True, NARROW, 8),
    (10, 15, 2, False, False, NARROW, 10),
    (15, 20, 2, False, True, NARROW, 10),
    (12, 20, 2, True, True, NARROW, 10),
    (12, 15, 3, False, False, NARROW, 10),
    (20, 10, 3, False, True, NARROW, 10),
    (15, 15, 3, True, False, NARROW, 10),
    (15, 20, 2, False, True, nonsep.Priors(), 25),
]
LINKED_CASES = [
    (small_dynamics, {"dims": 1, "separable": False}),
    (small_dynamics, {"dims": 2, "separable": False}),
    (small_dynamics, {"dims": 2, "separable": True, "omega": 0.5}),
    (small_dynamics, {"dims": 2, "separable": False, "chambers": True}),
    (small_constant, {"dims": 1, "separable": True}),
    (small_constant, {"dims": 2, "separable": False}),
    (small_issues, {"dims": 1, "separable": True}),
    (small_issues, {"dims": 2, "separable": False}),
]
# Dimensions, abstentions in the middle, informative absences, and dynamic.
RESPONSE_CASES = [
    (1, True, False, False),
    (2, True, False, False),
    (1, False, True, False),
    (2, True, True, False),
    (1, True, False, True),
    (2, False, True, True),
]
JACOBIAN = "exponent = members - ("


def run(case, replicates, **options):
    members, roll_calls, dims, separable, residual, priors, every = case
    model = small_specification(
        members, dims, separable=separable, residual=residual, priors=priors
    )
    one = partial(ranks, model, roll_calls, [every * 2**k for k in range(6)], **options)
    name, p = least_p_value(Parallel(-1)(delayed(one)(seed) for seed in range(replicates)))
    cells = [
        f"{members} × {roll_calls}",
        dims,
        "separable" if separable else "non-separable",
        "yes" if residual else "no",
        "narrow" if priors == NARROW else "default",
        name,
        f"{p:.2g}",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_linked(model, case, replicates):
    one = partial(ranks, model(**case), 30, [16, 64])
    name, p = least_p_value(Parallel(-1)(delayed(one)(seed) for seed in range(replicates)))
    print(f"{model.__name__} {case}: {name}, p = {p:.2g}", flush=True)


def run_unfolding(members, roll_calls, replicates):
    one = partial(ranks, small_unfolding(members), roll_calls, [8, 32], engine=UnfoldingSampler)
    name, p = least_p_value(Parallel(-1)(delayed(one)(seed) for seed in range(replicates)))
    print(f"{members} × {roll_calls}: {name}, p = {p:.2g}", flush=True)


def run_responses(case, replicates):
    dims, middle, absences, dynamic = case
    model = (
        small_dynamics(dims, separable=False)
        if dynamic
        else small_specification(15, dims, separable=False, residual=True)
    )
    model = with_responses(model, middle=middle, absences=absences)
    one = partial(ranks, model, 30 if dynamic else 20, [12, 48], engine=ResponseSampler)
    name, p = least_p_value(Parallel(-1)(delayed(one)(seed) for seed in range(replicates)))
    print(f"{case}: {name}, p = {p:.2g}", flush=True)


def run_broken(case, replicates):
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(
            Path(nonsep.__file__).parent,
            Path(folder, "nonsep"),
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        file = copy / "inference" / "sampler" / "frame.py"
        text = file.read_text(encoding="utf-8")
        assert text.count(JACOBIAN) == 1
        file.write_text(text.replace(JACOBIAN, "exponent = 1 + members - ("), encoding="utf-8")
        command = [sys.executable, __file__, "--replicates", str(replicates), "--case", str(case)]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": folder})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--case", type=int, help="run only this row, counted from 0")
    parser.add_argument("--linked", action="store_true", help="the models with a link instead")
    parser.add_argument("--umbrella", action="store_true", help="some rows under an umbrella")
    parser.add_argument("--unfolding", action="store_true", help="the unfolding model instead")
    parser.add_argument("--responses", action="store_true", help="abstentions and absences instead")
    arguments = parser.parse_args()
    if arguments.linked:
        for case in LINKED_CASES if arguments.case is None else [LINKED_CASES[arguments.case]]:
            run_linked(*case, arguments.replicates)
    elif arguments.unfolding:
        for size in ((12, 20), (30, 40)):
            run_unfolding(*size, arguments.replicates)
    elif arguments.responses:
        for case in RESPONSE_CASES if arguments.case is None else [RESPONSE_CASES[arguments.case]]:
            run_responses(case, arguments.replicates)
    elif arguments.umbrella:
        for row in (1, 3, 4):
            run(CASES[row], arguments.replicates, tilted=True)
    elif arguments.case is not None:
        run(CASES[arguments.case], arguments.replicates)
    else:
        print("| Size | D | Model | Residual | Priors | Least uniform | p |\n" + "|---" * 7 + "|")
        for case in CASES:
            run(case, arguments.replicates)
        print("\nWith the exponent of the frame's Jacobian one too high:\n", flush=True)
        run_broken(2, arguments.replicates)
