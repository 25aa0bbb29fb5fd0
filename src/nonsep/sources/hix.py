"""The reader of Hix, Noury and Roland's European Parliament files."""

import io
import zipfile
import zlib

import fastexcel
import numpy as np
import polars as pl
from numpy.typing import NDArray

from nonsep.data.ballots import Ballot
from nonsep.sources.cache import Record
from nonsep.sources.download import Source, SourceError, optional

_Codes = NDArray[np.int8]

_DETAILS = ["MEPID", "MEPNAME", "MS", "NP", "EPG"]
_BLANK = "0"
_SCORES = {"member_id": pl.Int64, "nominate_dim1": pl.Float64, "nominate_dim2": pl.Float64}
_TEXTS = ("policy_area", "procedure", "rapporteur", "sponsor", "description")
_DESCRIPTIONS = {"roll_call_id": pl.Int64, "date": pl.Date} | dict.fromkeys(_TEXTS, pl.String)
# In earlier terms the workbook's descriptions stand beside the wrong votes.
_DESCRIBED_FROM = 5
# The workbook's counts are often a few votes off. One further off may be another roll call's.
_TALLY_SLACK = 10


def ballot_codes(term: int) -> dict[int, Ballot]:
    """Code 4 is for someone there that day. In terms 3 and 4, code 0 is for non-members too."""
    zero = Ballot.UNKNOWN if term in (3, 4) else Ballot.ABSENT
    others = Ballot.YEA, Ballot.NAY, Ballot.ABSTAINED, Ballot.ABSENT, Ballot.NOT_A_MEMBER
    return dict(enumerate([zero, *others]))


def read(source: Source, term: int) -> Record:
    """One term's votes, with what the two workbooks add to them."""
    notes: list[str] = []
    details, codes = _ballots(source, term)
    members = _members(details, source.dataset.names, notes)
    numbers = np.arange(1, codes.shape[1] + 1, dtype=np.int64)
    votes = pl.DataFrame(
        {
            "roll_call_id": np.repeat(numbers, members.height),
            "member_id": np.tile(members["member_id"], len(numbers)),
            "code": codes.ravel(order="F"),
        }
    )
    scores, described = pl.DataFrame(schema=_SCORES), pl.DataFrame(schema=_DESCRIPTIONS)
    with optional("published scores", notes):
        scores = _scores(_sheet(source, "members", term))
    with optional("roll calls' descriptions", notes):
        described = _described(_sheet(source, "roll_calls", term), term, codes)
    roll_calls = pl.DataFrame({"roll_call_id": numbers})
    return Record(
        votes,
        members.join(scores, on="member_id", how="left", maintain_order="left"),
        roll_calls.join(described, on="roll_call_id", how="left", maintain_order="left"),
        tuple(notes),
    )


def _sheet(source: Source, role: str, term: int) -> pl.DataFrame:
    try:
        workbook = fastexcel.read_excel(_unzipped(source, role, term))
        return workbook.load_sheet(f"EP{term}", dtypes="string").to_polars()
    except fastexcel.FastExcelError as error:
        raise source.unusable(role, term, f"has no sheet for term {term}") from error


def _unzipped(source: Source, role: str, term: int) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(source.get(role, term))) as archive:
            # The names inside vary, and an archive may also hold a note or a Mac's metadata.
            return archive.read(max(archive.infolist(), key=lambda file: file.file_size))
    except (zipfile.BadZipFile, zlib.error, ValueError) as error:
        raise source.unusable(role, term, "is not a whole zip archive with a file in it") from error


def _ballots(source: Source, term: int) -> tuple[pl.DataFrame, _Codes]:
    """The members' details and their (members, roll calls) vote codes, in the order of MEPID."""
    content = _unzipped(source, "votes", term).strip()
    with source.parsing("votes", term):
        table = pl.read_csv(content, infer_schema=False, encoding="latin-1")
        ballots = [f"V{n}" for n in range(1, table.width - len(_DETAILS) + 1)]
        if table.columns != _DETAILS + ballots or not ballots or table.is_empty():
            fault = f"is not a table of {', '.join(_DETAILS)}, V1, V2 and so on"
            raise source.unusable("votes", term, fault)
        details = table[_DETAILS].select(pl.all().str.strip_chars()).cast({"MEPID": pl.Int64})
        codes = table[ballots].cast(pl.Int8).to_numpy()
    if not np.isin(codes, range(6)).all():
        raise source.unusable("votes", term, "has a blank vote or a code outside 0-5")
    if details["MEPID"].has_nulls() or details["MEPID"].is_duplicated().any():
        raise source.unusable("votes", term, "has a blank or repeated MEPID")
    order = details["MEPID"].arg_sort().to_numpy()
    return details[order], codes[order]


def _members(
    details: pl.DataFrame, names: dict[str, dict[str, str]], notes: list[str]
) -> pl.DataFrame:
    details = details.with_columns(pl.col("MS", "NP", "EPG").replace([_BLANK, ""], None))

    def named(column: str, ours: str) -> pl.Series:
        if unknown := set(details[column].drop_nulls()) - set(names[ours]):
            notes.append(f"`{ours}` is blank for the unknown codes {', '.join(sorted(unknown))}.")
        return details[column].replace_strict(names[ours], default=None, return_dtype=pl.String)

    return details.select(
        member_id="MEPID",
        person_id=pl.col("MEPID").cast(pl.String),
        name="MEPNAME",
        party=named("EPG", "party"),
        group_code="EPG",
        country=named("MS", "country"),
        national_party_code="NP",
    )


def _scores(sheet: pl.DataFrame) -> pl.DataFrame:
    # A missing score is written ".".
    scores = sheet.select(member_id="MEP id", nominate_dim1="NOM-D1", nominate_dim2="NOM-D2")
    return scores.cast(pl.Schema(_SCORES), strict=False).unique("member_id", keep="none")


def _described(sheet: pl.DataFrame, term: int, codes: _Codes) -> pl.DataFrame:
    """What the vote workbook says of each roll call, where it can be trusted."""
    if sheet.height != codes.shape[1]:
        raise SourceError("Only their order links the workbook's rows to the roll calls.")
    tallies = [
        (sheet[column].cast(pl.Float64, strict=False) - pl.Series((codes == code).sum(0))).abs()
        for column, code in (("Yes", 1), ("No", 2))
    ]
    agrees = (tallies[0] <= _TALLY_SLACK) & (tallies[1] <= _TALLY_SLACK)
    headings = {
        "policy_area": "Main Policy Issue",
        "procedure": "Procedure",
        "rapporteur": "Rapporteur",
        "sponsor": "RCV Sponsor",
        "description": "Long Description" if term >= _DESCRIBED_FROM else None,
    }
    # Term 4's sheet is laid out differently, and lacks some of these.
    texts = {
        ours: pl.when(agrees).then(pl.col(theirs).str.strip_chars().replace(["", "?"], None))
        if theirs and theirs in sheet.columns
        else pl.lit(None, pl.String)
        for ours, theirs in headings.items()
    }
    return sheet.select(
        roll_call_id=pl.int_range(1, pl.len() + 1), date=_dates(sheet["Date"]), **texts
    )


def _dates(cells: pl.Series) -> pl.Series:
    """The cells that the workbook holds as dates, less those that are out of order."""
    dates = cells.str.to_date("%Y-%m-%d %H:%M:%S", strict=False)
    known = dates.drop_nulls()
    # Either side of a step backwards may be the mistyped one.
    doubtful = known.filter((known < known.shift(1)) | (known > known.shift(-1)))
    return pl.select(pl.when(~dates.is_in(doubtful.implode())).then(dates)).to_series()
