"""What a model is given, what it must offer, and what it returns."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from nonsep.arrays import Flags, Floats, Votes
from nonsep.data.careers import careers_of
from nonsep.data.sessions import Label, Session
from nonsep.inference.quantities import Quantity
from nonsep.inference.specification import Priors
from nonsep.likelihoods.statistics import FitStatistics, fit_statistics

if TYPE_CHECKING:
    from nonsep.inference.sampling import Parallel
    from nonsep.numerics.diagnostics import Summary

Tell = Callable[[str], None]
# An array, after the names of its axes.
Variable = tuple[tuple[str, ...], NDArray[Any]]
# The axes of draws that run over the model's dimensions.
DIMENSION_AXES = ("dim", "row", "column", "beta_dim", "second_dim", "coefficient_dim", "offset_dim")


@dataclass(frozen=True)
class Options:
    """The settings that models read. `nonsep.fit` describes them."""

    engine: str = "native"
    dims: int = 2
    chain: bool = True
    seed: int = 1
    covariates: tuple[str, ...] = ()
    priors: Priors = field(default_factory=Priors)
    trend: int = 0
    bootstrap: int = 0
    omega: float | None = None
    abstentions: str = "missing"
    absences: str = "missing"
    issue: tuple[str, ...] = ()

    def seeds(self, session: Label, model: str, count: int) -> list[np.random.SeedSequence]:
        """They depend on the session and the model, and not on what else is being fitted."""
        stream = zlib.crc32(f"{session} {model}".encode())
        return np.random.SeedSequence([self.seed, stream]).spawn(count)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A screened session, with its (N, D) poles and its (N,) covariates."""

    session: Session
    sides: Floats
    covariates: dict[str, Floats]

    @property
    def unpoled(self) -> Flags:
        """(D,): the dimensions on which no poles divide the members."""
        return np.asarray(np.ptp(self.sides, axis=0) == 0)


@dataclass(frozen=True, eq=False)
class Inheritance:
    """What the session before hands on to a session's members. Newcomers have zeros.

    Attributes:
        positions: (N, D), their posterior means before.
        residuals: (N, D), r.
        anchored: (D,), which dimensions were anchored before.
    """

    positions: Floats
    residuals: Floats
    anchored: Flags


@dataclass(frozen=True, eq=False)
class Task:
    """All that one fit needs. It gives up at `cap`, and may start from a `guess` at θ."""

    sessions: tuple[Prepared, ...]
    options: Options
    cap: int
    inheritance: Inheritance | None = None
    guess: Floats | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """One session's results, as named arrays. The run folder's manual says what each becomes.

    Attributes:
        positions: (N, D).
        scores: Further (N, D) positions, by name.
        roll_calls: Each has a value for every roll call.
        seen: (D,), which dimensions the votes support.
        draws: By ArviZ's group and the variable's name. Only samplers give any.
        axes: The labels along those variables' axes, but for members and roll calls.
        tables: Any of the model's own, by name.
    """

    positions: Summary
    roll_calls: Sequence[Quantity[Summary]]
    statistics: FitStatistics
    iterations: int
    problems: Sequence[str]
    anchored: Flags
    weights: Sequence[Quantity[Summary]] = ()
    coefficients: Sequence[Quantity[Summary]] = ()
    scores: Mapping[str, Floats] = field(default_factory=dict)
    seen: Flags | None = None
    ess: float | None = None
    r_hat: float | None = None
    overlapping: Sequence[int] = ()
    draws: Mapping[str, Mapping[str, Variable]] = field(default_factory=dict)
    axes: Mapping[str, ArrayLike] = field(default_factory=dict)
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)


def summary_table(summary: Summary, *axes: pl.DataFrame) -> pl.DataFrame:
    """A row for each entry of the `summary`, after the labels of its place along each axis."""
    labels = reduce(partial(pl.DataFrame.join, how="cross", maintain_order="left_right"), axes)
    columns = {name: np.ravel(values) for name, values in vars(summary).items()}
    return labels.hstack(pl.DataFrame(columns).cast(pl.Float64).fill_nan(None))


def series_labels(session: Session) -> pl.Series:
    """Roll calls with the same text here are repeats of one another."""
    blank = pl.repeat(None, session.roll_calls.height, eager=True)
    return session.roll_calls.get_column("same_as", default=blank).cast(pl.String)


@dataclass(frozen=True, eq=False)
class Stored:
    """A fit as a run keeps it: its estimates, and a way to read any draws by their names.

    `roll_calls` is (J, K), in the order of the fit's.
    """

    session: Session
    positions: Floats
    roll_calls: Floats
    weights: dict[str, float]
    draws: Callable[..., list[NDArray[Any]]] | None

    @property
    def votes(self) -> Votes:
        return self.session.outcomes


@dataclass(frozen=True)
class Model(ABC):
    """A model's module should import its engines only when it fits, so that reading stays quick.

    Attributes:
        revision: A part of each fit's key. Raise it whenever a change would alter the results by
            more than chance, or add to the tables, so that no run mixes fits from before and after.
        joint: Whether it fits all sessions at once, on one scale.
        inherits: Whether the session before enters the model, when sessions are chained.
        engines: The values of `--engine` that it takes. With none, it ignores that option.
        options: Which it reads, of those that not every model does.
        axes: What its dimensions are called, if the poles do not define them.
        credit: Whom to cite for it.
        dims: Its number of dimensions, if it can have no other.
        usual_dims: The number that it has by default, if that is not the usual one.
        bridges: Whether it puts several chambers on one scale.
    """

    name: str
    title: str
    revision: int
    joint: bool = False
    inherits: bool = False
    engines: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    axes: str | None = None
    credit: str = ""
    dims: int | None = None
    usual_dims: int | None = None
    bridges: bool = False

    @property
    def in_a_sentence(self) -> str:
        return self.title if self.axes else f"the {self.title.lower()} model"

    def under(self, options: Options) -> Self:
        """The model as those options make it."""
        return self

    @abstractmethod
    def check(self, sessions: Sequence[Prepared], options: Options, unit: str) -> None:
        """Refuse what it cannot fit. `unit` is what a session is called."""

    def identity(self, sessions: Sequence[Session], options: Options) -> list[object]:
        """What a fit takes from the sessions besides their votes, poles and covariates."""
        if not self.joint:
            return []
        return [[[each.label for each in sessions], careers_of(sessions).owners.tolist()]]

    @abstractmethod
    def cap(self, cells: int, engine: str) -> int:
        """When to give up by default."""

    @abstractmethod
    def fit(self, task: Task, parallel: Parallel, tell: Tell) -> list[Fit]:
        """A fit for each session. Heavy work goes through `parallel`, and progress to `tell`."""

    @abstractmethod
    def cutting_planes(self, stored: Stored) -> Floats:
        """(J, D + 1): estimates of b and α. A yea is predicted where b'θ + α > 0."""

    def adjusted_predictors(self, stored: Stored) -> NDArray[Any] | None:
        """(N, J): what stands for b'θ + α, if members leave their positions on some roll calls."""
        return None

    def curves(self, stored: Stored, grid: Floats) -> Floats | None:
        """(G, J): the chance of a yea along the line, if no cut describes a roll call."""
        return None

    def zones(self, stored: Stored) -> Floats | None:
        """(J,): an abstention is predicted where |b'θ + α| is below this, if any are fitted."""
        return None

    def statistics(self, stored: Stored, axis: int) -> FitStatistics:
        """For each member with `axis` 1, or each roll call with 0."""
        return fit_statistics(stored.votes, self.log_probabilities(stored), axis)

    @abstractmethod
    def log_probabilities(self, stored: Stored) -> NDArray[Any]:
        """(N, J): of each vote cast, as its fit statistics take them."""

    @abstractmethod
    def method(self, options: Options, sessions: int) -> list[str]:
        """Paragraphs for the report."""
