"""A simulated legislature of two chambers, some of whose members sit in both."""

from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.data.chambers import side_by_side
from nonsep.data.sessions import Panel
from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.studies.legislature import simulated_panel, simulated_session

# The share of seats that change hands between sessions.
_TURNOVER = 0.15


def two_chambers(
    seed: int,
    *,
    bridges: int,
    sizes: tuple[tuple[int, int], tuple[int, int]] = ((60, 150), (40, 150)),
    sessions: int = 1,
    gap: float = 1.0,
) -> Panel:
    """In one dimension, with the members' positions in the column `truth`.

    Args:
        bridges: How many members of the House also vote in the Senate, in each session.
        sizes: The members and the roll calls of the House, and of the Senate.
        gap: By how many standard deviations the Senate's members and cuts lie above the House's.
    """
    rng, parts = np.random.default_rng(seed), []
    seats = sizes[0][0] + sizes[1][0]
    spreads = rng.standard_normal(seats * sessions)
    sides = np.sign(spreads + rng.standard_normal(len(spreads))).astype(int)[:, None] * [1, 0]
    truth = spreads + gap * (np.arange(len(spreads)) % seats >= sizes[0][0])
    people = np.arange(seats)
    for t in range(sessions):
        people = np.where(rng.random(seats) < _TURNOVER, np.arange(seats) + t * seats, people)
        house, senate = np.split(people, [sizes[0][0]])
        rosters = {"House": house, "Senate": np.append(senate, house[:bridges])}
        for (name, own), (_, count), centre in zip(rosters.items(), sizes, (0, gap), strict=True):
            items = draw_items(rng, np.array([[1.5]]), count)
            session = simulated_session(
                t + 1, draw_votes(rng, truth[own, None] - centre, items), own, sides[own]
            )
            # A bridge misses a vote, and so is listed under the House.
            votes = session.votes.copy()
            votes[len(senate) if name == "Senate" else len(own) :, 0] = 0
            members = session.members.with_columns(truth=pl.Series(truth[own]))
            parts.append(replace(session, votes=votes, members=members, chamber=name))
    return replace(simulated_panel("congress", *side_by_side(parts)), dimensions=("party",))
