import polars as pl
import pytest

import nonsep
from nonsep.studies.sensitivity import largest_changes


def test_each_pole_and_the_residual_are_left_out_once(awkward, caplog):
    table = nonsep.sensitivity(awkward)
    poles = [f"without {d}:side{d}={side}" for d in (1, 2) for side in ("low", "high")]
    assert table["variant"].unique(maintain_order=True).to_list() == [
        "without the residual",
        *poles,
    ]
    assert largest_changes(table).height == 15

    alone = table.filter(variant="without the residual")
    assert (alone.filter(session=1)["change"] == 0).all()
    assert (alone.filter(session=2)["change"] != 0).all()
    assert (table.filter(pl.col("variant").is_in(poles))["change"] != 0).all()

    caplog.set_level("INFO", "nonsep")
    assert nonsep.sensitivity(awkward).equals(table)
    assert "fitted" not in caplog.text


def test_reversed_poles_reverse_the_non_separability(awkward):
    table = nonsep.sensitivity(awkward, low="2:side2=high", high="2:side2=low")
    rows = table.filter(parameter="A[1,2]")
    assert rows["baseline"].min() > 0.2
    assert rows["mean"].to_list() == pytest.approx(-rows["baseline"], abs=0.05)


def test_a_pole_that_matches_nobody(awkward):
    with pytest.raises(nonsep.NonsepError, match="matches nobody"):
        nonsep.sensitivity(awkward, low="party=Whig")


def test_a_dimensions_only_pole_is_not_left_out(legislature, caplog):
    run = nonsep.fit(legislature(), model="nonseparable", high="2:side2=high")
    assert nonsep.sensitivity(run)["variant"].n_unique() == 2
    assert "without 2:side2=high: passed over" in caplog.text


def test_a_variant_that_gave_up_is_tried_again_with_more_iterations(awkward):
    poles = {"high": "2:name=Member 9"}
    stopped = nonsep.sensitivity(awkward, max_iterations=1, **poles)
    assert not stopped["converged"].all()
    assert nonsep.sensitivity(awkward, **poles).equals(stopped)
    assert nonsep.sensitivity(awkward, max_iterations=100_000, **poles)["converged"].all()
