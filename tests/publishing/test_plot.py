import altair as alt
import pytest

import nonsep
from nonsep import plot

PLAIN = "angles coefficients contours correlation dimensionality explained ideal_points loo"


@pytest.mark.parametrize(
    "name", [*PLAIN.split(), "non_separability", "salience", "shifts", "spectrum"]
)
def test_each_is_a_valid_chart_with_its_data(awkward, name):
    chart = getattr(plot, name)(awkward)
    assert isinstance(chart, alt.TopLevelMixin)
    assert chart.properties(title="Mine").to_dict()["datasets"]["rows"]


def test_labels_and_colours(awkward):
    def rows(**options):
        return plot.ideal_points(awkward, session=2, **options).datasets["rows"]

    assert [row["label"] for row in rows(label="member 17") if row["label"]] == ["Member 17"]
    assert not any(row["label"] for row in rows(label=[]))
    assert min(rows(), key=lambda row: row["x"])["label"]
    assert {row["group"] for row in rows(color="side2")} == {"low", "none", "high"}
    assert len(rows()) == 50


def test_a_member_and_a_roll_call(awkward, tmp_path):
    assert len(plot.path(awkward, "member 17").datasets["rows"]) == 10
    plot.roll_call(awkward, 5, session=2).save(tmp_path / "vote.svg")
    assert "Roll call 5" in (text := (tmp_path / "vote.svg").read_text("utf-8"))
    assert "← low | high →" in text


def test_a_chart_that_the_run_lacks(awkward):
    with pytest.raises(nonsep.NonsepError, match="--model dynamic"):
        plot.careers(awkward)


def test_notebooks(awkward):
    assert "nonseparable" in awkward._repr_html_()
    assert "roll_calls" in awkward.panel._repr_html_()
    assert repr(awkward.panel) == "<Panel toy: Session 1-2>"
