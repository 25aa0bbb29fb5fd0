"""This checkout's times beside an earlier commit's, on the same machine and in the same run.

python benchmarks/against_release.py [COMMIT] [--only NAME,...]

Each starts with nothing compiled, so that the first demo is timed cold and the rest warm.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from common import cli, machine

ROOT = Path(__file__).parents[1]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
# The first two compile, and so must come first.
TASKS = {
    "demo": ("demo", {}),
    "demo-avx2": ("demo", AVX2),
    "89-99-avx2": ("fit --congress 89-99", AVX2),
    "108-118": ("fit --congress 108-118", {}),
    "ep5": ("fit ep --term 5 --model nonseparable", {}),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("commit", nargs="?", default="42417c1")
parser.add_argument("--only", default=",".join(TASKS))
arguments = parser.parse_args()
print(f"{machine()}. Seconds.\n\n| Task | {arguments.commit} | Now | Ratio |\n" + "|---" * 4 + "|")
with tempfile.TemporaryDirectory() as scratch:
    archive = subprocess.check_output(["git", "archive", arguments.commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=scratch, check=True)
    for name in arguments.only.split(","):
        (line, variables), seconds = TASKS[name], []
        for tree, source in (("then", Path(scratch)), ("now", ROOT)):
            own = Path(scratch, tree)
            folders = {"NUMBA_CACHE_DIR": own / "numba", "NONSEP_CACHE": own / "cache"}
            environment = os.environ | variables | folders | {"PYTHONPATH": source / "src"}
            words = [*line.split(), "--out", own / name]
            # The earlier commit has no spectrum.
            words += ["--no-spectrum"] * (tree == "now" and line != "demo")
            seconds.append(cli(*words, env=environment).seconds)
        print(
            f"| {name} | {seconds[0]:.1f} | {seconds[1]:.1f} | {seconds[0] / seconds[1]:.2f} |",
            flush=True,
        )
