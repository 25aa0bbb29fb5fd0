"""What anyone who uses a run's estimates must know."""

import polars as pl

from nonsep.model.nominate import NOMINATE_MODELS
from nonsep.model.poles import listing
from nonsep.runs.run import Run
from nonsep.runs.settings import JOINT_MODELS


def cautions(run: Run) -> list[str]:
    fits, unit, found = run.fit, run.unit, []
    models = run.manifest["models"]
    if len(failed := fits.filter(converged=False)["session"]):
        found.append(f"{unit} {listing(failed)} did not converge. Do not rely on those estimates.")
    if len(weak := fits.filter(~fits["anchored"].list.all())["session"]):
        found.append(
            f"A dimension is weakly anchored in {unit} {listing(weak)}: no pole or residual pins "
            "down its direction, so its sign and meaning are open."
        )
    if len(run.panel) > 1 and (apart := [m for m in models if m not in JOINT_MODELS]):
        which = "Sessions" if apart == models else f"In {' and '.join(apart)}, sessions"
        found.append(
            f"{which} are standardised one by one. A position says where a member "
            "stood among that session's members, and not how far they moved between sessions."
        )
    if (run.ideal_points.filter(~pl.col("model").is_in(NOMINATE_MODELS))["pole"] != 0).any():
        found.append(
            "The poles are in the prior: members are drawn toward others at the same pole. A "
            "regression of the ideal points on what defines the poles is therefore partly "
            "circular, and A means something only relative to the poles."
        )
    return found
