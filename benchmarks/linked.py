"""Several chambers, the Supreme Court and issues.

python benchmarks/linked.py congress | coverage | terms N | court SCDB.zip mq_justices.csv
    | issues | money FOLDER

The last takes the folder that holds issueirt's us1890s_*.rda.
"""

import resource
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import rdata
from common import cli, machine

import nonsep
from nonsep.studies.congress import two_chambers

QUIET = {"progress": False, "spectrum": False}


def fitted(*arguments):
    folder = tempfile.mkdtemp()
    usage, run = cli("fit", *arguments, "--out", folder), nonsep.open_run(folder)
    print(f"{usage}, of which fitting {run.fit['seconds'].sum():.1f} s")
    print(f"{run.fit['iterations'][0]:,} iterations")
    return run


def congress():
    run = fitted(
        *[
            "senate",
            "house",
            "--congress",
            "113-116",
            "--model",
            "constant",
            "--presidents",
            "--dims",
            "1",
        ]
    )
    both = pl.concat(each.members for each in run.panel).with_columns(run.ideal_points["mean"])
    print(both.unique("member_id").select(pl.corr("mean", "nominate_dim1")), run.chambers)


def coverage(replicates=100):
    for bridges in (3, 20):
        covered = []
        for seed in range(int(replicates)):
            try:
                run = nonsep.fit(two_chambers(seed, bridges=bridges), model="constant", **QUIET)
            except nonsep.NonsepError as error:
                print(seed, str(error)[:60])
                continue
            members = run.panel[1].members
            house, senate = (members.filter(chamber=c)["truth"] for c in ("House", "Senate"))
            gap = (senate.mean() - house.mean()) / members["truth"].std()
            row = run.chambers.row(0, named=True)
            covered.append(row["lower"] < gap < row["upper"])
        print(f"{bridges} bridges: {sum(covered)} of {len(covered)} intervals cover")


def terms(count):
    panel = two_chambers(0, bridges=5, sizes=((435, 1200), (100, 650)), sessions=int(count))
    started = time.perf_counter()
    run = nonsep.fit(panel, model="constant", spectrum=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{time.perf_counter() - started:.0f} s, {peak:.0f} MB, {run.fit['iterations'][0]}")
    truth = pl.concat(each.members["truth"] for each in run.panel)
    print("correlation", np.corrcoef(truth, run.ideal_points["mean"])[0, 1])


def court(votes, scores):
    points = fitted(votes, "--model", "dynamic", "--dims", "1").ideal_points
    published = pl.read_csv(scores, infer_schema_length=None).select(
        "post_mn", session=pl.col("term").cast(pl.String).str.head(4).cast(int), member_id="justice"
    )
    both = points.join(published, ["session", "member_id"])
    print(len(both), both.select(pl.corr("mean", "post_mn")).item())


def shuffled(panel, column):
    [session] = panel
    roll_calls = session.roll_calls.with_columns(pl.col(column).shuffle(0))
    return replace(session, roll_calls=roll_calls)


def issues():
    print(nonsep.summary(fitted(*["--congress", "113", "--model", "issues", "--issue", "clausen"])))
    panel = shuffled(nonsep.load("senate", 113), "clausen")
    print(nonsep.summary(nonsep.fit(panel, model="issues", issue="clausen", **QUIET)))


def money(folder):
    warnings.simplefilter("ignore")  # Of the R classes that rdata does not know.
    votes, members, codes = (
        next(iter(rdata.read_rda(Path(folder, f"us1890s_{name}.rda")).values()))["H53"]
        for name in ("votes", "legis", "issue")
    )
    people = pl.DataFrame(
        {"name": list(members["bioname"]), "party": list(members["party_name"])}
    ).with_columns(
        member_id=pl.row_index().cast(int), state=pl.Series(list(members["state_abbrev"]))
    )
    people = people.with_columns(person_id=pl.col("member_id").cast(pl.String))
    roll_calls = pl.DataFrame(
        {"roll_call_id": range(len(codes)), "issue": list(codes["issue_label"])}
    )
    cells = votes.to_numpy(float, na_value=np.nan)
    session = nonsep.Session(53, (cells == 1).astype(np.int8) - (cells == 0), people, roll_calls)
    poles = {"low": "party=Democrat", "high": "party=Republican"}
    run = nonsep.fit(session, model="issues", issue="issue", **poles, **QUIET)
    print(nonsep.summary(run))
    east = pl.col("state").is_in(["CT", "DE", "MA", "MD", "ME", "NH", "NJ", "NY", "PA", "RI", "VT"])
    rows = run.issue_offsets.filter(issue="Monetary").join(
        people["member_id", "state"], "member_id"
    )
    print(rows.group_by("party", east=east).agg(pl.len(), pl.mean("mean")).sort("party", "east"))


if __name__ == "__main__":
    print(machine())
    globals()[sys.argv[1]](*sys.argv[2:])
