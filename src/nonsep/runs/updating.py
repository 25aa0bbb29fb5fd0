"""Bringing a run of published votes up to date, and finding who moved."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl

from nonsep.data.chambers import presidents_among
from nonsep.data.sessions import Label, Panel, Session, with_details
from nonsep.errors import NonsepError
from nonsep.runs.fitting import fit
from nonsep.runs.run import KEYS, Run, open_run
from nonsep.sources import registry
from nonsep.sources.congress import is_delegate
from nonsep.sources.datasets import fetch

_PLACE = [*KEYS, "member_id", "dim"]


@dataclass(frozen=True, eq=False)
class Update:
    """What `update` did.

    Attributes:
        refitted: The sessions that were fitted again.
        earlier: The run as it was, if any were.
        moves: A row per member, dimension and fit that was made again, largest moves first: the
            posterior means `before` and `after`, their `change`, and that change `in_sds` of the
            earlier estimate. A newcomer has only `after`.
    """

    run: Run
    refitted: list[Label]
    earlier: Run | None
    moves: pl.DataFrame


def _latest_earlier(path: Path) -> Run | None:
    folders = (each.parent.name for each in path.glob("earlier/*/fit.parquet"))
    numbers = [int(name) for name in folders if name.isdigit()]
    return open_run(path / "earlier" / str(max(numbers))) if numbers else None


def _moves(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    earlier = before.select(*_PLACE, "sd", before="mean")
    both = after.select(*_PLACE, "name", "party", after="mean").join(earlier, _PLACE, "left")
    # A weakly anchored dimension can come out the other way up, which is nobody's move.
    way = (pl.col("before") * pl.col("after")).sum().over(*KEYS, "dim").sign()
    change = pl.col("after") - pl.col("before") * way
    return both.select(
        *_PLACE,
        "name",
        "party",
        before=pl.col("before") * way,
        after="after",
        change=change,
        in_sds=change / pl.col("sd"),
    ).sort(pl.col("in_sds", "change").abs(), descending=True, nulls_last=True)


def _annotated(fetched: Panel, earlier: Panel) -> Panel:
    """With what the user had added to the roll calls."""

    def again(session: Session) -> Session:
        added = earlier[session.label].roll_calls.select("roll_call_id", *earlier.annotated)
        rows = session.roll_calls.select("roll_call_id").join(
            added, "roll_call_id", "left", maintain_order="left"
        )
        return with_details(session, rows.drop("roll_call_id"))

    return replace(fetched, sessions=tuple(map(again, fetched)), annotated=earlier.annotated)


def update(
    run: Run,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    max_iterations: int | None = None,
    progress: bool = True,
) -> Update:
    """Fetch a run's sessions again, and refit those that changed and those chained after them.

    Each fit starts from the earlier one, which is kept in the run's `earlier/` folder.
    """
    run = open_run(run.path)
    name, sessions = run.manifest["panel"]["name"], run.manifest["sessions"]
    names = name.split("-")
    if not set(names) <= registry.entries().keys() or not all(
        each["fingerprint"] for each in sessions
    ):
        raise NonsepError(
            f"{run.path} was not fitted to a published data set, so there is nothing to fetch. Run "
            "the same fit again with the new files, and only what changed is refitted."
        )
    # An update that was interrupted has already moved some of the fits to compare with.
    unfinished = not run.started or run.fit.height < len(sessions) * len(run.manifest["models"])
    baseline = (_latest_earlier(run.path) if unfinished else None) or run
    keys, before = baseline.fit.select(*KEYS, "key"), baseline.ideal_points

    presidents = delegates = False
    for members in (each.members for each in run.panel if registry.find(names[0]).presidents):
        marked = pl.Series(presidents_among(members))
        presidents |= marked.any()
        delegates |= (is_delegate(members["state"]) & ~marked).any()
    labels = [each["label"] for each in sessions]
    fetched = fetch(
        names, labels, force=True, delegates=delegates, presidents=presidents, progress=progress
    )
    updated = fit(
        _annotated(fetched, run.panel),
        model=run.manifest["models"],
        out=run.path,
        start=before,
        jobs=jobs,
        cluster=cluster,
        max_iterations=max_iterations,
        progress=progress,
        **asdict(run.settings),
    )
    again = updated.fit.join(keys, KEYS).filter(pl.col("key") != pl.col("key_right"))
    return Update(
        updated,
        [label for label in updated.labels if label in again["session"]],
        _latest_earlier(run.path) if again.height else None,
        _moves(before, updated.ideal_points.join(again, KEYS, "semi")),
    )
