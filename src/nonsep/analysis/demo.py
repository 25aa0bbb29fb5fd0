"""A made-up legislature to try the package on."""

import numpy as np
import polars as pl

from nonsep.data.containers import Panel, Pole, Session
from nonsep.model.simulation import draw_items, draw_votes

_SEATS, _ROLL_CALLS, _TURNOVER = 80, 300, 12
# A for each session: non-separability grows from nothing.
_WEIGHTS = [[[1.0, cross], [cross, 0.8]] for cross in (0.0, 0.15, 0.3, 0.45)]
_PARTIES, _REGIONS = np.array(["Left", "Centre", "Right"]), np.array(["North", "Midlands", "South"])
_POLES = (
    Pole(1, -1, "party", "Left"),
    Pole(1, 1, "party", "Right"),
    Pole(2, -1, "region", "North"),
    Pole(2, 1, "region", "South"),
)


def demo_panel() -> Panel:
    """Four simulated sessions, whose dimensions start separable and become substitutes."""
    rng = np.random.default_rng(1965)
    people = _SEATS + _TURNOVER * (len(_WEIGHTS) - 1)
    groups = np.column_stack([rng.choice(3, people, p=[0.45, 0.1, 0.45]), rng.choice(3, people)])
    residuals = rng.standard_normal((people, 2))
    sessions = []
    for number, weights in enumerate(_WEIGHTS):
        sitting = np.arange(_SEATS) + number * _TURNOVER
        residuals = 0.9 * residuals + np.sqrt(1 - 0.9**2) * rng.standard_normal(residuals.shape)
        positions = (1.2 * (groups - 1) + residuals)[sitting]
        votes = draw_votes(rng, positions, draw_items(rng, np.array(weights), _ROLL_CALLS), 0.05)
        members = pl.DataFrame(
            {
                "member_id": sitting + 1,
                "person_id": (sitting + 1).astype(str),
                "name": [f"Simulated member {person + 1}" for person in sitting],
                "party": _PARTIES[groups[sitting, 0]],
                "region": _REGIONS[groups[sitting, 1]],
            }
        )
        roll_calls = pl.DataFrame({"roll_call_id": np.arange(_ROLL_CALLS) + 1})
        sessions.append(Session(number + 1, votes, members, roll_calls, _POLES))
    return Panel(
        name="simulated-demo",
        sessions=tuple(sessions),
        title="Simulated legislature (not real votes)",
        dimensions=("party", "region"),
    )
