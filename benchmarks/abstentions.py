"""The ordered probit on the UN's votes, its cost, and informative absence in Senate 116.

python benchmarks/abstentions.py un | dynamic | cost | absences | mcmcpack

The last needs rpy2 and MCMCpack.
"""

import sys
import tempfile
import time

import numpy as np
import polars as pl
from common import cli, machine, task_for, worst_ess
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

import nonsep
from nonsep.data.ballots import MIDDLE
from nonsep.models.item_response import SEPARABLE
from nonsep.models.posterior import sample_task
from nonsep.peers.bridge import call

# Members are its rows. A loading's sign is fixed, as it needs.
PEER = """function(votes) {
  columns <- lapply(as.data.frame(votes), function(v) factor(v, ordered = TRUE))
  table <- as.data.frame(columns)
  time <- system.time(draws <- MCMCpack::MCMCordfactanal(
    reformulate(names(table)), data = table, factors = 1,
    lambda.constraints = list(V1 = list(2, "+")),
    burnin = 1000, mcmc = 10000, L0 = 0.25, store.lambda = FALSE, store.scores = TRUE, seed = 1
  ))
  list(scores = unclass(draws)[, grep("^phi", colnames(draws))], seconds = time[["user.self"]])
}"""


def beside_published(run):
    both = pl.concat(each.members for each in run.panel).with_columns(run.ideal_points["mean"])
    found = (pl.corr("mean", "published_score", method=m).alias(m) for m in ("pearson", "spearman"))
    return "correlation {:.3f}, rank correlation {:.3f}".format(*both.select(found).row(0))


def un():
    for session in (30, 45, 60, 70):
        run = nonsep.fit(nonsep.load("un", session), progress=False)
        print(f"Session {session}: {beside_published(run)}")


def dynamic():
    with tempfile.TemporaryDirectory() as folder:
        usage = cli("fit", "un", "--session", "1-70", "--model", "dynamic", "--out", folder)
        run = nonsep.open_run(folder)
        print(f"{usage}, {run.fit['iterations'][0]} iterations; {beside_published(run)}")


@threadpool_limits.wrap(1)
def cost():
    """The same members and roll calls, with and without abstentions."""
    for members, roll_calls, dims in ((190, 70, 1), (100, 500, 2), (700, 1000, 2)):
        seconds = []
        for share, how in ((0, "missing"), (0.15, "middle")):
            drawn = nonsep.simulate(members=members, roll_calls=roll_calls, abstentions=share)
            task = task_for(drawn.panel, dims=dims, abstentions=how)
            spec, slices = SEPARABLE.specification(task), [task.sessions[0].session.outcomes]
            sampler = SEPARABLE.sampler(task.options, spec)(
                slices, spec, [np.random.SeedSequence(1)]
            )
            started = time.process_time()
            sampler.extend(300, 1)
            seconds.append((time.process_time() - started) / 300)
        print(
            f"{members} × {roll_calls}: {1000 * seconds[0]:.2f} and {1000 * seconds[1]:.2f} ms, "
            f"ratio {seconds[1] / seconds[0]:.2f}"
        )


def absences():
    panel = nonsep.load("senate", 116)
    for dims in (1, 2):
        options = {"dims": dims, "model": "nonseparable", "spectrum": False}
        runs = [nonsep.fit(panel, absences=how, **options) for how in ("missing", "informative")]
        means = [run.ideal_points.filter(party="Democrat")["mean"].to_numpy() for run in runs]
        found = [spearmanr(*(each[d::dims] for each in means)).statistic for d in range(dims)]
        print(nonsep.summary(runs[1]), runs[1].fit["seconds", "iterations"].row(0), sep="\n")
        print("Rank correlations among Democrats:", np.round(found, 3))


def mcmcpack():
    task = task_for(nonsep.load("un", 60), dims=1, abstentions="middle")
    sample_task(SEPARABLE, task)  # Compiles.
    with threadpool_limits(1):
        started = time.process_time()
        ours = sample_task(SEPARABLE, task).oriented.restated.positions()
        seconds = time.process_time() - started
    votes = task.sessions[0].session.outcomes
    found = call(
        "MCMCpack", PEER, votes=np.select([votes == MIDDLE, votes != 0], [0, votes], np.nan)
    )
    theirs, rates = found["scores"][None, ..., None], []
    for name, draws, spent in (
        ("nonsep", ours, seconds),
        ("MCMCpack", theirs, found["seconds"][0]),
    ):
        rates.append((ess := worst_ess(draws)) / spent)
        print(f"{name}: {spent:.2f} CPU s, least ESS {ess:.1f}")
    agreement = np.corrcoef(*(each.mean(axis=(0, 1)).ravel() for each in (ours, theirs)))[0, 1]
    print(f"Ratio {rates[0] / rates[1]:.0f}; correlation {abs(agreement):.3f}")


print(machine())
{each.__name__: each for each in (un, dynamic, cost, absences, mcmcpack)}[sys.argv[1]]()
