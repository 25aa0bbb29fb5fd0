import numpy as np
import pytest

from nonsep.likelihoods.statistics import fit_statistics


def test_fit_statistics_by_hand():
    votes = np.array([[1, 1], [1, -1], [-1, -1], [0, -1], [1, 1]], np.int8)
    probabilities = np.array([[0.9, 0.8], [0.6, 0.7], [0.2, 0.9], [0.01, 0.6], [0.7, 0.6]])
    whole = fit_statistics(votes, np.log(probabilities))
    assert whole.votes == 9
    assert whole.classification == pytest.approx(8 / 9)
    assert whole.apre == pytest.approx(2 / 3)
    assert whole.gmp == pytest.approx(probabilities[votes != 0].prod() ** (1 / 9))
    assert fit_statistics(votes, np.log(probabilities), axis=0).apre.tolist() == [0, 1]
