import numpy as np
import pytest

import nonsep
from nonsep.questions.cautions import cautions


def test_senate_90_is_where_the_sampler_puts_it(mirror):
    panel = nonsep.load("senate", 90)
    point, sampled = nonsep.fit(panel, engine="map"), nonsep.fit(panel)
    for model in ("nonseparable", "separable"):
        for own, other in zip(point.means(90, model).T, sampled.means(90, model).T, strict=True):
            assert np.corrcoef(own, other)[0, 1] >= 0.99


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_chain_has_no_a_and_no_intervals(legislature, dims):
    run = nonsep.fit(legislature(labels=(1, 2)), engine="map", dims=dims)
    positions = run.means(2, "separable")
    np.testing.assert_allclose(positions.std(axis=0, ddof=1), 1)
    assert np.corrcoef(positions[:, 0], run.panel[2].members["true1"])[0, 1] > 0.6
    assert run.weights.is_empty()
    assert run.ideal_points["lower"].is_null().all()
    assert "no A and no intervals" in str(nonsep.summary(run))
    members = nonsep.accuracy(run, "member").filter(session=2, model="separable")
    right = members["classification"].dot(members["votes"]) / members["votes"].sum()
    assert right == pytest.approx(run.fit["classification"][-1])
    assert right > 0.75
    assert 'id="cutting-line"' in nonsep.write_report(run).read_text(encoding="utf-8")
    assert nonsep.export(run, "csv,dta,rds")
    for command in (nonsep.loo, nonsep.sensitivity):
        with pytest.raises(nonsep.NonsepError, match="only point estimates"):
            command(run)


def test_a_house_converges_in_eight_dimensions(mirror):
    run = nonsep.fit(nonsep.load("house", 117), engine="map", dims=8)
    assert run.fit["converged"].all()


def test_no_caution_speaks_of_a_pull_toward_the_poles(legislature):
    assert not any(
        "in the prior" in each for each in cautions(nonsep.fit(legislature(), engine="map"))
    )
