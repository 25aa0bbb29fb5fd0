import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from nonsep.errors import NonsepError
from nonsep.files import atomic_write
from nonsep.sources import cache
from nonsep.sources.datasets import load

FILES = ["about.json", "checksum", "members.parquet", "roll_calls.parquet", "votes.parquet"]
FETCH = "from nonsep.sources.datasets import fetch; fetch('senate', '50-51')"


def contents():
    return {path: path.read_bytes() for path in cache.folder("senate").glob("*/*")}


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def test_the_layout_is_versioned_and_keeps_the_cast_codes(site):
    load("senate", 50)
    folder = Path(os.environ["NONSEP_CACHE"], "v1", "senate", "50")
    assert sorted(path.name for path in folder.iterdir()) == FILES
    assert pl.read_parquet(folder / "votes.parquet")["code"].to_list() == [6, 1, 3, 7, 4]


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, Path.unlink])
@pytest.mark.parametrize("file", FILES)
def test_a_damaged_file_is_mended(site, file, damage):
    load("senate", 50)
    sound = contents()
    damage(cache.folder("senate") / "50" / file)
    assert not cache.holds("senate", 50)
    load("senate", 50)
    assert contents() == sound


def test_a_full_disk_leaves_the_earlier_copy(site):
    pytest.importorskip("resource")
    del site.files["S050_rollcalls"]
    load("senate", 50)
    before = contents()
    site.files["S050_votes"] += "50,Senate,11,11,1,\n"
    # Room for the votes, which are written first, and not for the members.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500)); "
    child = subprocess.run([sys.executable, "-Bc", limit + FETCH], capture_output=True, text=True)
    assert "NonsepError: Could not write in" in child.stderr.splitlines()[-1]
    assert contents() == before


def test_a_cache_that_cannot_be_a_folder(site):
    Path(os.environ["NONSEP_CACHE"]).touch()
    with pytest.raises(NonsepError, match="Could not write in"):
        load("senate", 50)


def test_two_fetches_at_once(site):
    # Without descriptions, each fetch writes again what the other has just written.
    del site.files["S050_rollcalls"], site.files["S051_rollcalls"]
    command = [sys.executable, "-c", f"for _ in range(5): {FETCH}"]
    children = [subprocess.Popen(command) for _ in range(2)]
    assert [child.wait() for child in children] == [0, 0]
    assert cache.holds("senate", 50)
    assert cache.holds("senate", 51)
    assert len(contents()) == 2 * len(FILES)


def test_an_interrupted_write_changes_nothing(tmp_path):
    path = tmp_path / "new" / "folder" / "file"
    with atomic_write(path) as temporary:
        temporary.write_text("whole")

    def interrupted():
        with atomic_write(path) as temporary:
            temporary.write_text("ha")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in path.parent.iterdir()] == ["whole"]
