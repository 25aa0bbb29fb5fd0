"""Every example in the manual runs: each page's in order, in a folder with the files it names."""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import polars as pl
import pytest

import nonsep
from nonsep.cli import app

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
EXAMPLE = re.compile(
    r"^    (?:[^\n]* && )?(?:uv run )?nonsep ([^\n]*)|^```(python|toml|r)\n(.*?)^```", re.M | re.S
)
# Fewer sessions and replicates, to save minutes. R's tools have tests of their own.
CHANGES = {
    "fit --congress 89-99": "fit --congress 89-90",
    "--congress 79-115": "--congress 89-90",
    "--congress 79-117": "--congress 89-93",
    "fit house --congress 110": "fit house --congress 117 --no-spectrum --engine map",
    "--chamber senate": "--chamber senate --no-spectrum",
    "fit ep --term 1-3": "fit ep --term 1 --model separable --no-spectrum",
    "--congress 114 --model unfolding": "--congress 114 --model unfolding --engine map",
    "--term 10 --abstentions middle": "--term 10 --abstentions middle --engine map",
    "--absences informative": "--absences informative --since 2020-10-01 --no-spectrum --dims 1",
    # In the mirror, no single Congress has enough bridges between the chambers.
    "senate house --congress 113-116": "senate --congress 113-114 --no-spectrum",
    "--issue clausen": "--issue clausen --until 2013-06-30 --no-spectrum",
    "Citation.csv.zip": "Citation.csv.zip --session 1994-1998",
    "montecarlo": "montecarlo --replicates 2",
    "wnominate,ideal,published": "published",
}
# What stands in for the runs that a page takes as given.
RUNS = {"senate-89-99": "90", "senate-89-91": "90", "senate-118-119": "118"}


def examples(name):
    return EXAMPLE.findall(PAGES[name].read_text(encoding="utf-8"))


@pytest.fixture
def study(mirror, shared, tmp_path, monkeypatch):
    """The folder to work in."""
    monkeypatch.chdir(tmp_path)
    for name in ("sen90.rda", "Rehnquist.rda", "SCDB_2023_01_justiceCentered_Citation.csv.zip"):
        Path(name).symlink_to(shared / "data/files" / name)
    Path("GA_2023-2024_Regular_Session_CSV.zip").symlink_to(*shared.glob("data/files/GA_*.zip"))
    for kind in ("votes", "members"):
        Path(f"S102_{kind}.csv").symlink_to(mirror / f"voteview/{kind}/S102_{kind}.csv")
    with zipfile.ZipFile(mirror / "hix/rcv_ep1.zip") as archive:
        Path("rcv_ep1.txt").write_bytes(archive.read(archive.namelist()[0]))

    nonsep.simulate(members=40, roll_calls=100).write("simulated.csv")
    table = pl.read_csv("simulated.csv")
    table = table.with_columns(pl.col("party").replace({"Left": "Green", "Right": "Tory"}))
    table.write_csv("votes.csv")
    long = table.unpivot(index=table.columns[:4], variable_name="roll_call", value_name="vote")
    for term in (8, 9):
        table.write_excel(f"term{term}.xlsx")
        dated = long.with_columns(vote=2 - pl.col("vote"), date=pl.lit(f"201{term}-03-12"))
        dated.write_csv(f"term{term}.csv")
    [rows] = re.findall(r"^    name,12.*\n.*", PAGES["exploring.md"].read_text("utf-8"), re.M)
    Path("candidates.csv").write_text(rows)
    return tmp_path


@pytest.fixture
def few_sessions(mirror, tmp_path, monkeypatch):
    """A mirror with two Senates and one European Parliament, so that replication is quick."""
    for file in (
        *mirror.glob("voteview/*/S09[01]*"),
        *mirror.glob("*/parties/*"),
        mirror / "hix/rcv_ep1.zip",
    ):
        copy = tmp_path / "mirror" / file.relative_to(mirror)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    monkeypatch.setenv("NONSEP_MIRROR", str(tmp_path / "mirror"))


def run_line(line, request):
    for long, short in CHANGES.items():
        line = line.replace(long, short)
    line += " --engine map" * (line == "fit --congress 116")
    line += " --no-spectrum" * ("--cluster" in line or "--where" in line)
    if "--cluster" in line:
        line = re.sub(r"tcp://\S+", request.getfixturevalue("cluster").address, line)
    if "replicate " in line:
        request.getfixturevalue("few_sessions")
    for name in re.findall(r"runs/(\S+)", line):
        if not Path("runs", name).exists():
            nonsep.fit(
                nonsep.load("senate", RUNS[name]),
                model="nonseparable",
                spectrum=False,
                out=f"runs/{name}",
            )
    # The examples that follow this fit ask their questions of it.
    if line == "fit --congress 89-90" and not Path("runs/senate-89-99").exists():
        line += " --out runs/senate-89-99"
    assert not app(shlex.split(line, comments=True), standalone_mode=False), line


def run_r(code, request):
    run = nonsep.open_run("runs/senate-89-99")
    points = run.ideal_points.filter(dim=1)
    points.select("member_id", y=2 * pl.col("mean")).write_csv(run.path / "outcomes.csv")
    check = "stopifnot(abs(estimate - 2) < 0.1, error > 0, error < 0.1)"
    request.getfixturevalue("rscript")(f"setwd('{run.path.as_posix()}')\n{code}\n{check}")


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_a_page(name, study, request):
    for line, language, code in examples(name):
        if line:
            run_line(line, request)
        elif language == "toml":
            Path("study.toml").write_text(code)
            run_line("fit --config study.toml", request)
        elif language == "r":
            run_r(code, request)
        else:
            exec(compile(code, name, "exec"), {})


def test_the_examples_are_found():
    found = [each for name in PAGES for each in examples(name)]
    assert len(found) > 40
    assert {language for _, language, _ in found} == {"", "python", "toml", "r"}
