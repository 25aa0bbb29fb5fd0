import re
import time

import pytest

from nonsep.runs import progress


@pytest.mark.parametrize("shown", [True, False])
def test_a_pipe_is_told_how_far_the_work_has_got(shown, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_FIRST_PAUSE", 0.01)
    with progress.tracking(3, shown) as tracker:
        tracker.finish()
        tracker.tell("Congress 119", "sampling")
        time.sleep(0.5)
    lines = re.findall(
        r"After \d+ s, 1 of 3 are done. Congress 119: sampling", capsys.readouterr().err
    )
    assert bool(lines) == shown
