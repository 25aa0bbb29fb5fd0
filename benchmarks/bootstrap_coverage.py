"""How often W-NOMINATE's 95% bootstrap intervals hold the truth, in simulated legislatures."""

import numpy as np
import polars as pl

import nonsep
from nonsep.numerics.alignment import rigid_map
from nonsep.studies.legislature import simulated_session
from nonsep.studies.truths import draw_nominate, in_ball

LEGISLATURES, MEMBERS, ROLL_CALLS = 20, 100, 500


def coverage(dims, seed):
    rng = np.random.default_rng([dims, seed])
    truth = draw_nominate(rng, in_ball(rng, MEMBERS, dims), ROLL_CALLS)
    votes = truth.draw_votes(rng, np.ones((MEMBERS, ROLL_CALLS), np.int8))
    session = simulated_session(1, votes, np.arange(MEMBERS), rng.integers(-1, 2, (MEMBERS, 2)))
    run = nonsep.fit(session, model="wnominate", dims=dims, bootstrap=50, progress=False)
    linear, offset = rigid_map(truth.positions, run.means(1, "wnominate"))
    kept = run.panel[1].roll_calls["roll_call_id"].to_numpy() - 1
    items = np.hstack([truth.midpoints[kept] @ linear + offset, truth.spreads[kept] @ linear])
    points = run.ideal_points.with_columns(parameter=pl.lit("position"))
    found = pl.concat(each["parameter", "lower", "upper"] for each in (points, run.roll_calls))
    true = pl.Series(np.append(truth.positions @ linear + offset, items))
    held = found.select(
        pl.col("parameter").str.strip_suffix("[1]").str.strip_suffix("[2]"),
        held=true.is_between(found["lower"], found["upper"]),
    )
    return held.with_columns(dims=dims)


rows = pl.concat(coverage(dims, seed) for dims in (1, 2) for seed in range(LEGISLATURES))
print(rows.group_by("dims", "parameter", maintain_order=True).mean())
