import polars as pl


def test_dimensions_of_a_run(command, awkward):
    done = command("dimensions", awkward.path, "--most", 3)
    assert "Session 2: 2\n" in done.stdout
    assert (awkward.path / "dimensions.pdf").read_bytes().startswith(b"%PDF")


def test_one_person_is_scored(command, awkward, tmp_path):
    ids = awkward.panel[1].roll_calls["roll_call_id"][:30]
    (tmp_path / "me.csv").write_text(f"name,{','.join(map(str, ids))}\nMe{',yes,no' * 15}\n")
    done = command("score", awkward.path, "me.csv", "--session", 1, "--out", "me.out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert pl.read_csv(tmp_path / "me.out")["name", "votes"].rows() == [("Me", 30)] * 2
    assert (
        "would overwrite"
        in command("score", awkward.path, "me.csv", "--out", "me.csv", cwd=tmp_path).stderr
    )
