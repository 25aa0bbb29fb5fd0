"""The simulated legislatures of Binding and Stoetzer's section 3, with their truth."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

from nonsep.arguments import whole_number
from nonsep.arrays import Floats, Integers, Votes
from nonsep.data.ballots import Ballot, Ballots
from nonsep.data.sessions import Panel, Pole, Session, check_size
from nonsep.errors import NonsepError
from nonsep.files import write_files
from nonsep.inference.quantities import derived
from nonsep.inference.scale import reported_scale
from nonsep.inference.simulation import as_draws, draw_items, draw_votes, with_absences
from nonsep.inference.specification import POLE, specify
from nonsep.likelihoods.ordered import ORDERED
from nonsep.likelihoods.statistics import linear_predictor

_PARTIES, _REGIONS = np.array(["Left", "Centre", "Right"]), np.array(["North", "Midlands", "South"])
_POLES = (
    Pole(1, -1, "party", "Left"),
    Pole(1, 1, "party", "Right"),
    Pole(2, -1, "region", "North"),
    Pole(2, 1, "region", "South"),
)
_WORDS = {-1: "nay", 1: "yea", Ballot.ABSTAINED.value: "abstain", Ballot.ABSENT.value: "absent"}
# The standard deviation of log δ, and of the members' and the roll calls' own parts in absence.
_SPREAD = 0.4

# Of an ideal point's variance, the share that is due to its pole: (2/3) / (2/3 + 1).
_POLE_SHARE = 0.4


def simulated_session(label: int, ballots: Ballots, people: Integers, sides: Integers) -> Session:
    """Members numbered `people`, with the parties and regions that their (N, 2) poles stand for."""
    members = pl.DataFrame(
        {
            "member_id": people,
            "person_id": people.astype(str),
            "name": [f"Simulated member {person}" for person in people],
            "party": _PARTIES[sides[:, 0] + 1],
            "region": _REGIONS[sides[:, 1] + 1],
        }
    )
    roll_calls = pl.DataFrame({"roll_call_id": np.arange(ballots.shape[1]) + 1})
    return Session.of_ballots(label, ballots, members, roll_calls, _POLES)


def simulated_panel(name: str, *sessions: Session) -> Panel:
    title = "Simulated legislature (not real votes)"
    return Panel(name, sessions, title, dimensions=("party", "region"))


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated legislature, and what a fit should find, on the reported scale.

    Attributes:
        weights: The true value of each `parameter` of `Run.weights`.
        positions: (N, 2), the true ideal points.
    """

    panel: Panel
    weights: dict[str, float]
    positions: Floats

    @property
    def truth(self) -> pl.DataFrame:
        """`parameter`, `member_id`, `dim` and `value`: the weights, and then each `theta`."""
        ids = self.panel.sessions[0].members["member_id"].to_numpy()
        weights = {"parameter": list(self.weights), "value": list(self.weights.values())}
        positions = {
            "parameter": "theta",
            "member_id": ids.repeat(2),
            "dim": [1, 2] * len(ids),
            "value": self.positions.ravel(),
        }
        both = pl.concat([pl.DataFrame(weights), pl.DataFrame(positions)], how="diagonal")
        return both.select(list(positions))

    def write(self, path: str | PathLike[str]) -> tuple[Path, Path]:
        """Write the votes as CSV, and the truth beside them. Returns both paths."""
        session, file = self.panel.sessions[0], Path(path).expanduser()
        if file.suffix.lower() != ".csv":
            raise NonsepError(f"The votes are written as CSV, so end {file} with .csv.")
        names = [f"vote_{number}" for number in session.roll_calls["roll_call_id"]]
        words = {-1: "0", 1: "1"} if session.votes.all() else _WORDS
        votes = pl.DataFrame(session.ballots, names, orient="row").select(
            pl.all().replace_strict(words)
        )
        tables = {
            file: session.members.drop("person_id").hstack(votes),
            file.with_name(f"{file.stem}-truth.csv"): self.truth,
        }
        contents = {target: table.write_csv().encode() for target, table in tables.items()}
        # Even votes that nonsep simulated are some run's input, so they are not replaced.
        for target, content in contents.items():
            if target.is_file() and target.read_bytes() != content:
                raise NonsepError(f"{target} exists already. Choose another name with --out.")
        return file, write_files(contents)[1]


def _within(name: str, value: float, low: float, high: float) -> None:
    if not low < value < high:
        raise NonsepError(f"{name} must lie between {low} and {high}, not {value}.")


def _with_abstentions(
    rng: np.random.Generator, positions: Floats, items: Floats, share: float
) -> Votes:
    widened = np.column_stack([items, np.exp(rng.normal(0, _SPREAD, len(items)))])
    utilities = ORDERED.predictors(positions, widened)
    utilities += ORDERED.noise(rng, utilities.shape)
    widened[:, -1] *= 2 * np.quantile(np.abs(utilities) / widened[:, -1], share)
    return ORDERED.outcomes(utilities, widened)


def _with_absences(
    rng: np.random.Generator, votes: Votes, positions: Floats, items: Floats, share: float
) -> Ballots:
    """`items` are those of absence, about a mean that gives roughly that `share`."""
    habits, rates = (_SPREAD * rng.standard_normal(int(size)) for size in votes.shape)
    variance = 1 + 2 * _SPREAD**2 + np.mean(linear_predictor(positions, items) ** 2)
    items[:, -1] += rates + ndtri(share) * np.sqrt(variance)
    return with_absences(rng, votes, positions, items, habits)


def simulate(
    *,
    members: int = 100,
    roll_calls: int = 250,
    nonseparability: float = 0.3,
    share: float = 0.5,
    correlation: float = 0.0,
    misspecified: bool = False,
    abstentions: float = 0.0,
    absences: float = 0.0,
    absence_scale: float = 0.0,
    seed: int = 1,
) -> Simulation:
    """One session in two dimensions, whose members stand at poles −1, 0 or +1 with γ = 1.

    Args:
        nonseparability: Ω₁₂. The saliences sum to 2, so at equal ones this is A₁₂ too. Both are on
            the model's own scale, and the truth is on the reported one.
        share: The first dimension's share of the salience.
        correlation: The expected correlation of the ideal points, within ±0.4. It comes from
            correlated poles, as the model allows.
        misspecified: Take it from correlated residuals instead, which the model rules out. The
            limit is then ±0.6.
        abstentions: The share of ballots that are abstentions, between nay and yea.
        absences: Roughly, the share that are absences.
        absence_scale: How strongly absence depends on position, beside a vote. At 0 it does not.
    """
    limit = 1 - _POLE_SHARE if misspecified else _POLE_SHARE
    _within("nonseparability", nonseparability, -1, 1)
    _within("share", share, 0, 1)
    _within("correlation", correlation, -limit, limit)
    for name, value in (("abstentions", abstentions), ("absences", absences)):
        if value:
            _within(name, value, 0, 1)
    if absence_scale:
        _within("absence_scale", absence_scale, 0, 5)
        _within("With an absence_scale, absences", absences, 0, 1)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    size = whole_number("members", members, 4), whole_number("roll_calls", roll_calls, 4)
    check_size(*size, "The legislature")
    sides = rng.integers(-1, 2, (members, 2))
    residuals, link = rng.standard_normal(sides.shape), correlation / limit
    if misspecified:
        residuals[:, 1] = link * residuals[:, 0] + np.sqrt(1 - link**2) * residuals[:, 1]
    else:
        tied = rng.random(members) < abs(link)
        sides[tied, 1] = np.sign(link) * sides[tied, 0]
    tau = np.sqrt([2 * share, 2 - 2 * share])
    weights = np.outer(tau, tau) * [[1, nonseparability], [nonseparability, 1]]
    items = draw_items(rng, weights, roll_calls)
    positions = sides + residuals
    votes = (
        _with_abstentions(rng, positions, items, abstentions)
        if abstentions
        else draw_votes(rng, positions, items)
    )
    if absences:
        leanings = absence_scale * draw_items(rng, weights, roll_calls)
        votes = _with_absences(rng, votes, positions, leanings, absences)

    specification = specify(sides.astype(float), separable=False)
    coefficients = np.zeros(specification.present.shape)
    coefficients[:, POLE] = 1
    truth = reported_scale(as_draws(positions, items, weights, coefficients))
    return Simulation(
        simulated_panel("simulated", simulated_session(1, votes, np.arange(members) + 1, sides)),
        {each.label: each.values.item() for each in derived(truth, specification)}
        | ({"absence_scale": absence_scale} if absences else {}),
        truth.positions()[0, 0],
    )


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
