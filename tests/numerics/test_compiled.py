"""The kernels' cache on disk, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nonsep

PROGRAM = """
import numpy as np
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.slices import seat_logs, sliced
from nonsep.numerics.lanes import pad
one = np.ones((1, 1))
[value] = seat_logs(PROBIT, sliced(one), pad(one), pad(np.zeros((2, 1))))
print(round(value, 3), sum(seat_logs.stats.cache_hits.values()))
"""
LEAKS = """
from numba.core.runtime import rtsys
from nonsep.studies.calibration import ranks, small_specification
ranks(small_specification(12, 2, separable=False, residual=True), 15, [1], 0)
counts = rtsys.get_allocation_stats()
print(counts.mi_alloc - counts.mi_free)
"""


def test_a_change_to_a_helper_in_another_file_is_noticed(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(nonsep.__file__).parent, tmp_path / "nonsep", ignore=ignored)

    def value_and_cache_hits():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment).split()

    assert value_and_cache_hits() == [b"-0.693", b"0"]
    assert value_and_cache_hits() == [b"-0.693", b"1"]
    helpers = copy / "likelihoods" / "probit.py"
    helpers.write_bytes(
        helpers.read_bytes().replace(b"return value * value", b"return value * 0 + 1")
    )
    assert value_and_cache_hits() == [b"-1.0", b"0"]


def test_kernels_free_their_arrays_and_hold_none_of_python_s():
    environment = os.environ | {"NUMBA_NRT_STATS": "1"}
    assert subprocess.check_output([sys.executable, "-c", LEAKS], env=environment).split() == [b"0"]
