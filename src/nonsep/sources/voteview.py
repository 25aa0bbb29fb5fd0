"""The reader of Voteview's files."""

import polars as pl

from nonsep.data.issues import SEPARATOR
from nonsep.messages import some
from nonsep.sources.cache import Record
from nonsep.sources.conflicts import CELL, without_conflicts
from nonsep.sources.congress import CAST_CODES, is_president
from nonsep.sources.download import AbsentError, Source, optional, required

# For each file, our name for a column, then Voteview's name and the type. Types are given, since
# a column can be blank for thousands of rows.
_Columns = dict[str, tuple[str, type[pl.DataType]]]
_COLUMNS: dict[str, _Columns] = {
    "votes": {
        "roll_call_id": ("rollnumber", pl.Int64),
        "member_id": ("icpsr", pl.Int64),
        "code": ("cast_code", pl.Int64),
    },
    "members": {
        "member_id": ("icpsr", pl.Int64),
        "person_id": ("bioguide_id", pl.String),
        "name": ("bioname", pl.String),
        "party_code": ("party_code", pl.Int64),
        "state": ("state_abbrev", pl.String),
        "district": ("district_code", pl.Int64),
        "chamber": ("chamber", pl.String),
        "nominate_dim1": ("nominate_dim1", pl.Float64),
        "nominate_dim2": ("nominate_dim2", pl.Float64),
        "nokken_poole_dim1": ("nokken_poole_dim1", pl.Float64),
        "nokken_poole_dim2": ("nokken_poole_dim2", pl.Float64),
    },
    "roll_calls": {
        "roll_call_id": ("rollnumber", pl.Int64),
        "date": ("date", pl.Date),
        "bill": ("bill_number", pl.String),
        "question": ("vote_question", pl.String),
        "result": ("vote_result", pl.String),
        "description": ("vote_desc", pl.String),
        "details": ("dtl_desc", pl.String),
    },
    "parties": {"party_code": ("party_code", pl.Int64), "party": ("party_name", pl.String)},
}
# A new Congress has no scores at first.
_SCORES = [name for name in _COLUMNS["members"] if "_dim" in name]
ISSUE_COLUMNS = ("clausen", "peltzman", "issue", "policy_area")


def read(source: Source, congress: int) -> Record:
    """One chamber's votes in one Congress."""
    notes: list[str] = []
    votes = _votes(source, congress, notes)
    listed = _members(source, congress)

    members = listed.filter(~is_president(listed["chamber"])).drop("chamber")
    if members.is_empty() or members["member_id"].has_nulls():
        raise source.unusable("members", congress, "lacks members or their ICPSR numbers")
    if repeated := members.filter(pl.col("member_id").is_duplicated())["member_id"].to_list():
        notes.append(
            f"members listed twice keep their first entry (ICPSR {some(sorted(repeated), 5)})."
        )
        members = members.unique("member_id", keep="first")
    if unknown := votes.join(listed, on="member_id", how="anti")["member_id"].unique().to_list():
        notes.append(
            f"voters whom the members file lacks are left out (ICPSR {some(sorted(unknown), 5)})."
        )

    roll_calls = _roll_calls(source, congress, votes, notes)
    coded = pl.DataFrame(
        schema={"roll_call_id": pl.Int64} | dict.fromkeys(ISSUE_COLUMNS, pl.String)
    )
    with optional("issue codes", notes):
        coded = _issues(source, congress) if "codes" in source.dataset.files else coded
    roll_calls = roll_calls.join(coded, on="roll_call_id", how="left", maintain_order="left")
    positions = votes.sort(CELL).group_by("member_id").agg(pl.all())
    presidents = listed.filter(is_president(listed["chamber"])).unique("member_id", keep="first")
    presidents = presidents.drop("chamber").join(positions, "member_id").sort("member_id")
    votes = votes.join(members, on="member_id", how="semi").sort(CELL)
    tables = votes, members.sort("member_id"), roll_calls
    return Record(*tables, tuple(notes), presidents=presidents.to_dicts())


def _issues(source: Source, congress: int) -> pl.DataFrame:
    """A policy area may stand only on a bill's first roll call, so it is spread over the rest."""
    lists = dict.fromkeys(["clausen_codes", "peltzman_codes", "issue_codes"], pl.List(pl.String))
    texts = dict.fromkeys(["crs_policy_area", "bill_number"], pl.String)
    content = source.get("codes", congress)
    table = pl.read_json(content, schema={"rollnumber": pl.Int64, **lists, **texts})
    labels = pl.element().str.strip_chars().str.replace_all("[;|]", ",")
    area, bill = pl.col("crs_policy_area").str.strip_chars(), pl.col("bill_number")
    return (
        table.unique("rollnumber", keep="first")
        .sort("rollnumber")
        .select(
            pl.col(*lists)
            .list.eval(labels)
            .list.join(SEPARATOR)
            .replace("", None)
            .name.map(lambda name: name.removesuffix("_codes")),
            roll_call_id="rollnumber",
            policy_area=area.fill_null(
                pl.when(bill != "").then(area.drop_nulls().first().over(bill))
            ),
        )
    )


def _votes(source: Source, congress: int, notes: list[str]) -> pl.DataFrame:
    votes = _table(source, "votes", congress)
    if votes.is_empty():
        raise AbsentError(f"{source.address('votes', congress)} has no votes yet. Try again later.")
    if (
        any(column.has_nulls() for column in votes)
        or not votes["code"].is_in(list(CAST_CODES)).all()
    ):
        raise source.unusable("votes", congress, "has a blank entry or a cast code outside 0-9")
    return without_conflicts(votes, "ICPSR", notes)


def _members(source: Source, congress: int) -> pl.DataFrame:
    with required():
        members = _table(source, "members", congress)
        parties = _table(source, "parties", congress).unique("party_code", keep="last")
    return members.join(parties, on="party_code", how="left", maintain_order="left").select(
        "member_id",
        pl.col("person_id").fill_null(pl.col("member_id").cast(pl.String)),
        "name",
        pl.col("party").fill_null(pl.col("party_code").cast(pl.String)),
        pl.exclude("member_id", "person_id", "name", "party"),
    )


def _roll_calls(
    source: Source, congress: int, votes: pl.DataFrame, notes: list[str]
) -> pl.DataFrame:
    described = pl.DataFrame(
        schema={ours: kind for ours, (_, kind) in _COLUMNS["roll_calls"].items()}
    )
    with optional("roll calls' descriptions", notes):
        described = _table(source, "roll_calls", congress).unique("roll_call_id", keep="first")
    held = votes.select("roll_call_id").unique()
    if empty := described.join(held, on="roll_call_id", how="anti").height:
        notes.append(f"the votes file lacks {empty} of the roll calls that are described.")
    return held.join(described, on="roll_call_id", how="left").sort("roll_call_id")


def _table(source: Source, role: str, congress: int) -> pl.DataFrame:
    content = source.get(role, congress)
    columns = _COLUMNS[role]
    with source.parsing(role, congress):
        text = pl.read_csv(content, infer_schema=False, null_values=["", "NA", "N/A"])
        absent = [name for name in _SCORES if name not in text.columns]
        text = text.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
        needed = ["congress", *(theirs for theirs, _ in columns.values())]
        if missing := [column for column in needed if column not in text.columns]:
            fault = f"is not one of Voteview's tables: it has no column {missing[0]!r}"
            raise source.unusable(role, congress, fault)
        text = text.select(pl.col(needed).str.strip_chars().replace("", None))
        text = text.filter(pl.any_horizontal(pl.all().is_not_null()))
        others = text.filter(_typed("congress", pl.Int64) != congress)
        table = text.select(**{ours: _typed(*column) for ours, column in columns.items()})
    if role != "parties" and others.height:
        raise source.unusable(role, congress, f"holds Congress {others['congress'][0]}")
    return table


def _typed(column: str, kind: type[pl.DataType]) -> pl.Expr:
    if kind is pl.Date:
        return pl.col(column).str.to_date("%Y-%m-%d")
    if kind is pl.Int64:
        # Some files write integers as "14226.0".
        return pl.col(column).str.strip_suffix(".0").cast(kind)
    return pl.col(column).cast(kind)
