"""The findings that Binding and Stoetzer (2023) state, each as a test of a run.

The article gives figures and no tables, so each `rule` is our reading of its words.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from nonsep.models import DEFAULTS
from nonsep.runs.run import KEYS, Run
from nonsep.studies.shifts import shifts

Outcome = tuple[str, bool | None]

_POSTWAR, _AFTER_CIVIL_RIGHTS, _CORRELATED = range(79, 116), range(89, 100), range(86, 103)
_EVEN, _SINCE = range(89, 99), range(99, 116)
_TERMS = range(1, 6)


@dataclass(frozen=True)
class Claim:
    """`check` is tried if the sessions in `needs` are there. It gives a figure and a verdict."""

    statement: str
    rule: str
    needs: Sequence[int]
    check: Callable[[Run], Outcome]


def _rows(
    run: Run, parameter: str, sessions: Sequence[int], model: str = "nonseparable"
) -> pl.DataFrame:
    converged = run.weights.join(run.fit.filter("converged"), KEYS, "semi")
    rows = converged.filter(pl.col("session").is_in(sessions), parameter=parameter, model=model)
    return rows.sort("session")


def _means(run: Run, parameter: str, sessions: Sequence[int]) -> tuple[float, float]:
    """Over the sessions, under the non-separable and the separable model."""
    both = (_rows(run, parameter, sessions, model) for model in ("nonseparable", "separable"))
    first, second = (float(rows["mean"].to_numpy().mean()) for rows in both)
    return first, second


def _substantial(run: Run) -> Outcome:
    rows = _rows(run, "A[1,2]", _POSTWAR)
    clear = rows.filter((pl.col("lower") > 0) | (pl.col("upper") < 0)).height
    return f"The interval excludes 0 in {clear} of {rows.height}", 2 * clear > rows.height


def _positive(run: Run) -> Outcome:
    rows = _rows(run, "A[1,2]", _AFTER_CIVIL_RIGHTS)
    means = rows["mean"].to_numpy()
    return f"A[1,2] is {means.min():.2f} to {means.max():.2f}", (rows["lower"] > 0).all()


def _even(run: Run) -> Outcome:
    ours, separable = _means(run, "share[1]", _EVEN)
    figure = f"The interparty share is {ours:.2f}, against {separable:.2f}"
    return figure, abs(ours - 0.5) <= 0.05 and separable < 0.45


def _gained(run: Run) -> Outcome:
    before, since = (_means(run, "share[1]", sessions) for sessions in (_EVEN, _SINCE))
    figure = f"Its share goes from {before[0]:.2f} to {since[0]:.2f}"
    return f"{figure} ({before[1]:.2f} to {since[1]:.2f} if separable)", all(
        later > earlier for earlier, later in zip(before, since, strict=True)
    )


def _correlated(run: Run) -> Outcome:
    ours, separable = _means(run, "correlation[1,2]", _CORRELATED)
    return f"The correlation is {separable:.2f}, against {ours:.2f}", separable - ours >= 0.25


def _second_dimensions(run: Run) -> Outcome:
    points = run.ideal_points.filter(pl.col("session").is_in(_CORRELATED), dim=2)
    wide = points.pivot("model", index=["session", "member_id"], values="mean")
    found = wide.group_by("session").agg(r=pl.corr("nonseparable", "separable"))["r"].to_numpy()
    return f"They correlate {found.min():.2f} to {found.max():.2f}", bool(found.min() <= 0.8)


def ranked_senators(run: Run) -> pl.DataFrame:
    """The article's Figure 6, as from `shifts`."""
    return shifts(run.ideal_points.filter(pl.col("session").is_in(_AFTER_CIVIL_RIGHTS)), 2)


def _ranked(run: Run) -> Outcome:
    count = ranked_senators(run).height
    return f"{count} sat in four or more", count == 137


def _shifted(names: Sequence[str], up: bool) -> Callable[[Run], Outcome]:
    def check(run: Run) -> Outcome:
        order = ranked_senators(run).sort("shift", descending=up)["name"]
        surnames = [name.partition(",")[0].casefold() for name in order]
        places = [surnames.index(name.casefold()) + 1 for name in names]
        return f"They come {', '.join(map(str, places))}", max(places) <= 10

    return check


def _by_term(rows: pl.DataFrame) -> str:
    values = rows.select("session", "mean", "weakly_anchored").rows()
    return "; ".join(f"{t}: {mean:+.2f}{' (weak anchor)' * weak}" for t, mean, weak in values)


def _small(run: Run) -> Outcome:
    rows = _rows(run, "Omega[1,2]", _TERMS)
    small = bool(np.all(rows["mean"].abs().to_numpy() < 0.25))
    verdict = None if small and rows.height < len(_TERMS) else small
    return f"Omega[1,2] by term: {_by_term(rows)}", verdict


def _grown(run: Run) -> Outcome:
    rows = _rows(run, "A[1,2]", _TERMS)
    early, late = (rows.filter(pl.col("session").is_in(t))["mean"] for t in ([1, 2, 3], [4, 5]))
    grown = all(later > earlier for earlier in early for later in late)
    verdict = None if grown and rows.height < len(_TERMS) else grown
    return f"A[1,2] by term: {_by_term(rows)}", verdict


def _mostly_positive(run: Run) -> Outcome:
    rows = _rows(run, "A[1,2]", _TERMS)
    positive = int((rows["lower"] > 0).sum())
    verdict = True if positive >= 4 else False if rows.height - positive > 1 else None
    return f"The interval is above 0 in {positive} of the {rows.height} terms at hand", verdict


SESSIONS = {"senate": _POSTWAR, "ep": _TERMS}
CLAIMS = {
    "senate": (
        Claim(
            "Non-separability is substantial in most of Congresses 79-115",
            "The 95% interval of A[1,2] excludes 0 in more than half",
            _POSTWAR,
            _substantial,
        ),
        Claim(
            "It is positive after the Civil Rights era",
            "The interval is above 0 in each of 89-99",
            _AFTER_CIVIL_RIGHTS,
            _positive,
        ),
        Claim(
            "In 89-98 the saliences are about equal, but the separable model favours intraparty",
            "The mean interparty share is 0.45 to 0.55, and below that if separable",
            _EVEN,
            _even,
        ),
        Claim(
            "The interparty dimension has gained since",
            "Its mean share is higher in 99-115 than in 89-98, in both models",
            [*_EVEN, *_SINCE],
            _gained,
        ),
        Claim(
            "In 86-102 the separable model's dimensions are much more correlated",
            "The mean correlation is higher by 0.25 or more",
            _CORRELATED,
            _correlated,
        ),
        Claim(
            "The two models' second dimensions then correlate only 0.6 to 0.8",
            "The lowest correlation in 86-102 is 0.8 or less",
            _CORRELATED,
            _second_dimensions,
        ),
        Claim(
            "Figure 6 ranks 137 senators",
            "That many sat in four or more of 89-99",
            _AFTER_CIVIL_RIGHTS,
            _ranked,
        ),
        Claim(
            "Javits, Chafee and Percy shift down most",
            "Each is among the first ten, by mean shift on the intraparty dimension",
            _AFTER_CIVIL_RIGHTS,
            _shifted(["Javits", "Chafee", "Percy"], up=False),
        ),
        Claim(
            "Exon, Fulbright and Sasser shift up most",
            "Each is among the first ten, by mean shift on the intraparty dimension",
            _AFTER_CIVIL_RIGHTS,
            _shifted(["Exon", "Fulbright", "Sasser"], up=True),
        ),
    ),
    "ep": (
        Claim("Non-separability is small", "Omega[1,2] is within 0.25 of 0 in all", [], _small),
        Claim("It is largest in terms 4 and 5", "A[1,2] is higher in both than before", [], _grown),
        Claim(
            "It is positive in four terms of five",
            "The 95% interval of A[1,2] is above 0 in four",
            [],
            _mostly_positive,
        ),
    ),
}
_VERDICTS = {True: "holds", False: "fails", None: "cannot be checked"}


def check_claims(run: Run) -> pl.DataFrame:
    """A row per `claim` on this legislature: the `rule`, what was `found`, and the `verdict`."""
    fits = run.fit.filter("converged", pl.col("model").is_in(DEFAULTS))
    usable = fits.filter(pl.len().over("session") == len(DEFAULTS))["session"].to_list()
    rows = []
    for claim in CLAIMS[run.panel.name]:
        lacking = [str(session) for session in claim.needs if session not in usable]
        found, holds = (f"Lacks {', '.join(lacking)}", None) if lacking else claim.check(run)
        rows.append((claim.statement, claim.rule, found, _VERDICTS[holds]))
    return pl.DataFrame(rows, ["claim", "rule", "found", "verdict"], orient="row")
