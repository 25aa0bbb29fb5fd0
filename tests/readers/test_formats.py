import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdata
import xlsxwriter
from numpy.testing import assert_array_equal

from nonsep.data import sessions as limits
from nonsep.errors import NonsepError
from nonsep.readers.api import read


@pytest.fixture
def frame(wide):
    header, *rows = wide((1.0, 0.0, np.nan))
    return pd.DataFrame(rows, columns=header).astype({"name": object, "party": object})


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for n, row in enumerate(rows):
                sheet.write_row(n, 0, row)
    return path


WRITERS = {
    "parquet": lambda frame, path: pl.DataFrame(frame.to_dict("list")).write_parquet(path),
    "dta": lambda frame, path: frame.to_stata(path, version=118),
    "xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1, engine="xlsxwriter"),
    "rds": lambda frame, path: rdata.write_rds(path, frame),
    "rda": lambda frame, path: rdata.write_rda(path, {"votes": frame, "note": "not a table"}),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "txt": lambda frame, path: frame.to_csv(path, sep=" ", index_label=False, na_rep="NA"),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_formats(frame, votes, tmp_path, ending):
    WRITERS[ending](frame, tmp_path / f"votes.{ending}")
    session = read(tmp_path / f"votes.{ending}")[1]
    assert_array_equal(session.votes, votes)
    assert session.members.row(1)[:4] == ("B Núñez", "B Núñez", "B Núñez", "Tory")


@pytest.mark.parametrize("ending", [*WRITERS, "ord"])
def test_a_damaged_file_gets_a_message(tmp_path, ending):
    (tmp_path / f"votes.{ending}").write_bytes(bytes(range(256)))
    with pytest.raises(NonsepError, match=f"votes.{ending}"):
        read(tmp_path / f"votes.{ending}")


def test_frames_and_arrays(frame, votes):
    indexed = frame.drop(columns="party").set_index("name").rename_axis(None)
    for source in (frame.convert_dtypes(), indexed, pl.DataFrame(frame.to_dict("list"))):
        session = read(source)[1]
        assert_array_equal(session.votes, votes)
        assert session.members["name"][0] == "A Núñez"
    for source in (votes, indexed.to_numpy(), np.ma.array(votes > 0, mask=votes == 0)):
        assert_array_equal(read(source)[1].votes, votes)


def test_sheets(wide, votes, tmp_path):
    rows = wide((1, 0, None))
    path = workbook(tmp_path / "book.xlsx", One=rows, Two=rows[:-1])
    with pytest.raises(NonsepError, match=r"One, Two.*--sheet"):
        read(path)
    assert_array_equal(read(path, sheet="two")[1].votes, votes[:-1])
    workbook(path, Votes=rows, Members=[["name", "age"], ["B Núñez", 61]])
    assert read(path, members=path)[1].members["age"].to_list()[:2] == [None, 61]


def test_an_ord_file_is_congress_only_if_its_states_are(tmp_path):
    path = tmp_path / "votes.ord"
    lines = ["0909990399 0USA     100  JOHNSON    169", "0900876441 0ALABAMA 100  SPARKMAN   345"]
    path.write_text("\n".join(lines))
    session = read(path)[90]
    assert session.votes.tolist() == [[1, -1, -1]]
    assert session.members["member_id", "state"].rows() == [(8764, "AL")]
    path.write_text("\n".join(lines).replace("ALABAMA", "ONTARIO"))
    assert not read(path)[90].poles
    path.write_text("\n".join([*lines, lines[1][:-1]]))
    with pytest.raises(NonsepError, match="line 3"):
        read(path)


def test_what_is_not_a_table(tmp_path, save):
    for source, message in [
        (tmp_path / "absent.csv", "does not exist"),
        (tmp_path, "is a folder"),
        (save([]), "no table"),
        (save([["name", "v1", "v2"]]), "no rows"),
        (np.ones(3), "shape"),
        ({"a": 1}, "Cannot read a dict"),
        ([], "nothing to read"),
    ]:
        with pytest.raises(NonsepError, match=message):
            read(source)


def test_a_header_longer_than_the_csv_module_allows_a_cell(votes, save):
    header = [f"{n} {'x' * 15_000}" for n in range(10)]
    assert_array_equal(read(save([header, *votes]))[1].votes, votes)


def test_size_limit(long, save, monkeypatch):
    # A view of a single byte: reading its cells would take gigabytes.
    with pytest.raises(NonsepError, match="20,001 × 10,000"):
        read(np.broadcast_to(np.int8(1), (20_001, 10_000)))
    monkeypatch.setattr(limits, "MOST_CELLS", 120)
    assert read(save(long))[1].votes.size == 120
    monkeypatch.setattr(limits, "MOST_CELLS", 119)
    with pytest.raises(NonsepError, match="too large"):
        read(save(long))
