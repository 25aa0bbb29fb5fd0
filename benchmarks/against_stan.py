"""Senate 90 by the native engine, the Stan engine and a plain Stan program. Needs CmdStan."""

import os
from pathlib import Path

import numpy as np
from common import machine, task_for, worst_ess
from scipy import stats

import nonsep
from nonsep.inference.mode import find_mode
from nonsep.inference.sampler.state import target_of
from nonsep.inference.sampler.warmup import find_frame
from nonsep.inference.scale import symmetric_root
from nonsep.inference.stan import program
from nonsep.inference.stan.engine import starting_values
from nonsep.models.item_response import NONSEPARABLE
from nonsep.models.posterior import sample_task
from nonsep.numerics.diagnostics import summarise
from nonsep.runs.workers import workers
from nonsep.studies.agreement import agreement


def cpu_seconds():
    return sum(os.times()[:4])


def plain(model, task):
    """Two chains of 200 + 200, from the start that the engines get."""
    votes, spec = task.sessions[0].session.votes, NONSEPARABLE.specification(task)
    state = find_frame(
        np.random.default_rng(1), target_of([votes], spec), spec, find_mode(votes, 2)
    )
    start = starting_values(state, separable=False)
    beta = np.linalg.solve(symmetric_root(state.covariance), start["slope"]).T
    members, roll_calls = np.nonzero(votes)
    sizes = dict(zip("NJDV", (*votes.shape, 2, len(members)), strict=True))
    cast = {"member": members + 1, "roll_call": roll_calls + 1, "yea": (votes[votes != 0] + 1) // 2}
    renamed = {"theta": start["x"], "beta": beta, "alpha": start["height"]}
    fit = model.sample(
        sizes | cast | {"pole": task.sessions[0].sides},
        inits=start | renamed | {"Omega": start["Omega"][0]},
        chains=2,
        iter_warmup=200,
        iter_sampling=200,
        seed=1,
        show_progress=False,
    )
    return fit.stan_variable("theta").reshape(2, 200, -1, 2)


def report(name, started, positions, note):
    """All three fix their axes, so ESS is first taken on the reported scale, and then whitened."""
    seconds = cpu_seconds() - started
    reported = summarise(stats.zscore(positions, axis=2))
    cells = [
        f"{ess:.0f} | {ess / seconds:.3f}"
        for ess in (reported.ess_bulk.min(), worst_ess(positions))
    ]
    print(
        f"| {name} | {seconds:.1f} | {' | '.join(cells)} | {reported.r_hat.max():.2f} | {note} |",
        flush=True,
    )


senate = nonsep.load("senate", 90)
tasks = {engine: task_for(senate, engine=engine) for engine in ("native", "stan")}
plain_model = program.compiled(Path(__file__).with_name("plain.stan").read_text(encoding="utf-8"))
program.compiled(program.source())
sample_task(NONSEPARABLE, tasks["native"])

print(machine())
print("| Sampler | CPU s | Worst ESS | Per s | Whitened | Per s | R-hat | |\n" + "|---" * 8 + "|")
sampled = {}
with workers(None) as pool:
    for engine, task in tasks.items():
        started = cpu_seconds()
        sampled[engine] = each = sample_task(NONSEPARABLE, task, pool.map)
        note = "; ".join(each.verdict.problems) or f"converged in {each.iterations} iterations"
        report(engine, started, each.oriented.restated.positions(), note)
print(
    agreement(sampled["native"], sampled["stan"], NONSEPARABLE.specification(tasks["stan"])),
    flush=True,
)
started = cpu_seconds()
report("plain Stan", started, plain(plain_model, tasks["stan"]), "a fixed number of iterations")
