"""What `everything.py` times: each task as typed in a shell, in Python, and any untimed setup."""

import inspect
import re

import typer

import nonsep
from nonsep.cli import app

PUBLISHED = {
    "senate": ("senate", "--congress", "97"),
    "senates": ("senate", "--congress", "89-99"),
    "ep5": ("ep", "--term", "5"),
}
# Members and roll calls. The second has ten times the cells of EP5.
SIMULATED = {"tiny": (30, 80), "huge": (2200, 16_300)}
POLES = {"low": ["party=Left", "2:region=North"], "high": ["party=Right", "2:region=South"]}

STUDY = "table = montecarlo(4, members=30, roll_calls=60)"
ALONE = {
    "help": ("--help", None),
    "datasets": ("datasets", "datasets()"),
    "doctor": ("doctor", "doctor()"),
    "fetch": ("fetch senate", "fetch('senate')"),
    "simulate": ("simulate", "simulate().write('simulated.csv')"),
    "demo": ("demo", "write_report(fit(demo_panel()))"),
    "montecarlo": ("montecarlo --replicates 20", "montecarlo(20)"),
    "findings": (None, "montecarlo_findings(table); montecarlo_figures(table, 'copy')", STUDY),
    "chart": (None, "dimensions_figure(table, 'copy')", "table = dimensions(demo_panel(), 2)"),
    "replicate": ("replicate senate", "replicate('senate')"),
}
ONE_SESSION = {
    "read": (None, "votes()"),
    "fit": (
        "fit {votes} --model nonseparable --no-spectrum",
        "fit(votes(), model='nonseparable', spectrum=False, **poles)",
    ),
    "map": ("fit {votes} --engine map", "fit(votes(), engine='map', **poles)"),
    "wnominate": ("fit {votes} --model wnominate", "fit(votes(), model='wnominate', **poles)"),
    "dimensions": ("dimensions run --most 3", "dimensions(run().panel, 3)"),
    "sensitivity": ("sensitivity run --high {pole!r}", "sensitivity(run(), high={pole!r})"),
    "score": ("score run few.csv", "score(run(), read('few.csv'))"),
}
SEVERAL_SESSIONS = {
    "fit": ("fit {votes} --no-spectrum", "fit(votes(), spectrum=False)"),
    "dynamic": ("fit {votes} --model dynamic", "fit(votes(), model='dynamic')"),
    "dwnominate": ("fit {votes} --model dwnominate", "fit(votes(), model='dwnominate')"),
}
ON_RUN = {
    "summary": ("summary run", "repr(summary(open_run('run')))"),
    "spectrum": ("spectrum run", "spectrum(run())"),
    "ranks": ("ranks run --dim 1", "ranks(run(), dim=1)"),
    "medians": ("medians run --dim 1", "medians(run(), dim=1)"),
    "pivots": ("pivots run --dim 1", "pivots(run(), dim=1)"),
    "contrast": ("contrast run {pair} --dim 1", "contrast(run(), *{pair!r}.split(), dim=1)"),
    "key-votes": ("key-votes run --dim 1", "key_votes(run(), dim=1)"),
    "predict": ("predict run", "predict(run())"),
    "check": ("check run", "check(run())"),
    "draws": (None, "run().draws()"),
    "plot": (None, "plot.ideal_points(run()).to_dict()"),
    "annotate": (
        None,
        "annotate(run().panel, run().roll_calls['session', 'roll_call_id', 'model'])",
    ),
    "posterior": (None, "run().posterior()"),
    "save": (None, "run().save('copy')"),
    "accuracy": ("accuracy run --by member", "accuracy(run(), 'member')"),
    "loo": ("loo run", "loo(run())"),
    "compare": ("compare run --against published", "compare(run(), 'published')"),
    "report": ("report run", "write_report(run())"),
    "export": ("export run --to csv,dta,rds", "export(run(), 'csv,dta,rds')"),
    "update": ("update run", "update(run())"),
}


def tasks_for(name):
    fits = SEVERAL_SESSIONS if name == "senates" else ONE_SESSION
    # Only a data set can be fetched again, and a .ord file has no published scores.
    barred = ["update"] * (name not in PUBLISHED) + ["compare"] * (name == "house")
    return {task: calls for task, calls in (fits | ON_RUN).items() if task not in barred}


def untimed():
    """The commands and functions that no task calls. `load` is how published votes are read."""
    tasks = [*ALONE.values(), *tasks_for("senate").values()]
    typed = {line.split()[0] for line, *_ in tasks if line}
    called = {"load", *re.findall(r"(\w+)\(", " ".join(call for _, call, *_ in tasks if call))}
    functions = {name for name in nonsep.__all__ if inspect.isfunction(getattr(nonsep, name))}
    return sorted((set(typer.main.get_command(app).commands) - typed) | (functions - called))
