import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdata
import xlsxwriter
from numpy.testing import assert_array_equal

from nonsep.data import sessions as limits
from nonsep.errors import NonsepError
from nonsep.readers import files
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


def test_a_stray_cell_is_refused_before_the_sheet_is_laid_out(wide, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        for n, row in enumerate(wide()):
            sheet.write_row(n, 0, row)
        sheet.write("XFD1048576", 1)
    with pytest.raises(NonsepError, match="column XFD and row 1,048,576"):
        read(tmp_path / "stray.xlsx")


def test_a_stray_row_is_named(wide, save):
    with pytest.raises(NonsepError, match="row 50,014 of 50,014 has 50,000 cells"):
        read(save([*wide(), *[[]] * 50_000, [""] * 50_000]))


def test_a_tall_parquet_file_is_refused_from_its_metadata(tmp_path):
    tall = pl.select(vote=pl.repeat(1, 25_000_001, dtype=pl.Int8))
    tall.write_parquet(tmp_path / "tall.parquet")
    with pytest.raises(NonsepError, match="25,000,001 × 1 is past the limit"):
        read(tmp_path / "tall.parquet")


def test_packed_files_are_measured_unpacked(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10**6)
    monkeypatch.setattr(files, "MOST_R_BYTES", 10**6)
    large = pd.concat([frame.assign(note="x" * 1000)] * 100, ignore_index=True).astype(
        {"note": object}
    )
    for name in ("votes.csv.gz", "votes.zip"):
        large.to_csv(tmp_path / name)
        with pytest.raises(NonsepError, match="past the limit of 1 MB"):
            read(tmp_path / name)
    rdata.write_rds(tmp_path / "votes.rds", large)
    with pytest.raises(NonsepError, match=r"write\.csv\(readRDS\('.*votes\.rds'\)"):
        read(tmp_path / "votes.rds")


def test_stata_codes_may_share_a_label(frame, votes, tmp_path):
    coded = frame.fillna(2).astype(dict.fromkeys(frame.columns[2:], "int8"))
    labels = {n: {1: "yea", 0: "nay", 2: "absent", 3: "absent"} for n in frame.columns[2:]}
    coded.iloc[:6, 2:] = coded.iloc[:6, 2:].replace(2, 3)
    coded.to_stata(tmp_path / "votes.dta", version=118, value_labels=labels, write_index=False)
    assert_array_equal(read(tmp_path / "votes.dta")[1].votes, votes)


def test_valid_utf8_wins_and_any_other_encoding_can_be_named(wide, save, caplog):
    names = [f"DVOŘÁK {letter}" for letter in "ABCDEFGHIJKL"]
    for written, named in (("utf-8", None), ("utf-8", "cp1250"), ("cp1250", "windows-1250")):
        path = save(wide(name=names), encoding=written)
        assert read(path, encoding=named)[1].members["name"].to_list() == names
    assert "--encoding" not in caplog.text
    read(path)
    assert "read as Windows-1252" in caplog.text
    for named, message in (("klingon", "no encoding"), ("utf-8", "not text in")):
        with pytest.raises(NonsepError, match=message):
            read(path, encoding=named)


def test_an_ord_file_with_long_party_codes_and_names(tmp_path):
    path = tmp_path / "votes.ord"
    lines = ["  5 1262 1 1CONNECT400001{}169", "  5 1278 3 1MASSACH 20001{}611"]
    path.write_text("\n".join(line.format("WOLFESCHLEGELSTEIN  ") for line in lines))
    assert read(path)[5].members["party_code", "name"].row(0) == (4000, "WOLFESCHLEGELSTEIN")
    path.write_text("\n".join(line.format("WOLFESCHLEG") for line in lines))
    listed = pl.DataFrame({"icpsr": [1278, 1262], "bioname": ["WOLFE, Bo", "WOLFESCHLEGEL, Al"]})
    assert (
        read(path, members=listed)[5].members["name"].to_list() == listed["bioname"][::-1].to_list()
    )


def test_a_field_of_lists_is_left_out(wide, tmp_path, votes, caplog):
    headings, *rows = wide()
    records = [dict(zip(headings, row, strict=True), tags=["new"]) for row in rows]
    (path := tmp_path / "votes.json").write_text(json.dumps(records))
    np.testing.assert_array_equal(read(path)[1].votes, votes)
    assert "columns of lists: tags" in caplog.text


def test_a_list_for_each_side_is_refused(tmp_path):
    record = {"ayes": [{"name": "Ada"}], "noes": [{"name": "Ben"}]}
    (path := tmp_path / "votes.json").write_text(json.dumps([record]))
    with pytest.raises(NonsepError, match=r"several lists \(ayes, noes\)"):
        read(path)


def test_a_zip_may_hold_packed_files_and_metadata(wide, save, tmp_path, votes):
    with zipfile.ZipFile(path := tmp_path / "votes.zip", "w") as archive:
        archive.writestr("votes.csv.gz", gzip.compress(save(wide()).read_bytes()))
        archive.writestr("datapackage.json", '{"licence": "CC0"}')
    np.testing.assert_array_equal(read(path)[1].votes, votes)


def test_a_folder_for_each_roll_call(long, save, tmp_path, votes):
    with zipfile.ZipFile(path := tmp_path / "votes.zip", "w") as archive:
        for n in range(1, 11):
            rows = [[name, vote] for name, _, number, vote in long if number in (n, "roll_call")]
            archive.write(save(rows), f"{n}/votes.csv")
    np.testing.assert_array_equal(read(path)[1].votes, votes)


def test_carriage_returns_count_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("nonsep.readers.grid.MOST_ROWS", 10)
    monkeypatch.setattr("nonsep.readers.formats.text.as_utf8", None)
    (path := tmp_path / "votes.csv").write_bytes(b"a,1,0\r" * 11)
    with pytest.raises(NonsepError, match="too large"):
        read(path)
