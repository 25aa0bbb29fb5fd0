"""Does every Senate from 79 on converge, and does Senate 109 face one way for every seed?"""

import time

import numpy as np
import polars as pl
from common import machine

import nonsep

print(machine())
panel = nonsep.load("senate", "79-119")
for chain in (True, False):
    started = time.perf_counter()
    fits = nonsep.fit(panel, chain=chain).fit  # Raises if any does not converge.
    slowest = fits.top_k(4, by="iterations").select("session", "model", "iterations").rows()
    print(f"chain={chain}: {fits.height} fits converged in {time.perf_counter() - started:.0f} s.")
    print(f"  Median iterations {fits['iterations'].median():.0f}; most {slowest}", flush=True)

runs = [nonsep.fit(panel[109], seed=seed).ideal_points for seed in range(1, 21)]
for model in ("nonseparable", "separable"):
    second = [run.filter(pl.col("model") == model, dim=2)["mean"] for run in runs]
    print(f"Senate 109, {model}: over 20 seeds, dimension 2 correlates at least", end=" ")
    print(f"{np.corrcoef(second).min():.4f}")
