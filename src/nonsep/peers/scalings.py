"""What other tools make of a session's votes. A run keeps their results in `peers/`."""

import hashlib
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import polars as pl

from nonsep.arrays import Floats, Votes
from nonsep.data.screening import screen
from nonsep.data.sessions import Session
from nonsep.errors import NonsepError
from nonsep.files import claim, write_files
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.statistics import fit_statistics, mean_predictor
from nonsep.numerics.alignment import mean_shape
from nonsep.peers import tools
from nonsep.runs.run import Run, file_name

TOOLS = (*tools.PACKAGES, "published")
STATISTICS = ("classification", "apre", "gmp", "seconds")
_PUBLISHED = ["nominate_dim1", "nominate_dim2"]


@dataclass(frozen=True, eq=False)
class Scaling:
    """(N, D) `positions` on a tool's own axes, NaN for whom it left out, and its `STATISTICS`."""

    positions: Floats
    statistics: Floats = field(default_factory=lambda: np.full(len(STATISTICS), np.nan))


def _scaling(positions: Floats, votes: Votes, logs: Floats, seconds: Floats) -> Scaling:
    found = fit_statistics(votes, logs)
    return Scaling(positions, np.hstack([found.classification, found.apre, found.gmp, seconds]))


def _ideal(session: Session, ours: Floats, seed: int) -> Scaling:
    # pscl drops a roll call with no yea or no nay, which abstentions may have kept.
    votes = session.votes[:, (session.votes > 0).any(axis=0) & (session.votes < 0).any(axis=0)]
    found = tools.ideal(votes, ours.shape[1], seed)
    predictor = mean_predictor(found["positions"][None], found["items"][None])
    logs = PROBIT.log_probabilities(votes * predictor)
    return _scaling(mean_shape(found["positions"]), votes, logs, found["seconds"])


def too_sparse(session: Session, tool: str) -> bool:
    """Whether a tool would screen out all that abstentions kept in a session."""
    sparse = tool == "wnominate" and session.middle
    return sparse and not screen(replace(session, middle=False)).votes.size


def _wnominate(session: Session, ours: Floats) -> Scaling:
    # Given votes that its own screening would drop, wnominate can put results in the wrong rows.
    passing = screen(replace(session, middle=False))
    if not passing.votes.size:
        raise NonsepError("No votes pass its screening: 20 each, with minorities above 2.5%.")
    rows = session.members["member_id"].is_in(passing.members["member_id"].implode()).to_numpy()
    found = tools.wnominate(passing.votes, ours[rows].argmax(axis=0))
    parameters = tools.parameters(found)
    positions = np.full_like(ours, np.nan)
    positions[rows] = parameters.positions
    logs = parameters.log_probabilities(passing.votes)
    return _scaling(positions, passing.votes, logs, found["seconds"])


def published(session: Session) -> Scaling | None:
    """The scores that came with the votes, if enough members have them."""
    columns = list(takewhile(lambda name: name in session.members.columns, _PUBLISHED))
    columns = columns or [name for name in session.members.columns if name == "published_score"]
    scores = session.members.select(pl.col(columns).cast(pl.Float64, strict=False))
    return Scaling(scores.to_numpy()) if scores.drop_nulls().height > len(columns) + 1 else None


def _file(run: Run, session: Session, tool: str) -> Path:
    members = repr(session.members["member_id"].to_list()).encode()
    digest = hashlib.sha256(members + session.votes.tobytes()).hexdigest()[:8]
    return run.path / "peers" / f"{file_name(session.label, tool, digest)}.npz"


def held(run: Run, session: Session, tool: str) -> Scaling | None:
    """A tool's result for these very votes, if it needs no work. A damaged one is made again."""
    if tool == "published":
        return published(session)
    try:
        return Scaling(**np.load(BytesIO(_file(run, session, tool).read_bytes())))
    except OSError, ValueError, EOFError, BadZipFile:
        return None


def scale(run: Run, session: Session, tool: str) -> None:
    """Run one of R's tools, and keep its result."""
    ours = run.means(*run.select(session.label, None))
    seed = run.settings.seed
    found = _ideal(session, ours, seed) if tool == "ideal" else _wnominate(session, ours)
    buffer = BytesIO()
    np.savez(buffer, **vars(found))
    # Its name holds a digest of the votes, so a file that has it is a damaged copy of this one.
    claim([file := _file(run, session, tool)])
    write_files({file: buffer.getvalue()})
