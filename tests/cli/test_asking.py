import polars as pl
import pytest


@pytest.mark.parametrize(
    ("words", "column"),
    [
        ("ranks --dim 2", "rank"),
        ("medians --by side1", "against"),
        ("pivots --at 30", "gridlock_mean"),
        ("contrast zoe 17", "probability"),
        ("key-votes zoe 17", "roll_call_id"),
        ("predict --absent", "ballot"),
        ("check --session 2", "flagged"),
    ],
)
def test_each_question_is_shown_and_saved(command, awkward, tmp_path, words, column):
    name, *rest = words.split()
    done = command(name, awkward.path, *rest, "--out", tmp_path / "answer.csv")
    assert done.returncode == 0, done.stderr
    assert column in done.stdout
    assert pl.read_csv(tmp_path / "answer.csv")[column].count()


def test_a_negative_count_is_refused(command, awkward):
    done = command("predict", awkward.path, "--count", "-1")
    assert done.returncode == 1
    assert "count must be a whole number" in done.stderr
