"""What a run says of abstentions and absences."""

from collections.abc import Iterator

import polars as pl

from nonsep.messages import some
from nonsep.runs.run import Run

# Abstentions are many if they are this share of all the ballots cast.
_MANY = 0.025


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
    """For each session, under the first model."""
    scales = run.weights.filter(parameter="absence_scale")
    if scales.is_empty():
        return
    slopes = run.roll_calls.filter(pl.col("parameter").str.starts_with("absence_slope"))
    for row in scales.unique("session", keep="first", maintain_order=True).to_dicts():
        own = slopes.filter(session=row["session"], model=row["model"])
        clear = own.filter(pl.col("lower") * pl.col("upper") > 0)
        ids = clear.sort(-(pl.col("mean") / pl.col("sd")).abs())["roll_call_id"].unique(
            maintain_order=True
        )
        which = (
            f"That is clear on {len(ids):,} of {own['roll_call_id'].n_unique():,} roll calls, most "
            f"of all on {some(ids, 5)}"
            if len(ids)
            else "It is clear on no single roll call"
        )
        yield (
            f"In {run.unit} {row['session']}, absence depends on position {row['mean']:.2f} times "
            f"as strongly as a typical vote does (95% interval {row['lower']:.2f} to "
            f"{row['upper']:.2f}). {which}."
        )
