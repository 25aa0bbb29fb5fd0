from dataclasses import replace

import polars as pl
import pytest

import nonsep
from nonsep.studies.claims import check_claims


@pytest.mark.parametrize(
    ("cross", "terms", "verdicts"),
    [
        (0.6, (1, 2, 3, 4), ["fails", "fails", "holds"]),
        (0.6, (1,), ["fails", "cannot be checked", "cannot be checked"]),
        (-0.6, (1, 2), ["fails", "cannot be checked", "fails"]),
    ],
)
def test_a_claim_is_judged_only_if_the_terms_at_hand_settle_it(legislature, cross, terms, verdicts):
    panel = replace(legislature(((1, cross), (cross, 0.8)), labels=terms), name="ep")
    # The fourth term, if there is one, has far less non-separability than the rest.
    late = legislature(((1, 0.25), (0.25, 0.8)), labels=(4,)).sessions
    panel = replace(panel, sessions=panel.sessions[:3] + late * (4 in terms))
    assert check_claims(nonsep.fit(panel, model="nonseparable"))["verdict"].to_list() == verdicts


@pytest.mark.slow
def test_the_senate_from_a_source_that_has_only_89_to_99(mirror, tmp_path, monkeypatch):
    for kind in ("votes", "members"):
        (folder := tmp_path / "voteview" / kind).mkdir(parents=True)
        for name in (f"S{congress:03d}_{kind}.csv" for congress in range(89, 100)):
            (folder / name).symlink_to(mirror / "voteview" / kind / name)
    (tmp_path / "voteview/parties").symlink_to(mirror / "voteview/parties")
    monkeypatch.setenv("NONSEP_MIRROR", str(tmp_path))
    done = nonsep.replicate("senate", out=tmp_path / "run")

    verdicts = dict(done.claims["claim", "verdict"].rows())
    assert verdicts["It is positive after the Civil Rights era"] == "holds"
    assert verdicts["Figure 6 ranks 137 senators"] == "holds"
    assert verdicts["The interparty dimension has gained since"] == "cannot be checked"
    assert {file.stem for file in done.figures} == {f"figure-{n}" for n in ("4a", "4b", 5, 6)}
    assert pl.read_csv(tmp_path / "run/claims.csv").equals(done.claims)
    assert nonsep.write_report(done.run).stat().st_size < 10e6


def test_the_monte_carlo_figures(tmp_path):
    table = nonsep.montecarlo(4, members=50, roll_calls=150)
    files = nonsep.montecarlo_figures(table, tmp_path)
    assert {file.stem for file in files} == {"figure-2", "figure-3a", "figure-3b"}
    assert "Secondary dimension" in (tmp_path / "figure-2.svg").read_text(encoding="utf-8")
