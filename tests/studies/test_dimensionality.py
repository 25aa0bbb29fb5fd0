import numpy as np
import pytest

import nonsep
from nonsep.inference.simulation import draw_items, draw_votes
from nonsep.studies.legislature import simulated_session


@pytest.mark.parametrize("dims", [1, 2, 4])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_true_number_is_recommended(dims, seed):
    rng = np.random.default_rng([dims, seed])
    items = draw_items(rng, np.diag(np.linspace(1.2, 0.6, dims)), 300)
    votes = draw_votes(rng, rng.standard_normal((100, dims)), items, absence=0.1)
    session = simulated_session(1, votes, np.arange(100), np.zeros((100, 2), int))
    table = nonsep.dimensions(session, most=6)
    assert table["dims"].to_list() == [1, 2, 3, 4, 5, 6]
    assert table.filter("recommended")["dims"].to_list() == [dims]
