"""Effective draws per CPU second, beside the model written plainly in PyMC and sampled by nutpie.

python benchmarks/against_nutpie.py [CONGRESS] [DRAWS]

It needs pymc and nutpie. Compiling is left out for both.
"""

import sys
import time

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from common import machine, task_for, worst_ess
from threadpoolctl import threadpool_limits

import nonsep
from nonsep.models.item_response import NONSEPARABLE
from nonsep.models.posterior import sample_task


def plain(votes, sides):
    """Binding and Stoetzer's model in two dimensions, with nonsep's priors."""
    (members, roll_calls), (i, j) = votes.shape, np.nonzero(votes)
    with pm.Model() as model:
        tau, rho = pm.HalfNormal("tau", 1, shape=2), pm.Uniform("rho", -1, 1)
        weights = pt.outer(tau, tau) * (np.eye(2) + rho * (1 - np.eye(2)))
        means = pm.Normal("intercept", 0, 10, shape=2) + pm.HalfNormal("pole", 5, shape=2) * sides
        theta = pm.Normal("theta", means, 1, shape=(members, 2))
        beta, alpha = pm.Normal("beta", shape=(roll_calls, 2)), pm.Normal("alpha", shape=roll_calls)
        margins = votes[i, j] * (theta @ weights @ beta.T + alpha)[i, j]
        pm.Potential("votes", pm.logcdf(pm.Normal.dist(), margins).sum())
    return model


congress, draws = map(int, [*sys.argv[1:], *["90", "1000"][len(sys.argv) - 1 :]])
task = task_for(nonsep.load("senate", congress))
[prepared] = task.sessions
compiled = nutpie.compile_pymc_model(plain(prepared.session.votes, prepared.sides))
sample_task(NONSEPARABLE, task)
samplers = {
    "nutpie": lambda: (
        nutpie.sample(compiled, draws=draws, chains=2, seed=1, progress_bar=False)["posterior"][
            "theta"
        ].values
    ),
    "nonsep": lambda: sample_task(NONSEPARABLE, task).oriented.restated.positions(),
}
print(machine())
with threadpool_limits(1):
    for name, sampler in samplers.items():
        started = time.process_time()
        positions = sampler()
        seconds, ess = time.process_time() - started, worst_ess(positions)
        print(
            f"{name}: {seconds:.1f} CPU s, worst ESS {ess:.0f}, {ess / seconds:.2f} per second",
            flush=True,
        )
