import os


def test_the_demo_ends_with_its_report(demo):
    done, folder = demo
    assert done.stdout.splitlines()[-1].endswith("report.html")
    assert "not real votes" in (folder / "report.html").read_text(encoding="utf-8")


def test_compare_shows_what_it_has_before_it_fails(command, awkward, tmp_path):
    no_r = os.environ | {"R_HOME": str(tmp_path), "PATH": str(tmp_path)}
    done = command("compare", awkward.path, "--against", "published,ideal", env=no_r)
    assert done.returncode == 1
    assert "rigid_rank" in done.stdout
    assert done.stderr.startswith("Error: ideal: ")


def test_sensitivity_reaches_the_report(command, awkward):
    done = command("sensitivity", awkward.path, "--high", "2:side2=high")
    assert "high 2:side2=high" in done.stdout
    assert command("report", awkward.path, "--latex").returncode == 0
    assert "high 2:side2=high" in (awkward.path / "tables/sensitivity.tex").read_text("utf-8")


def test_export_lists_its_files_and_its_cautions(command, awkward):
    done = command("export", awkward.path, "--to", "csv,dta", "--draws", 5)
    assert "draws.dta" in done.stdout
    assert "standardised one by one" in done.stdout
