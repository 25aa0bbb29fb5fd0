"""R's two scaling tools, with their own default settings but for what they store."""

import numpy as np

from nonsep.arrays import Floats, Integers, Votes
from nonsep.models.nominate.utility import Nominate
from nonsep.peers.bridge import call

PACKAGES = {"wnominate": "wnominate", "ideal": "pscl"}
YEA, NAY, MISSING = 1, 6, 9

_ROLLCALL = f"pscl::rollcall(votes, yea = {YEA}, nay = {NAY}, missing = {MISSING}, notInLegis = 0)"
_IDEAL = f"""function(votes, dims, seed) {{
  rolls <- {_ROLLCALL}
  set.seed(seed)
  time <- system.time(fit <- pscl::ideal(rolls, d = dims, thin = 25, store.item = TRUE))
  list(positions = fit$x, items = fit$beta, seconds = time[["elapsed"]])
}}"""
_WNOMINATE = f"""function(votes, polarity) {{
  rolls <- {_ROLLCALL}
  dims <- length(polarity)
  time <- system.time(fit <- wnominate::wnominate(rolls, dims = dims, polarity = polarity))
  columns <- function(table, name) as.matrix(table[paste0(name, 1:dims, "D")])
  list(
    positions = columns(fit$legislators, "coord"),
    midpoints = columns(fit$rollcalls, "midpoint"),
    spreads = columns(fit$rollcalls, "spread"),
    beta = fit$beta,
    weights = fit$weights,
    fits = unname(fit$fits[dims * 1:3]) / c(100, 1, 1),
    seconds = time[["elapsed"]]
  )
}}"""


def coded(votes: Votes) -> Votes:
    """In the codes that pscl and wnominate expect."""
    return np.array([NAY, MISSING, YEA], np.int8)[votes + 1]


def ideal(votes: Votes, dims: int, seed: int) -> dict[str, Floats]:
    """pscl::ideal: `seconds`, and draws of (draw, N, D) `positions` and (draw, J, D + 1) `items`.

    A yea has probability Φ(b'θ + α) with items (b, α), as here. pscl itself subtracts α.
    """
    found = call(PACKAGES["ideal"], _IDEAL, votes=coded(votes), dims=dims, seed=seed % 2**31)
    found["items"][..., -1] *= -1
    return found


def wnominate(votes: Votes, polarity: Integers) -> dict[str, Floats]:
    """W-NOMINATE, in a dimension for each of the rows of `votes` in `polarity`.

    Returns:
        (N, D) `positions`, (J, D) `midpoints` and `spreads`, `beta`, (D,) `weights`, `seconds`, and
        its own classification, APRE and GMP as `fits`. What it screens out is NaN.
    """
    return call(PACKAGES["wnominate"], _WNOMINATE, votes=coded(votes), polarity=polarity + 1)


def parameters(found: dict[str, Floats]) -> Nominate:
    """From what `wnominate` returns."""
    arrays = found["positions"], found["midpoints"], found["spreads"], found["weights"]
    return Nominate(*arrays, found["beta"][0])
