import pytest

import nonsep


@pytest.fixture(scope="session")
def chained(legislature, tmp_path_factory):
    """Sessions 1 to 3 under both models, fitted at one go. Tests that write take a `copy`."""
    return nonsep.fit(legislature(labels=(1, 2, 3)), out=tmp_path_factory.mktemp("chained"), jobs=3)


@pytest.fixture
def copy(chained, tmp_path):
    return chained.save(tmp_path / "copy").path


@pytest.fixture
def contents():
    """Reads every file under a folder."""
    return lambda folder: {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
