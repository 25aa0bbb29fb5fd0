"""The dynamic model beside MCMCpack's, on the Rehnquist Court. Needs rpy2 and MCMCpack.

python benchmarks/against_mcmcpack.py Rehnquist.rda
"""

import sys
import tempfile
import time

import numpy as np
from common import cli, machine
from scipy import stats
from threadpoolctl import threadpool_limits

import nonsep
from nonsep.models.interface import Task
from nonsep.models.item_response import DYNAMIC
from nonsep.models.posterior import sample_task
from nonsep.numerics.diagnostics import summarise
from nonsep.peers.bridge import call
from nonsep.runs.preparation import prepare
from nonsep.runs.settings import Settings

OMEGA = 0.3
# MCMCpack's walk starts one step before the first term, so that start has a little less variance.
# Two justices' signs are constrained, as it needs.
PEER = """function(votes, term, omega, precision, low, high) {
  rownames(votes) <- paste0("j", seq_len(nrow(votes)))
  signs <- setNames(list("-", "+"), rownames(votes)[c(low, high)])
  time <- system.time(draws <- MCMCpack::MCMCdynamicIRT1d(
    votes, item.time.map = term, theta.constraints = signs, burnin = 1000, mcmc = 5000, thin = 1,
    tau2.start = rep(omega^2, nrow(votes)), c0 = -1, d0 = -1, e0 = 0, E0 = 1 - omega^2,
    a0 = 0, A0 = 1, b0 = 0, B0 = precision, store.item = FALSE, seed = 1
  ))
  list(theta = unclass(draws)[, grep("^theta", colnames(draws))], seconds = time[["user.self"]])
}"""


def measured(name, seconds, positions):
    """Standardise (chain, draw, seat) positions, and return their means and the ESS a second."""
    summary = summarise(stats.zscore(positions, axis=-1))
    ess = summary.ess_bulk.min()
    print(f"| {name} | {seconds:.1f} | {ess:.0f} | {ess / seconds:.1f} |", flush=True)
    return summary.mean, ess / seconds


court = nonsep.read(sys.argv[1], members_in_columns=True, session="term")
# MCMCpack has no intercept, and one variance for all discriminations.
settings = Settings.of({"dims": 1, "omega": OMEGA, "priors": {"intercept": 0.01}})
task = Task(tuple(prepare(court, settings)), settings, 200_000)
sample_task(DYNAMIC, task)  # Compiles.
print(f"{machine()}\n\n| Sampler | CPU s | Worst ESS | Per second |\n" + "|---" * 4 + "|")
with threadpool_limits(1):
    started = time.process_time()
    restated = sample_task(DYNAMIC, task).oriented.restated
    ours, rate = measured("nonsep", time.process_time() - started, restated.positions()[..., 0])

votes = np.hstack([session.votes for session in court])
careers = ours.reshape(len(court), -1).mean(axis=0)
found = call(
    "MCMCpack",
    PEER,
    votes=np.where(votes == 0, np.nan, votes > 0),
    term=np.repeat(np.arange(len(court)) + 1, [session.votes.shape[1] for session in court]),
    omega=OMEGA,
    precision=1 / restated.draws.covariance.mean(),
    low=careers.argmin() + 1,
    high=careers.argmax() + 1,
)
by_term = found["theta"].reshape(1, -1, len(votes), len(court)).mT.reshape(1, -1, len(ours))
theirs, their_rate = measured("MCMCdynamicIRT1d", found["seconds"][0], by_term)
print(f"\nRatio {rate / their_rate:.0f}; correlation {np.corrcoef(ours, theirs)[0, 1]:.4f}")

with tempfile.TemporaryDirectory() as folder:
    usage = cli("fit", "--congress", "89-99", "--model", "dynamic", "--out", folder)
print(f"Senates 89-99: {usage.seconds:.0f} s, {usage.megabytes:,.0f} MB")
