"""The unfolding model beside pumBayes's, on one Senate. Needs rpy2 and pumBayes.

python benchmarks/against_pumbayes.py [CONGRESS [ITERATIONS]]
"""

import sys
import time

import numpy as np
from common import machine, task_for, worst_ess
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

import nonsep
from nonsep.models.posterior import sample_task
from nonsep.models.unfolding import UNFOLDING
from nonsep.peers.bridge import call

# The priors are those of its manual's example. A quarter of the iterations are its burn-in.
PEER = """function(votes, high, iterations) {
  set.seed(1)
  rownames(votes) <- paste0("member", seq_len(nrow(votes)))
  priors <- list(beta_mean = 0, beta_var = 1, alpha_mean = c(0, 0), alpha_scale = 5,
                 delta_mean = c(-2, 10), delta_scale = sqrt(10))
  control <- list(num_iter = iterations, burn_in = iterations / 4, keep_iter = 5, flip_rate = 0.1)
  time <- system.time(fit <- pumBayes::sample_pum_static(votes, priors, control, pos_leg = high))
  list(positions = as.matrix(fit$beta), seconds = time[["user.self"]])
}"""


def rate(name, seconds, positions):
    ess = worst_ess(positions)
    print(f"| {name} | {seconds:.1f} | {ess:.1f} | {ess / seconds:.3g} |", flush=True)
    return ess / seconds


congress, iterations = (*map(int, sys.argv[1:]), *(116, 20_000)[len(sys.argv) - 1 :])
task = task_for(nonsep.load("senate", congress), dims=1)
sample_task(UNFOLDING, task_for(nonsep.simulate(members=20, roll_calls=40).panel, dims=1))
print(f"{machine()}\n\n| Sampler | CPU s | Worst ESS | Per second |\n" + "|---" * 4 + "|")
with threadpool_limits(1):
    started = time.process_time()
    positions = sample_task(UNFOLDING, task).oriented.restated.positions()
    ours, means = rate("nonsep", time.process_time() - started, positions), positions.mean((0, 1))

votes = task.sessions[0].session.votes
cells = np.where(votes == 0, np.nan, votes > 0)
found = call("pumBayes", PEER, votes=cells, high=means.argmax() + 1, iterations=iterations)
theirs = rate("pumBayes", found["seconds"][0], found["positions"][None, ..., None])
agreement = spearmanr(means[:, 0], found["positions"].mean(axis=0)).statistic
print(f"\nRatio {ours / theirs:.0f}; rank correlation {agreement:.3f}")
