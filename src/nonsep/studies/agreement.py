"""Whether two samplers found the same posterior, to within their Monte Carlo error."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.arrays import Floats
from nonsep.inference.quantities import weight_entries
from nonsep.inference.sampling import Sampled
from nonsep.inference.specification import Specification
from nonsep.numerics.diagnostics import summarise


def _groups(sampled: Sampled, specification: Specification) -> dict[str, NDArray[Any]]:
    restated = sampled.oriented.restated
    entries = weight_entries(restated.weights(), specification.separable)
    return {
        "A": np.stack([entry.values for entry in entries], axis=-1),
        "coefficients": restated.coefficients()[..., specification.present],
        "ideal points": restated.positions(),
    }


def _z_scores(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """The difference of the means, in Monte Carlo standard errors."""
    a, b = summarise(first), summarise(second)
    return np.asarray((a.mean - b.mean) / np.sqrt(a.sd**2 / a.ess_bulk + b.sd**2 / b.ess_bulk))


def agreement(first: Sampled, second: Sampled, specification: Specification) -> pl.DataFrame:
    """For each group of parameters, the greatest and the root mean square z-score.

    Means are compared, and spreads as mean absolute deviations. If the two samplers agree, the
    z-scores are about standard normal.
    """
    rows, others = [], _groups(second, specification)
    for group, draws in _groups(first, specification).items():
        pair = draws, others[group]
        spreads = [np.abs(each - each.mean(axis=(0, 1))) for each in pair]
        for moment, z in (("mean", _z_scores(*pair)), ("spread", _z_scores(*spreads))):
            rows.append((group, moment, z.size, np.abs(z).max(), np.sqrt(np.mean(z**2))))
    return pl.DataFrame(rows, ["group", "moment", "count", "greatest_z", "rms_z"], orient="row")
