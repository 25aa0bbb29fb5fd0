"""The spectrum of every Senate beside Nokken-Poole scores, and unfolding on the 116th House.

python benchmarks/spectrum.py [house_116_unfolding.csv]    # pumBayes's means, by ICPSR number
"""

import sys
import tempfile

import numpy as np
import polars as pl
from common import cli, machine
from scipy.stats import spearmanr

import nonsep


def senates():
    run, found = nonsep.fit(nonsep.load("senate", "79-118")), []
    for session in run.panel:
        rows = run.spectrum.filter(session=session.label)
        rows = rows.with_columns(theirs=session.members["nokken_poole_dim1"]).drop_nulls("theirs")
        own = [
            rows.filter(party=party).select(pl.corr("mean", "theirs", method="spearman")).item()
            for party in ("Democrat", "Republican")
        ]
        names = rows.sort("mean")["name"].str.split(",").list.first().to_list()
        print(session.label, *rows["basis", "shape", "converged"].row(0), np.round(own, 2), end=" ")
        print(*names[:4], "...", *names[-4:])
        found.append(own)
    print(f"Least {np.min(found):.2f}, mean {np.mean(found):.3f}")


def house(reference):
    means = []
    for seed in range(1, 6):
        with tempfile.TemporaryDirectory() as folder:
            words = f"fit house --congress 116 --model unfolding --seed {seed} --out {folder}"
            usage, rows = cli(*words.split()), nonsep.open_run(folder).ideal_points
        both = rows.join(reference, left_on="member_id", right_on="icpsr")
        theirs = spearmanr(both["mean"], both["pum_mean"]).statistic
        first = rows.sort("mean")["name"].str.split(",").list.first()[:6]
        print(
            f"Seed {seed}: {usage.seconds:.0f} s, {theirs:.3f} with pumBayes;", *first, flush=True
        )
        means.append(rows["mean"])
    print(f"Least rank correlation between seeds {spearmanr(means, axis=1).statistic.min():.4f}")


print(machine())
house(pl.read_csv(sys.argv[1])) if sys.argv[1:] else senates()
