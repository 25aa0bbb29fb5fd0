"""Real signals, and real failures to write, in the middle of a fit."""

import signal

import pytest

import nonsep

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_signal_loses_only_unfinished_fits(
    command, demo, under_way, tmp_path, assert_same_results, name, status
):
    under_way.send_signal(signal.Signals[name])
    last_words = under_way.stderr.read()
    assert under_way.wait() == status
    assert "Traceback" not in last_words
    assert ("The same command resumes" in last_words) == (name == "SIGINT")
    kept = nonsep.open_run(tmp_path).fit.height
    assert 0 < kept < 8

    again = command("demo", "--out", tmp_path)
    assert again.returncode == 0
    assert again.stderr.count("converged after") == 8 - kept
    assert_same_results(nonsep.open_run(tmp_path), nonsep.open_run(demo[1]))
    assert not list(tmp_path.rglob("*.tmp"))


def test_a_second_fit_on_one_folder_is_turned_away(
    command, demo, under_way, tmp_path, assert_same_results
):
    under_way.send_signal(signal.SIGSTOP)
    second = command("demo", "--out", tmp_path)
    under_way.send_signal(signal.SIGCONT)
    assert second.returncode == 1
    assert "Another command is writing in" in second.stderr
    assert under_way.wait() == 0
    assert_same_results(nonsep.open_run(tmp_path), nonsep.open_run(demo[1]))


def test_no_room_for_the_draws(command, demo, tmp_path):
    """`demo` has filled Numba's cache, which would not fit within the limit either."""

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    done = command("demo", "--out", tmp_path, preexec_fn=limit_file_size)
    assert done.returncode == 1
    assert "Free some disk space" in done.stderr
    assert not list((tmp_path / "draws").iterdir())
    assert "Run the same fit again" in command("summary", tmp_path).stderr
