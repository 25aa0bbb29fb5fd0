"""Each chart of the report, as a function that returns an Altair chart.

A chart shows itself in a notebook, saves itself with `chart.save("map.pdf")`, and can be changed
like any other, as in `chart.properties(title="The 90th Senate", width=600)`. A chart with
several panels has its size in `chart.spec`.

Where a function takes these arguments, they mean the same:

- `session` and `model` choose a fit. By default they are the run's first.
- `label` is any part of each name to show. By default the outliers are named, and `[]` names
  nobody.
- `color` is any column of the members.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from nonsep.arguments import Names, as_texts
from nonsep.data.columns import matches
from nonsep.data.sessions import Label
from nonsep.errors import NonsepError
from nonsep.messages import listing
from nonsep.plots import curves, members, roll_calls, space, trends
from nonsep.plots.figure import Figure
from nonsep.plots.marking import Marking
from nonsep.plots.offsets import offsets as _offsets
from nonsep.plots.spectrum import spectrum as _spectrum
from nonsep.questions.loo import loo as _loo
from nonsep.questions.names import find_member
from nonsep.runs.addenda import addendum
from nonsep.runs.run import Run
from nonsep.runs.spectrum import has_spectrum

type Chart = Any


def _marking(label: Names | None, color: str) -> Marking:
    return Marking(None if label is None else as_texts(label), color)


def _place(run: Run, session: Label | None) -> int:
    return run.labels.index(run.select(session, None)[0])


def _one(figures: Iterable[Figure], name: str, needs: str) -> Figure:
    if not (found := next((each for each in figures if each.name == name), None)):
        raise NonsepError(f"This run has no such chart. It needs {needs}.")
    return found


def ideal_points(
    run: Run,
    *,
    session: Label | None = None,
    model: str | None = None,
    dim: int = 2,
    label: Names | None = None,
    color: str = "party",
) -> Chart:
    """The map of the members, with the first dimension across and `dim` upward."""
    if dim not in range(2, max(run.settings.dims, 2) + 1):
        raise NonsepError(f"dim must be from 2 to the run's {run.settings.dims}, not {dim!r}.")
    when, name = run.select(session, model)
    figure = space.member_map(run, [name], dim, _marking(label, color), when)
    return figure.picked(session=_place(run, when)).altair()


def spectrum(
    run: Run, *, session: Label | None = None, label: Names | None = None, color: str = "party"
) -> Chart:
    """Every member in order, from one end of the spectrum to the other."""
    figure = _spectrum(
        run, run.spectrum.filter(session=run.select(session, None)[0]), _marking(label, color)
    )
    return figure.picked(session=_place(run, session)).altair()


def roll_call(
    run: Run, roll_call_id: int | str, *, session: Label | None = None, model: str | None = None
) -> Chart:
    """One roll call's votes, with its cutting line or, in the unfolding model, its curve."""
    ids = {t: run.session(t).roll_calls["roll_call_id"] for t in run.labels if session is None}
    holding = (t for t, own in ids.items() if matches(own, str(roll_call_id)).any())
    when, name = run.select(next(holding, session), model)
    if not (
        found := matches(run.session(when).roll_calls["roll_call_id"], str(roll_call_id))
    ).any():
        raise NonsepError(f"No roll call {roll_call_id!r} was fitted in {run.unit} {when}.")
    only = {"session": when, "model": name}
    figure = next(chain(roll_calls.cutting_lines(run, only), curves.curves(run, only)))
    return figure.picked(session=_place(run, when), roll_call=int(found.argmax())).altair()


def angles(run: Run, *, session: Label | None = None, model: str | None = None) -> Chart:
    """How many cutting lines lie at each angle."""
    when, name = run.select(session, model)
    figures = roll_calls.cutting_lines(run, {"session": when, "model": name})
    return _one(figures, "angles", "two dimensions").picked(session=_place(run, when)).altair()


def path(run: Run, member: str | int) -> Chart:
    """One member's positions from session to session."""
    figure = _one(
        members.path(run, run.spectrum if has_spectrum(run) else None), "path", "sessions"
    )
    rosters = [run.members(label) for label in run.labels]
    pairs = zip(rosters, find_member(rosters, member), strict=True)
    person = next(roster["person_id"][rows[0]] for roster, rows in pairs if rows)
    return figure.picked(member=figure.more["people"]["person_id"].index_of(person) or 0).altair()


def careers(run: Run, *, label: Names = (), color: str = "party") -> Chart:
    """Every member's path in the dynamic model."""
    return _one(
        members.movement(run, _marking(label, color)), "careers", "--model dynamic"
    ).altair()


def party_medians(run: Run) -> Chart:
    """The largest parties' medians, in a model of several sessions on one scale."""
    return _one(members.movement(run), "party-medians", "parties and a joint model").altair()


def party_distance(run: Run) -> Chart:
    """The distance between the two largest parties' medians."""
    return _one(members.movement(run), "party-distance", "parties and a joint model").altair()


def offsets(run: Run, issue: str, *, label: Names | None = None, color: str = "party") -> Chart:
    """The members' offsets on one issue, against their usual positions."""
    [figure] = _offsets(run, _marking(label, color))
    names = [name.casefold() for name in figure.pickers[0].options]
    if issue.casefold() not in names:
        raise NonsepError(f"There is no issue {issue!r}. Choose from: {listing(names)}.")
    return figure.picked(issue=names.index(issue.casefold())).altair()


def contours(run: Run, *, session: Label | None = None) -> Chart:
    """The indifference contours that A implies."""
    figure = _one(space.contours(run), "contours", "draws of A in two dimensions")
    return figure.picked(session=_place(run, session)).altair()


def shifts(run: Run) -> Chart:
    """The members who shift most when non-separability is allowed."""
    return _one(members.largest_shifts(run), "shifts", "both default models").altair()


def non_separability(run: Run) -> Chart:
    """The off-diagonal of A, by session."""
    return _one(trends.non_separability(run), "non-separability", "a non-separable fit").altair()


def salience(run: Run) -> Chart:
    """The diagonal of A, by session."""
    return _one(trends.salience(run), "salience", "posterior draws").altair()


def correlation(run: Run) -> Chart:
    """The correlation of ideal points across dimensions, by session."""
    return _one(trends.correlation(run), "correlation", "draws in two dimensions").altair()


def coefficients(run: Run) -> Chart:
    """How far poles, residuals and covariates move an ideal point, by session."""
    return _one(trends.coefficients(run), "coefficients", "poles or covariates").altair()


def explained(run: Run) -> Chart:
    """The share of each dimension's variance that those predictors account for."""
    return _one(
        trends.explained(run), "r-squared", "poles or covariates, and sessions fitted one by one"
    ).altair()


def dimensionality(run: Run) -> Chart:
    """The effective number of dimensions, by session."""
    return _one(trends.dimensionality(run), "dimensionality", "draws in two dimensions").altair()


def loo(run: Run) -> Chart:
    """Each model's gain over the separable one, by leave-one-out cross-validation."""
    kept = addendum(run, "loo")
    return _one(trends.loo(run, _loo(run) if kept is None else kept), "loo", "two models").altair()


def comparison(run: Run, tool: str = "published") -> Chart:
    """The correlations with "wnominate", "ideal" or the "published" scores."""
    kept = addendum(run, "comparison")
    figures = () if kept is None else trends.comparison(run, kept)
    return _one(figures, f"against-{tool}", f"nonsep compare --against {tool}").altair()
