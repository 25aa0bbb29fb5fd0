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


def test_a_change_to_a_helper_in_another_file_is_noticed(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(nonsep.__file__).parent, tmp_path / "nonsep", ignore=ignored)

    def value_and_cache_hits():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment).split()

    assert value_and_cache_hits() == [b"-0.693", b"0"]
    assert value_and_cache_hits() == [b"-0.693", b"1"]
    helpers = copy / "numerics" / "elementary.py"
    helpers.write_bytes(helpers.read_bytes().replace(b"x + coefficients[-1]", b"x + 1"))
    assert value_and_cache_hits() == [b"-1.0", b"0"]
