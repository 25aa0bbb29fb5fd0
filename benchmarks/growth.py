"""How each model's time and memory grow, from a usual size to ten times as many cells.

python benchmarks/growth.py [NAME ...]

Members and roll calls grow alike. Each fit is a command of its own, on simulated votes.
"""

import math
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from common import cli, machine

import nonsep
from nonsep.data.chambers import chambers_apart
from nonsep.studies.congress import two_chambers

POLES = "--low party=Left --high party=Right"
PLANE = f"{POLES} --low 2:region=North --high 2:region=South --model nonseparable"


def on_a_line(folder, scale, sessions, only=None):
    """Two chambers, or `only` one of them, in a long file with a `topic` for each roll call."""
    sizes = [(round(100 * scale), round(500 * scale)), (round(50 * scale), round(300 * scale))]
    rows = [
        pl.DataFrame(part.votes)
        .with_columns(part.members["member_id", "party"])
        .unpivot(index=["member_id", "party"], variable_name="roll_call", value_name="vote")
        .with_columns(
            session=part.label, chamber=pl.lit(part.chamber), topic=pl.col("roll_call").str.tail(1)
        )
        .filter(pl.col("vote") != 0)
        for session in two_chambers(0, bridges=round(10 * scale), sizes=sizes, sessions=sessions)
        for part in chambers_apart(session)
        if only in (None, part.chamber)
    ]
    pl.concat(rows).write_parquet(file := folder / "votes.parquet")
    return [file, *f"--dims 1 --yea 1 --nay -1 {POLES}".split()]


def on_a_plane(folder, scale, **ballots):
    made = nonsep.simulate(members=round(100 * scale), roll_calls=round(500 * scale), **ballots)
    return [made.write(folder / "votes.csv")[0], *PLANE.split()]


CASES = {
    "unfolding": ("--model unfolding", partial(on_a_line, sessions=1, only="House")),
    "abstentions": ("--abstentions middle", partial(on_a_plane, abstentions=0.15)),
    "absences": ("--absences informative", partial(on_a_plane, absences=0.1, absence_scale=0.3)),
    "constant": ("--model constant", partial(on_a_line, sessions=2)),
    "dynamic": ("--model dynamic", partial(on_a_line, sessions=2)),
    "issues": ("--model issues --issue topic", partial(on_a_line, sessions=1, only="House")),
}


def measured(options, write, scale):
    """Seconds of fitting, peak megabytes and iterations."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        words = [*write(Path(scratch), scale), *options.split(), "--no-spectrum", "--out", out]
        usage, fits = cli("fit", *words), nonsep.open_run(out).fit
        return fits["seconds"].sum(), usage.megabytes, fits["iterations"][0]


print(f"{machine()}.\n\n| Model | Seconds | MB | Iterations |\n" + "|---" * 4 + "|")
for name in sys.argv[1:] or CASES:
    measured(*CASES[name], 0.4)  # Compiles.
    pairs = zip(*(measured(*CASES[name], scale) for scale in (1, math.sqrt(10))), strict=True)
    cells = [f"{usual:,.1f} to {large:,.1f} ({large / usual:.1f})" for usual, large in pairs]
    print("|", " | ".join([name, *cells]).replace(".0 ", " "), "|", flush=True)
