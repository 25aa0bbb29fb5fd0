import subprocess
import sys

import typer
from typer.testing import CliRunner

from nonsep.cli import data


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


def test_loading_from_the_cache_imports_no_downloader(site):
    run(data.fetch, "senate", "--congress", "50")
    code = "import sys, nonsep.data.datasets as d; d.load('senate', 50); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"polars", "pooch", "requests"} & set(imported) == {"polars"}
