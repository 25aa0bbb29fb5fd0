"""What a run says of abstentions and absences."""

from collections.abc import Iterator

import polars as pl

from nonsep.messages import some
from nonsep.runs.run import KEYS, Run

# Abstentions are many if they are this share of all the ballots cast.
_MANY = 0.025
_ROLL_CALL = ["session", "roll_call_id"]


def unused_abstentions(run: Run) -> list[str]:
    cast = dict(run.fit["session", "votes"].rows())
    counts = [
        each.get("abstentions", 0) for each in run.manifest["sessions"] if each["label"] in cast
    ]
    share = sum(counts) / (sum(counts) + sum(cast.values()))
    if run.settings.abstentions != "missing" or share < _MANY:
        return []
    return [
        f"On the roll calls that were fitted, {sum(counts):,} abstentions were left out, which is "
        f"{share:.0%} of the ballots cast. To use them as lying between nay and yea, fit an "
        "item-response model with --abstentions middle."
    ]


def absence_findings(run: Run) -> Iterator[str]:
    """Under the first model that converged: for each session, or once for a joint model."""
    scales = run.weights.filter(parameter="absence_scale").join(
        run.fit.filter("converged"), KEYS, "semi"
    )
    if scales.is_empty():
        return
    model = run.model(scales["model"][0])
    scales = scales.filter(model=model.name)
    slopes = run.table("roll_calls").filter(
        pl.col("parameter").str.starts_with("absence_slope"), model=model.name
    )
    for rows in [scales] if model.joint else scales.partition_by("session"):
        own, row = slopes.join(rows, "session", "semi"), rows.row(0, named=True)
        clear = own.filter(pl.col("lower") * pl.col("upper") > 0)
        clear = clear.sort(-(pl.col("mean") / pl.col("sd")).abs()).unique(
            _ROLL_CALL, keep="first", maintain_order=True
        )
        named = (
            f"{j} of {run.unit} {t}" if model.joint else j for t, j in clear[_ROLL_CALL].rows()
        )
        which = (
            f"That is clear on {len(clear):,} of {own.n_unique(_ROLL_CALL):,} roll calls, most "
            f"of all on {some(named, 5)}"
            if len(clear)
            else "It is clear on no single roll call"
        )
        where = "Over all sessions" if model.joint else f"In {run.unit} {row['session']}"
        yield (
            f"{where}, absence depends on position {row['mean']:.2f} times as strongly as a "
            f"typical vote does (95% interval {row['lower']:.2f} to {row['upper']:.2f}). {which}."
        )
