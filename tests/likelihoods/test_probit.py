"""The compiled likelihood, against SciPy in double precision."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import log_ndtr
from scipy.stats import norm

from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.likelihoods.gradient import score
from nonsep.likelihoods.probit import PROBIT
from nonsep.likelihoods.slices import curvature, log_likelihood, sliced
from nonsep.numerics.lanes import pad

ONE_VOTE = {"abs": 1e-5, "rel": 1e-5}
WHOLE_MATRIX = 5e-6  # Relative.
DIFFERENCE = 0.01
FORCE = 0.001
FORCE_IN_THE_TAIL = 0.03  # Relative.
DERIVATIVES = 0.01  # Relative to the largest entry.
EP5 = 687, 5199
# Members, roll calls and dimensions. The last takes several tiles and several chunks.
SHAPES = [(37, 150, 1), (36, 150, 2), (37, 150, 3), (301, 2100, 2)]


def problem(members, roll_calls, dims):
    rng = np.random.default_rng(dims)
    positions = rng.standard_normal((members, dims))
    items = draw_items(rng, np.eye(dims), roll_calls)
    votes = draw_votes(rng, positions, items, absence=0.2)
    return votes, positions.T.astype(np.float32), items.T.astype(np.float32)


def padded(votes, positions, items):
    return PROBIT, sliced(votes), pad(positions), pad(items)


def margins(votes, positions, items):
    return votes * (positions.T.astype(float) @ items[:-1].astype(float) + items[-1])


def exact(votes, positions, items):
    return log_ndtr(margins(votes, positions, items))[votes != 0].sum()


def mills_ratio(x):
    return np.exp(norm.logpdf(x) - log_ndtr(x))


def gradient(votes, positions, items):
    arrays = padded(votes, positions, items)
    found = np.zeros_like(arrays[2]), np.zeros_like(arrays[3])
    score(*arrays, *found, False)
    return found[0][:, : len(votes)], found[1][:, : votes.shape[1]]


def assert_near(found, expected):
    np.testing.assert_allclose(found, expected, atol=DERIVATIVES * np.abs(expected).max())


@pytest.mark.parametrize("vote", [1, -1])
def test_one_vote_is_right_far_into_both_tails(vote):
    for margin in np.float32([-1000, -200, -40, *np.linspace(-12, 12, 481), 40, 1000]):
        arrays = padded(np.array([[vote]]), np.zeros((1, 1)), np.array([[0], [vote * margin]]))
        assert log_likelihood(*arrays) == pytest.approx(log_ndtr(float(margin)), **ONE_VOTE)


@pytest.mark.parametrize("dims", [1, 2, 3, 5])
@pytest.mark.parametrize("stretch", [1, -4], ids=["likely votes", "absurd votes"])
def test_log_likelihood_of_a_matrix_with_absences(dims, stretch):
    votes, positions, items = problem(37, 1100, dims)
    arrays = votes, positions, stretch * items
    assert log_likelihood(*padded(*arrays)) == pytest.approx(exact(*arrays), rel=WHOLE_MATRIX)


def test_differences_hold_on_the_largest_input():
    votes, *here = problem(*EP5, 2)
    rng = np.random.default_rng(0)
    error_here = log_likelihood(*padded(votes, *here)) - exact(votes, *here)
    # The last step is about as long as the posterior is wide.
    for step in (0.001, 0.01, 0.07):
        there = [(each + step * rng.standard_normal(each.shape)).astype("f4") for each in here]
        error_there = log_likelihood(*padded(votes, *there)) - exact(votes, *there)
        assert abs(error_there - error_here) < DIFFERENCE


def test_force_follows_the_mills_ratio():
    x = np.linspace(-50, 50, 10_001)
    _, on_items = gradient(np.ones((1, len(x))), np.zeros((1, 1)), np.array([0 * x, x]))
    force, body = on_items[-1], x >= -6
    np.testing.assert_allclose(force[body], mills_ratio(x[body]), atol=FORCE, rtol=0)
    np.testing.assert_allclose(force[~body], mills_ratio(x[~body]), rtol=FORCE_IN_THE_TAIL)


@pytest.mark.parametrize("shape", SHAPES)
def test_gradient(shape):
    votes, positions, items = arrays = problem(*shape)
    pulls = votes * mills_ratio(margins(*arrays))
    on_positions, on_items = gradient(*arrays)
    assert_near(on_positions, items[:-1] @ pulls.T)
    assert_near(on_items, np.vstack([positions, np.ones(len(votes))]) @ pulls)


@pytest.mark.parametrize("shape", SHAPES)
def test_curvature(shape):
    votes, positions, items = arrays = problem(*shape)
    x, h = margins(*arrays), 1e-3
    information = (votes != 0) * (2 * log_ndtr(x) - log_ndtr(x - h) - log_ndtr(x + h)) / h**2
    b, extended = items[:-1], np.vstack([positions, np.ones(len(votes))])
    dims = len(positions)
    of_members, of_items = curvature(*padded(*arrays))
    expected = np.einsum("aj,cj,ij->aci", b, b, information)
    assert_near(of_members, pad(expected.reshape(dims**2, -1)))
    expected = np.einsum("ai,ci,ij->acj", extended, extended, information)
    assert_near(of_items, pad(expected.reshape((dims + 1) ** 2, -1)))


def test_slices_give_what_one_matrix_with_empty_blocks_would():
    votes, *point = problem(37, 150, 2)
    blocks = votes[:11, :45], votes[11:12, 45:64], votes[12:, 64:]
    point, results = tuple(map(pad, point)), []
    for slices in (sliced(*blocks), sliced(block_diag(*blocks))):
        force = tuple(map(np.zeros_like, point))
        score(PROBIT, slices, *point, *force, False)
        given = PROBIT, slices, *point
        results.append([log_likelihood(*given), *force, *curvature(*given)])
    for found, expected in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)
