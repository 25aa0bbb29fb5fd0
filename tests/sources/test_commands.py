import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from nonsep.cli import data
from nonsep.errors import NonsepError


def run(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_fetch_shows_in_the_list(site, tmp_path, monkeypatch):
    monkeypatch.setenv("NONSEP_CACHE", str(tmp_path / "[bold]"))
    assert "Cached: nothing" in run(data.datasets)
    result = run(data.fetch, "senate", "--congress", "50–51")
    assert "U.S. Senate, Congress 50-51: 4 roll calls" in result
    assert "[bold]" in result
    assert "Please cite Lewis" in result
    assert "Cached: 50-51" in run(data.datasets)


@pytest.mark.parametrize(
    ("name", "wrong", "right"), [("ep", "--congress", "--term"), ("house", "--term", "--congress")]
)
def test_the_other_data_sets_option_is_refused(name, wrong, right):
    with pytest.raises(NonsepError, match=f"{wrong} does not apply to {name} .* Use {right} "):
        run(data.fetch, name, wrong, "1")


def test_fetching_a_term(mirror, caplog):
    assert "European Parliament, Term 1: 886 roll calls" in run(data.fetch, "ep", "--term", "1")
    assert "not-for-profit" in caplog.text


def test_loading_from_the_cache_imports_no_downloader(site):
    run(data.fetch, "senate", "--congress", "50")
    code = "import sys, nonsep.sources.datasets as d; d.load('senate', 50); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"polars", "pooch", "requests"} & set(imported) == {"polars"}
