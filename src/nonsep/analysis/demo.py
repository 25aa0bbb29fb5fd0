"""A made-up legislature to try the package on."""

import numpy as np

from nonsep.analysis.legislature import simulated_panel, simulated_session
from nonsep.data.containers import Panel
from nonsep.model.simulation import draw_items, draw_votes

_SEATS, _ROLL_CALLS, _TURNOVER = 80, 300, 12
# A for each session: non-separability grows from nothing.
_WEIGHTS = [[[1.0, cross], [cross, 0.8]] for cross in (0.0, 0.15, 0.3, 0.45)]


def demo_panel() -> Panel:
    """Four simulated sessions, whose dimensions start separable and become substitutes."""
    rng = np.random.default_rng(1965)
    people = _SEATS + _TURNOVER * (len(_WEIGHTS) - 1)
    sides = np.column_stack([rng.choice(3, people, p=[0.45, 0.1, 0.45]), rng.choice(3, people)]) - 1
    residuals = rng.standard_normal((people, 2))
    sessions = []
    for number, weights in enumerate(_WEIGHTS):
        sitting = np.arange(_SEATS) + number * _TURNOVER
        residuals = 0.9 * residuals + np.sqrt(1 - 0.9**2) * rng.standard_normal(residuals.shape)
        positions = (1.2 * sides + residuals)[sitting]
        votes = draw_votes(rng, positions, draw_items(rng, np.array(weights), _ROLL_CALLS), 0.05)
        sessions.append(simulated_session(number + 1, votes, sitting + 1, sides[sitting]))
    return simulated_panel("simulated-demo", *sessions)
