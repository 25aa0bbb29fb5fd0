"""The Stan engine, against real CmdStan."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_ndtr

import nonsep
from nonsep.inference.sampler.state import State
from nonsep.inference.specification import specify
from nonsep.inference.stan import program
from nonsep.inference.stan.engine import model_data, starting_values
from nonsep.models import find
from nonsep.models.interface import Inheritance, Task
from nonsep.models.item_response import NONSEPARABLE, SEPARABLE
from nonsep.models.posterior import sample_task
from nonsep.runs.preparation import prepare, screened
from nonsep.runs.settings import Settings
from nonsep.runs.workers import workers
from nonsep.studies.agreement import agreement

# In Monte Carlo standard errors.
GREATEST_Z, RMS_Z_OF_POSITIONS = 4.5, 1.5


@pytest.fixture(scope="module")
def small():
    return nonsep.simulate(members=30, roll_calls=60, seed=2)


def assert_engines_agree(model, task):
    with workers(None) as pool:
        stan = sample_task(
            model, replace(task, options=replace(task.options, engine="stan")), pool.map
        )
        native = sample_task(model, task, pool.map)
    assert stan.verdict.problems == native.verdict.problems == ()
    table = agreement(native, stan, model.specification(task))
    assert table["greatest_z"].max() < GREATEST_Z, table
    assert table.filter(group="ideal points")["rms_z"].max() < RMS_Z_OF_POSITIONS, table
    return native, stan


@pytest.mark.usefixtures("cmdstan")
@pytest.mark.parametrize("model", ["nonseparable", "separable"])
def test_the_engines_agree_with_residuals_and_a_covariate(small, model):
    settings = Settings.of({"covariates": "member_id", "priors": {"difficulty": 1.5}})
    [prepared] = prepare(small.panel, settings)
    residuals = 0.3 * (small.positions - prepared.sides) + np.sin(np.arange(60)).reshape(30, 2)
    before = Inheritance(small.positions, residuals, np.ones(2, bool))
    assert_engines_agree(find(model), Task((prepared,), settings, 4000, before))


@pytest.mark.usefixtures("cmdstan")
def test_the_engines_agree_on_the_odds_of_a_mirror_image(small):
    settings = Settings.of({"dims": 1})
    [prepared] = prepare(small.panel, settings)
    unrelated = replace(prepared, sides=np.arange(30)[:, None] % 3 - 1.0)
    native, stan = assert_engines_agree(SEPARABLE, Task((unrelated,), settings, 4000))
    assert native.oriented.shares.mean() < 0.95
    assert stan.oriented.shares.mean() == pytest.approx(native.oriented.shares.mean(), abs=0.06)


@pytest.mark.usefixtures("cmdstan")
def test_the_engines_agree_on_abstentions():
    settings = Settings.of({"abstentions": "middle", "dims": 1})
    panel = screened(nonsep.simulate(members=25, roll_calls=40, abstentions=0.25).panel, settings)
    both = assert_engines_agree(SEPARABLE, Task(tuple(prepare(panel, settings)), settings, 4000))
    native, stan = (np.log(each.oriented.restated.draws.widths) for each in both)
    np.testing.assert_allclose(native.mean(axis=(0, 1)), stan.mean(axis=(0, 1)), atol=0.07)


def test_agreement_notices_another_posterior(small):
    jobs = [
        Task(tuple(prepare(small.panel, settings)), settings, 4000)
        for settings in (Settings(), Settings.of({"priors": {"difficulty": 0.3}}))
    ]
    table = agreement(
        *(sample_task(NONSEPARABLE, each) for each in jobs), NONSEPARABLE.specification(jobs[0])
    )
    assert table["greatest_z"].max() > GREATEST_Z


@pytest.mark.usefixtures("cmdstan")
@pytest.mark.parametrize("margin", [-100, -31, -8, 40])
def test_the_likelihood_is_right_in_the_tails(margin):
    positions = np.array([[-1.0, 0, 1], [1, 1, 1]])
    items = np.array([[0.5], [margin]], float)
    values = starting_values(
        State(
            positions,
            items,
            np.eye(1),
            np.ones((1, 3)),
            np.ones((1, 1)),
            np.empty((0, 1)),
            np.eye(2)[None],
        ),
        separable=True,
    )
    values = {name: value for name, value in values.items() if np.size(value)}

    def log_density(vote):
        data = model_data(np.array([[0], [vote], [0]]), specify(positions[:1].T, separable=True))
        data |= {"guess": positions[:1].T, "slack": 1}
        return program.compiled(program.source()).log_prob(values, data, sig_figs=12).to_numpy()[0]

    voted = log_density(1)
    assert np.isfinite(voted).all()
    assert voted[0] - log_density(0)[0] == pytest.approx(
        log_ndtr(margin) + np.log(2), abs=1.5 * (margin < -40) + 0.002
    )


@pytest.mark.usefixtures("cmdstan")
def test_a_chained_stan_run_has_the_native_layout(small, tmp_path):
    first = small.panel.sessions[0]
    other = nonsep.simulate(members=30, roll_calls=40, seed=2).panel.sessions[0]
    panel = replace(small.panel, sessions=(first, replace(other, label=2)))
    stan = nonsep.fit(panel, engine="stan", model="nonseparable", out=tmp_path)
    native = nonsep.fit(panel, model="nonseparable")
    assert stan.fit["converged"].all()
    assert stan.settings.engine == "stan"
    assert "residual" in stan.coefficients.filter(session=2)["parameter"]
    assert stan.posterior(2)["posterior"].sizes == native.posterior(2)["posterior"].sizes
    assert np.corrcoef(stan.ideal_points["mean"], native.ideal_points["mean"])[0, 1] > 0.99


def test_without_cmdstan_the_error_says_how_to_get_it(small, monkeypatch, tmp_path):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "nothing"))
    with pytest.raises(nonsep.NonsepError, match="conda install -c conda-forge cmdstan"):
        nonsep.fit(small.panel, engine="stan", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    assert nonsep.doctor().filter(tool="CmdStan")["found"].item() is None
