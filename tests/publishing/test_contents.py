from xml.etree import ElementTree

import polars as pl
import pytest

import nonsep
from nonsep.plots.roll_calls import cutting_lines
from nonsep.publishing.summary import findings
from nonsep.publishing.table import table
from nonsep.sources import cache
from nonsep.studies.shifts import shifts


def test_findings_read_the_sign_of_a(awkward):
    ends, *others = findings(awkward)
    first, *rest = (each for each in others if "spectrum" not in each)
    assert "the spectrum runs from" in ends
    least = awkward.weights.filter(parameter="A[1,2]")["mean"].min()
    assert "are substitutes in Session 1-2" in first
    assert f"{least:.2f}" in first
    assert not any("complements" in sentence for sentence in rest)


def test_cutting_lines_classify_as_the_fit_does(awkward):
    line, angles = cutting_lines(awkward)
    fit = awkward.fit.filter(session=1, model="nonseparable").row(0, named=True)
    errors = line.rows.filter(s=0)["errors"].sum()
    assert 1 - errors / fit["votes"] == pytest.approx(fit["classification"], abs=0.003)
    # Substitutes: discriminations lie along the diagonal, and the lines run across it.
    counts = angles.rows.filter(s=0)
    assert counts["count"].sum() == fit["roll_calls"]
    assert counts.filter(pl.col("start") >= 90)["count"].sum() > 0.6 * fit["roll_calls"]


def test_a_tally_leaves_out_paired_votes(mirror):
    run = nonsep.fit(nonsep.load("senate", 90), engine="map", model="separable", spectrum=False)
    [row] = next(cutting_lines(run)).rows.filter(roll_call_id="570").to_dicts()
    assert row["tally"].startswith("45 for, 43 against, 1 paired")
    assert row["description"].endswith("THE MOTION FAILED.)")
    assert str(run.roll_calls.filter(roll_call_id=570)["date"][0]) == "1968-10-01"


def test_shifts_are_from_the_separable_model(awkward):
    people = shifts(awkward.ideal_points, 2)
    own = awkward.ideal_points.filter(person_id=people["person_id"][0], dim=2)
    means = [own.filter(model=model)["mean"].mean() for model in ("nonseparable", "separable")]
    assert people["shift"][0] == pytest.approx(means[0] - means[1])
    assert people["shift"][0] == people["shift"].min()


def test_charts_and_tables_are_saved_on_request(awkward, tmp_path):
    nonsep.compare(awkward, "published")
    nonsep.write_report(awkward, figures="PDF,svg,png", latex=True, out=tmp_path)
    charts = {file.stem for file in tmp_path.glob("figures/*.svg")}
    assert {"non-separability", "path", "cutting-line", "against-published"} <= charts
    for name in charts:
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    words = "".join(ElementTree.parse(tmp_path / "figures/map.svg").getroot().itertext())
    assert "<i>Tory" in words
    mean = awkward.weights["mean"][0]
    assert f"1 & Non-separable & {mean:.2f} " in (tmp_path / "tables/weights.tex").read_text()


def test_text_stays_text_in_latex(awkward, awkward_names):
    latex = table(awkward, "t", "50%", pl.DataFrame({"name": awkward_names})).latex()
    assert r"{[}Zoë] \& 50\% \textbackslash{}input\{x\} \\" in latex
    assert r"\caption{50\%}" in latex


def test_an_unknown_format_is_refused(awkward):
    with pytest.raises(nonsep.NonsepError, match="Choose from: pdf, svg, png"):
        nonsep.write_report(awkward, figures="jpeg")


def test_the_page_is_the_same_whatever_the_state_of_the_cache(awkward, monkeypatch):
    first, second = (nonsep.write_report(awkward).read_bytes() for _ in range(2))
    [scripts] = cache.root().glob("report/*")
    scripts.write_bytes(scripts.read_bytes()[:1000])
    assert nonsep.write_report(awkward).read_bytes() == first
    monkeypatch.setenv("NONSEP_CACHE", str(awkward.path / "run.json"))
    assert first == second == nonsep.write_report(awkward).read_bytes()
