import sys

import numpy as np
import pytest

import nonsep
from nonsep.data.screening import screen
from nonsep.likelihoods.statistics import fit_statistics
from nonsep.peers import bridge, tools

OWN_STATISTICS = 0.002
# The least correlations on Senate 90, after affine alignment.
AGREEMENT = {"ideal": 0.99, "wnominate": 0.97}


def test_arrays_keep_their_shape_both_ways(pscl):
    matrix = np.arange(6).reshape(2, 3)
    source = "function(m, k) list(cube = outer(m, 1:2) * k)"
    returned = bridge.call("pscl", source, m=matrix, k=3)
    np.testing.assert_array_equal(returned["cube"], 3 * matrix[..., None] * [1, 2])


@pytest.mark.parametrize(
    ("package", "body", "message"),
    [
        ("nosuchpackage", "list()", r'install.packages\("nosuchpackage"\)'),
        ("pscl", "stop('out of cheese')", "R stopped in pscl: .*out of cheese"),
        ("pscl", "tools::pskill(Sys.getpid(), 9)", "R crashed in pscl"),
    ],
)
def test_each_failure_is_named(pscl, package, body, message):
    with pytest.raises(nonsep.NonsepError, match=message):
        bridge.call(package, f"function() {body}")


def test_a_missing_r_is_named(pscl, monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(bridge.RUnavailableError, match="R could not be started"):
        bridge.version("pscl")
    assert "rpy2" not in sys.modules


def test_our_statistics_are_wnominates_own(wnominate, mirror):
    votes = screen(nonsep.load("senate", 90)[90]).votes
    found = tools.wnominate(votes, np.array([0, 1]))
    parameters = tools.parameters(found)
    ours = fit_statistics(votes, parameters.log_probabilities(votes))
    expected = pytest.approx(found["fits"], abs=OWN_STATISTICS)
    assert [ours.classification, ours.apre, ours.gmp] == expected


@pytest.mark.tools
@pytest.mark.parametrize("tool", AGREEMENT)
def test_senate_90_agrees(request, mirror, tool):
    request.getfixturevalue(tools.PACKAGES[tool])
    run = nonsep.fit(nonsep.load("senate", 90))
    rows = nonsep.compare(run, tool).table.filter(tool=tool, alignment="affine")
    assert rows["model"][-1] == "spectrum"
    assert (rows := rows[:-1]).height == 4
    assert rows["correlation"].min() >= AGREEMENT[tool]
    assert rows["gmp"][0] == pytest.approx(run.fit["gmp"][0], abs=0.02)
