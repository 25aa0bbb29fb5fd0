"""What anyone who uses a run's estimates must know."""

import polars as pl

from nonsep.data.ranges import format_range
from nonsep.runs.run import KEYS, Run
from nonsep.runs.settings import JOINT_MODELS


def which_sessions(run: Run, labels: pl.Series) -> str:
    """Such as Congress 89-91,95."""
    numbered = labels.dtype.is_integer()
    return f"{run.unit} {format_range(labels) if numbered else ', '.join(labels)}"


def _where(run: Run, fits: pl.DataFrame) -> str:
    models = fits.partition_by("model")
    return "; ".join(f"{which_sessions(run, own['session'])} ({own['model'][0]})" for own in models)


def cautions(run: Run) -> list[str]:
    fits, models, found = run.fit, run.manifest["models"], []
    if (failed := fits.filter(converged=False)).height:
        found.append(f"Not converged: {_where(run, failed)}. Do not rely on those estimates.")
    for d in range(run.settings.dims):
        if (weak := fits.filter(~pl.col("anchored").list.get(d))).height:
            found.append(
                f"Dimension {d + 1} is weakly anchored in {_where(run, weak)}: no pole or residual "
                "pins down its direction, so its sign and meaning are open."
            )
    if len(run.panel) > 1 and (apart := [m for m in models if m not in JOINT_MODELS]):
        which = "Sessions" if apart == models else f"In some models ({', '.join(apart)}), sessions"
        found.append(
            f"{which} are standardised one by one. A position says where a member "
            "stood among that session's members, and not how far they moved between sessions."
        )
    if (run.ideal_points.join(run.sampled, KEYS, "semi")["pole"] != 0).any():
        found.append(
            "The poles are in the prior: members are drawn toward others at the same pole. A "
            "regression of the ideal points on what defines the poles is therefore partly "
            "circular, and A means something only relative to the poles."
        )
    return found
