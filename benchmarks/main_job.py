"""What the main job costs from the shell: compilation, --help, and Senates 89-99."""

import os
import tempfile
from pathlib import Path

from common import cli, machine, megabytes_in

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    cold, warm = (cli("demo", "--out", folder / name, env=fresh) for name in ("cold", "warm"))
    cli("fetch", "senate", "--congress", "89-99")
    fit = cli("fit", "--congress", "89-99", "--out", folder / "senate", env=fresh)
    print(machine())
    print(f"--help: {min(cli('--help').seconds for _ in range(5)):.2f} s")
    print(f"demo: {warm.seconds:.1f} s, and {cold.seconds - warm.seconds:.0f} s more to compile")
    print(f"fit --congress 89-99: {fit.seconds:.1f} s, {fit.megabytes:.0f} MB of memory,", end=" ")
    print(f"{megabytes_in(folder / 'senate'):.0f} MB on disk")
