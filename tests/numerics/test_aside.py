"""Compiling in a second process, and calls between kernels that are compiled apart."""

import subprocess
import sys

import numba
import pytest

from nonsep.inference.sampler import chain
from nonsep.inference.sampler.engine import NativeSampler
from nonsep.models.responses.sampler import ResponseSampler
from nonsep.models.unfolding.sampler import UnfoldingSampler
from nonsep.studies import calibration

KERNELS = """
import numba
from nonsep.numerics.aside import apart
from nonsep.numerics.compiled import helper, kernel

@kernel
def inner(values, k):
    if k < 0:
        raise ValueError("below zero")
    return values[k] * 2

inner_apart = apart(inner, numba.float64)

@helper
def between(values, k):
    return inner_apart(values, k)

@kernel
def outer(values, k):
    return between(values, k) + inner_apart(values, 0)
"""
PROGRAM = """
import sys, numpy as np
from nonsep.numerics import aside
from toy import inner, outer
{setup}
aside.compile_aside(outer, np.empty(0), 0)
print(outer(np.array([1.0, 20.0]), 1), *(len(k.stats.cache_misses) for k in (outer, inner)))
try:
    outer(np.zeros(1), -1)
except ValueError as error:
    print(error)
"""


@pytest.fixture
def compiled_here(tmp_path, monkeypatch):
    """Runs the kernels in a new process, and says whether it compiled the outer and the inner."""
    (tmp_path / "toy.py").write_text(KERNELS)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)

    def run(setup):
        command = [sys.executable, "-c", PROGRAM.format(setup=setup)]
        first, second = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
        value, *misses = first.split()
        assert (value, second) == ("42.0", "below zero")
        return [each == "1" for each in misses]

    return run


def test_each_process_compiles_its_share_and_a_later_one_loads_both(compiled_here):
    assert compiled_here("aside.allow(True)") == [False, True]
    assert compiled_here("") == [False, False]


@pytest.mark.parametrize(
    "setup",
    ["aside.allow(False)", "aside.allow(True); sys.executable = 'missing'"],
    ids=["one core", "no Python to start"],
)
def test_without_a_second_process(compiled_here, setup):
    assert compiled_here(setup) == [True, True]


ALONE = calibration.small_specification(12, 2, separable=False, residual=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "engine"),
    [
        (ALONE, NativeSampler),
        (calibration.small_dynamics(1, separable=True), NativeSampler),
        (calibration.small_unfolding(16), UnfoldingSampler),
        (calibration.with_responses(ALONE, middle=True, absences=True), ResponseSampler),
    ],
    ids=["plain", "linked", "unfolding", "responses"],
)
def test_a_sampler_anticipates_the_very_iteration_that_it_runs(model, engine, monkeypatch):
    iterate, anticipated, used = chain._iterate, set(), set()

    def run(*arguments):
        used.add(numba.typeof(arguments))
        iterate(*arguments)

    monkeypatch.setattr(chain, "compile_aside", lambda _, *a: anticipated.add(numba.typeof(a)))
    monkeypatch.setattr(chain, "_iterate", run)
    calibration.ranks(model, 30, [1], 0, engine=engine)
    assert len(used) == 1
    assert anticipated == used
