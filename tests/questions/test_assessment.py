import arviz_stats
import numpy as np
import pytest
import xarray as xr
from scipy.special import log_ndtr

import nonsep
from nonsep.likelihoods.probit import PROBIT
from nonsep.models import find
from nonsep.numerics.psis import pointwise_loo

# Against ArviZ: a sum of elpd, one vote's elpd, and one vote's Pareto k.
TOTAL, POINTWISE, SHAPE = 1e-3, 1e-5, 1e-3


@pytest.fixture(scope="module")
def run():
    return nonsep.fit(nonsep.simulate(members=24, roll_calls=40, seed=3).panel)


def predictors(run, model):
    posterior = run.posterior(1, model)["posterior"].to_dataset().astype(float)
    theta, beta, weights = (posterior[name].values for name in ("theta", "beta", "A"))
    return theta @ weights @ beta.mT + posterior["alpha"].values[:, :, None]


@pytest.fixture(scope="module")
def by_arviz(run):
    votes, results = run.panel[1].votes, {}
    for model in ("nonseparable", "separable"):
        logs = log_ndtr(votes * predictors(run, model))[..., votes != 0]
        tree = xr.DataTree.from_dict(
            {
                "posterior": run.posterior(1, model)["posterior"].to_dataset(),
                "log_likelihood": xr.Dataset({"vote": (("chain", "draw", "cast"), logs)}),
            }
        )
        results[model] = arviz_stats.loo(tree, pointwise=True, reff=1.0)
    return results


@pytest.mark.filterwarnings("ignore:Estimated shape")
def test_loo_matches_arviz(run, by_arviz):
    table = nonsep.loo(run).rows_by_key("model", named=True, unique=True)
    for model, theirs in by_arviz.items():
        row = table[model]
        ours = [row["elpd"], row["se"], row["p_loo"]]
        # ArviZ's versions differ on whether this variance is over n or n − 1.
        se = np.sqrt(theirs.n_data_points * theirs.elpd_i.values.var(ddof=1))
        assert ours == pytest.approx([theirs.elpd, se, theirs.p], abs=TOTAL)
        assert (
            row["k_good"] + row["k_bad"] + row["k_very_bad"] == row["votes"] == theirs.n_data_points
        )
    gain = (by_arviz["nonseparable"].elpd_i - by_arviz["separable"].elpd_i).values
    assert table["nonseparable"]["difference"] == pytest.approx(gain.sum(), abs=TOTAL)
    standard_error = np.sqrt(len(gain) * gain.var(ddof=1))
    assert table["nonseparable"]["difference_se"] == pytest.approx(standard_error, abs=TOTAL)
    assert table["separable"]["difference"] is None


@pytest.mark.filterwarnings("ignore:Estimated shape")
def test_each_vote_matches_arviz(run, by_arviz):
    votes, theirs = run.panel[1].votes, by_arviz["separable"]
    theta, items = (
        np.concatenate(each) for each in find("separable").draws(run.stored(1, "separable"))
    )
    elpd, _, k = pointwise_loo(PROBIT, votes[:, :30], theta.swapaxes(0, 1).copy(), items[:, :30])
    chosen = np.nonzero(votes)[1] < 30
    np.testing.assert_allclose(elpd, theirs.elpd_i[chosen], atol=POINTWISE)
    # ArviZ loses the tail of a vote that is all but certain to rounding.
    uncertain = elpd < -1e-6
    assert uncertain.mean() > 0.9
    np.testing.assert_allclose(k[uncertain], theirs.pareto_k[chosen][uncertain], atol=SHAPE)


@pytest.mark.parametrize(("by", "axis"), [("member", 1), ("roll_call", 0)])
def test_accuracy_by_member_and_by_roll_call(run, by, axis):
    margins = run.panel[1].votes * predictors(run, "separable").mean(axis=(0, 1))
    table = nonsep.accuracy(run, by).filter(model="separable")
    np.testing.assert_allclose(table["classification"], (margins > 0).mean(axis))
    np.testing.assert_allclose(table["gmp"], np.exp(log_ndtr(margins).mean(axis)), rtol=1e-4)
    overall = nonsep.accuracy(run).filter(model="separable")
    assert table["classification"].mean() == pytest.approx(overall["classification"].item())


def test_accuracy_by_anything_else_is_refused(run):
    with pytest.raises(nonsep.NonsepError, match="by member or by roll_call"):
        nonsep.accuracy(run, "party")
