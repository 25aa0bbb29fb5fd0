"""Files that R itself wrote."""

import numpy as np
import pytest

import nonsep

MATRIX = """
votes <- matrix(c(1, 6, 9, 6, 1, 1, 1, 1, 6, 0, 6, 6), 3)
rownames(votes) <- c("Zoe", "Ben", "Cy")
rolls <- rollcall(votes, yea = 1, nay = 6, missing = 9, notInLegis = 0,
                  legis.names = rownames(votes))
"""


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("rolls.rds", "saveRDS(rolls, 'rolls.rds')"),
        ("rolls.rda", "save(rolls, file = 'rolls.rda')"),
        ("matrix.rds", "saveRDS(votes, 'matrix.rds')"),
    ],
)
def test_a_rollcall_and_a_matrix(rscript, tmp_path, file, code):
    rscript(MATRIX + code)
    [session] = nonsep.read(tmp_path / file)
    np.testing.assert_array_equal(session.votes, [[1, -1, 1, 0], [-1, 1, 1, -1], [0, 1, -1, -1]])
    assert session.members["name"].to_list() == ["Zoe", "Ben", "Cy"]
