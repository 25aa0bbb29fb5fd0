"""What anyone who uses a run's estimates must know."""

from collections.abc import Iterable
from itertools import product

import polars as pl

from nonsep.data.ranges import span_of
from nonsep.data.sessions import Label
from nonsep.models import BENT
from nonsep.questions.taking_part import unused_abstentions
from nonsep.runs.preparation import empty_poles
from nonsep.runs.run import KEYS, Run
from nonsep.runs.spectrum import MAIN_AXIS, held, sessions_with


def which_sessions(run: Run, labels: Iterable[Label]) -> str:
    return f"{run.unit} {span_of(labels)}"


def _where(run: Run, fits: pl.DataFrame) -> str:
    models = fits.partition_by("model")
    return "; ".join(f"{which_sessions(run, own['session'])} ({own['model'][0]})" for own in models)


def unseen_dimensions(run: Run) -> list[str]:
    """Advice for the sessions in which no model finds as many dimensions as it was given."""
    seen = run.fit.group_by("session", maintain_order=True).agg(pl.col("dimensions_seen").max())
    fewer = seen.filter(pl.col("dimensions_seen").is_between(1, run.settings.dims - 1))
    return [
        f"In {which_sessions(run, rows['session'])} the votes show only {count} of the "
        f"{run.settings.dims} dimensions. Fit with --dims {count}."
        for (count,), rows in fewer.group_by("dimensions_seen", maintain_order=True)
    ]


def unsound_scale(run: Run) -> list[str]:
    return [
        "A joint model was fitted with an A for each session, which lets the scale drift, so "
        "trends across sessions may even have the wrong sign. Run the same fit again."
    ] * run.drifting_scale


def unsound_order(run: Run) -> list[str]:
    """Where unfolding, or a joint model's spectrum, would mislead."""
    if (places := held(run)) is None:
        return []
    planar, found = sessions_with(places, shape="plane"), []
    folded = planar.filter(planar.is_in(run.fit.filter(model=BENT)["session"].implode()))
    if len(folded):
        found.append(
            f"In {which_sessions(run, folded)} the votes have a true second dimension, which "
            "unfolding folds into its line: a group that stands apart on it may be put at an end. "
            "Use the spectrum of a default fit there."
        )
    if len(straight := sessions_with(places, shape="bent", basis=MAIN_AXIS)):
        found.append(
            f"A joint model's spectrum keeps its one scale, so in {which_sessions(run, straight)} "
            "it puts rebels too near the centre. To rank members there, use a default fit."
        )
    if len(failed := sessions_with(places, converged=False)):
        found.append(
            f"The spectrum had not converged in {which_sessions(run, failed)}. Do not rely on it, "
            "or fit again with a higher --max-iterations."
        )
    return found


def cautions(run: Run) -> list[str]:
    fits, models, found = run.fit, run.manifest["models"], unsound_scale(run)
    planned = product((each["label"] for each in run.manifest["sessions"]), models)
    missing = pl.DataFrame(list(planned), KEYS, orient="row")
    if (missing := missing.join(fits, KEYS, "anti", maintain_order="left")).height:
        found.append(
            f"The run is unfinished, and these fits are missing: {_where(run, missing)}. Run the "
            "same fit again to make them."
        )
    if (failed := fits.filter(converged=False)).height:
        found.append(f"Not converged: {_where(run, failed)}. Do not rely on those estimates.")
    for d, name in enumerate(run.dimensions):
        if (weak := fits.filter(~pl.col("anchored").list.get(d))).height:
            called = f" (“{name}”)" * (name != f"dimension {d + 1}")
            found.append(
                f"Dimension {d + 1}{called} is weakly anchored in {_where(run, weak)}: no pole or "
                "residual pins down its direction, so its sign and meaning are open."
            )
    found += [*unsound_order(run), *unseen_dimensions(run), *empty_poles(run.panel, run.settings)]
    found += unused_abstentions(run)
    if len(run.panel) > 1 and (apart := [m.name for m in run.models if not m.joint]):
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
