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


def test_what_a_workspace_may_hold(rscript, tmp_path, caplog):
    rscript("""
    votes <- data.frame(name = c("Zo\\xe9", "Ben"), roll_call = rep(1:2, each = 2), vote = c(1, 0))
    votes$date <- as.POSIXct("2020-01-02", tz = "Europe/Berlin")
    votes$tags <- as.list(1:4)
    model <- y ~ x
    tally <- function(x) x
    save(votes, model, tally, file = "all.rda")
    """)
    [session] = nonsep.read(tmp_path / "all.rda")
    assert session.members["name"].to_list() == ["Zoé", "Ben"]
    assert str(session.roll_calls["date"][0]) == "2020-01-02"
    assert "columns of lists: tags" in caplog.text


def test_a_rollcall_of_letters_with_names_among_its_details(rscript, tmp_path):
    rscript("""
    votes <- matrix(c("Y", "N", "N", "Y"), 2)
    people <- data.frame(name = c("Zoe", "Ben"))
    saveRDS(rollcall(votes, yea = "Y", nay = "N", legis.data = people), "rolls.rds")
    """)
    [session] = nonsep.read(tmp_path / "rolls.rds")
    np.testing.assert_array_equal(session.votes, [[1, -1], [-1, 1]])
    assert session.members["name"].to_list() == ["Zoe", "Ben"]


def test_columns_that_share_a_name_are_not_lost(rscript, tmp_path):
    rscript("saveRDS(data.frame(a = 0:1, a = 1:0, b = 1, c = 0, check.names = FALSE), 'x.rds')")
    with pytest.raises(nonsep.NonsepError, match=r"make\.unique"):
        nonsep.read(tmp_path / "x.rds")
