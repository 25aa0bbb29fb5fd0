"""What a Monte Carlo table shows."""

import polars as pl

ERROR = pl.col("mean") - pl.col("truth")
BOTH_CONVERGED = pl.col("converged").all().over("replicate")


def montecarlo_findings(table: pl.DataFrame) -> pl.DataFrame:
    """Each model's errors, over the legislatures in which both converged.

    Returns:
        A row per model and parameter: the mean error (`bias`), the `rmse`, the `coverage` of the
        95% intervals, and the error's slope on the true A₁₂ and on its absolute value.
    """
    usable = table.filter(BOTH_CONVERGED, pl.col("truth").is_not_null())
    a12 = pl.col("true_a12")
    return usable.group_by("model", "parameter", maintain_order=True).agg(
        legislatures=pl.len(),
        bias=ERROR.mean(),
        rmse=(ERROR**2).mean().sqrt(),
        coverage=pl.col("truth").is_between("lower", "upper").mean(),
        slope_on_a12=pl.cov(ERROR, a12) / a12.var(),
        slope_on_abs_a12=pl.cov(ERROR, a12.abs()) / a12.abs().var(),
    )
