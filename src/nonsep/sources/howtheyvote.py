"""The reader of HowTheyVote.eu's files, for the European Parliament from 2019 on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from nonsep.arrays import Votes
from nonsep.data.ballots import Ballot
from nonsep.messages import some
from nonsep.sources.cache import Record
from nonsep.sources.download import AbsentError, Source, SourceError

_POSITIONS = ["FOR", "AGAINST", "ABSTENTION", "DID_NOT_VOTE"]
CODES = dict(
    enumerate([Ballot.NOT_A_MEMBER, Ballot.YEA, Ballot.NAY, Ballot.ABSTAINED, Ballot.ABSENT])
)
# Of the ballots cast.
_COUNTS = [f"count_{position.lower()}" for position in _POSITIONS[:-1]]
_TEXTS = {
    "description": "display_title",
    "question": "description",
    "bill": "reference",
    "procedure": "procedure_reference",
    "result": "result",
}
# No birth date or contact detail is read.
_COLUMNS = {
    "votes": ["vote_id", "member_id", "position", "group_code"],
    "roll_calls": ["id", "timestamp", "is_main", *_COUNTS, *_TEXTS.values()],
    "members": ["id", "first_name", "last_name", "country_code"],
    "groups": ["code", "short_label"],
}


def _changed(source: Source, role: str, term: int, fault: str) -> SourceError:
    return SourceError(
        f"{source.address(role, term)} {fault}. HowTheyVote may have changed its layout: upgrade "
        "nonsep, or set NONSEP_MIRROR to an earlier copy of the files."
    )


def _batches(source: Source, role: str, term: int) -> Iterator[pl.DataFrame]:
    """Some rows at a time, as text. Unpacked, the ballots are half a gigabyte."""
    import pyarrow as pa
    from pyarrow import csv

    content, columns = source.get(role, term), _COLUMNS[role]
    converting = csv.ConvertOptions(
        include_columns=columns,
        column_types=dict.fromkeys(columns, pa.string()),
        strings_can_be_null=True,
        null_values=[""],
    )
    try:
        with csv.open_csv(
            pa.input_stream(pa.py_buffer(content), compression="gzip"),
            csv.ReadOptions(block_size=2**22, use_threads=False),
            csv.ParseOptions(newlines_in_values=role != "votes"),
            converting,
        ) as reader:
            yield pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
            yield from (pl.DataFrame(batch) for batch in reader)
    except pa.ArrowKeyError as error:
        fault = f"lacks one of the columns {', '.join(columns)} ({error.args[0].split(' in ')[0]})"
        raise _changed(source, role, term, fault) from error
    except (OSError, pa.ArrowInvalid) as error:
        raise source.unusable(role, term, "is not a whole table, packed by gzip") from error


def _table(source: Source, role: str, term: int) -> pl.DataFrame:
    return pl.concat(_batches(source, role, term))


def _roll_calls(source: Source, term: int) -> pl.DataFrame:
    """Of every term, with the publisher's counts."""
    table = _table(source, "roll_calls", term)
    with source.parsing("roll_calls", term):
        time = pl.col("timestamp").str.to_datetime(time_unit="us")
        table = table.select(
            pl.col("id").cast(pl.Int64).alias("roll_call_id"),
            time.dt.date().alias("date"),
            time.alias("time"),
            *(pl.col(theirs).alias(ours) for ours, theirs in _TEXTS.items()),
            pl.col("is_main").str.to_lowercase() == "true",
            pl.col(_COUNTS).cast(pl.Int64),
        )
    if table["roll_call_id"].is_duplicated().any() or table[:, :2].null_count().sum_horizontal()[0]:
        raise _changed(source, "roll_calls", term, "has a blank or repeated id, or a blank time")
    terms = [source.dataset.calendar.session_on(day) for day in table["date"]]
    return table.with_columns(term=pl.Series(terms, dtype=pl.Int64)).sort("roll_call_id")


def _members(source: Source, term: int) -> pl.DataFrame:
    countries = source.dataset.names["country"]
    with source.parsing("members", term):
        members = _table(source, "members", term).select(
            member_id=pl.col("id").cast(pl.Int64),
            # The earlier terms' publisher gives the same numbers to other people.
            person_id="ep" + pl.col("id"),
            name=pl.concat_str("last_name", "first_name", separator=", ", ignore_nulls=True),
            country=pl.col("country_code").replace(countries),
        )
    return members.drop_nulls("member_id").unique("member_id", keep="first").sort("member_id")


@dataclass(frozen=True, eq=False)
class _Parliament:
    """All terms, with (roll calls, members) `codes`, and each member's count in each group."""

    roll_calls: pl.DataFrame
    members: pl.DataFrame
    codes: Votes
    groups: pl.DataFrame
    notes: list[str]


def _parliament(source: Source, term: int) -> _Parliament:
    roll_calls, members = _roll_calls(source, term), _members(source, term)
    codes, groups, strays = np.zeros((len(roll_calls), len(members)), np.int8), [], 0
    rows = roll_calls.select("term", vote_id="roll_call_id").with_row_index("row")
    columns = members.select("member_id").with_row_index("column")
    numbers = {position: n for n, position in enumerate(_POSITIONS, 1)}
    for batch in _batches(source, "votes", term):
        if len(odd := batch.filter(~pl.col("position").is_in(_POSITIONS).fill_null(False))):
            found = some(map(str, odd["position"].unique()))
            raise _changed(source, "votes", term, f"has the unknown position {found}")
        with source.parsing("votes", term):
            typed = batch.cast({"vote_id": pl.Int64, "member_id": pl.Int64})
        known = typed.join(rows, "vote_id").join(columns, "member_id")
        strays += len(batch) - len(known)
        meant = known["position"].replace_strict(numbers, return_dtype=pl.Int8)
        codes[known["row"].to_numpy(), known["column"].to_numpy()] = meant.to_numpy()
        groups.append(known.group_by("term", "member_id", "group_code").len())
    notes = [f"{strays:,} votes of unlisted members or roll calls are left out."] * (strays > 0)
    return _Parliament(roll_calls, members, codes, pl.concat(groups), notes)


def _with_groups(source: Source, term: int, whole: _Parliament) -> pl.DataFrame:
    """The members, each in the group that they sat in for most of the term's roll calls."""
    code = pl.col("group_code").replace(source.dataset.names["group_code"])
    sat = whole.groups.filter(term=term).drop_nulls().group_by("member_id", code).agg(pl.sum("len"))
    main = sat.sort("len", "group_code").unique("member_id", keep="last").drop("len")
    labels = dict(source.once(_labels, term).rows())
    members = whole.members.join(main, "member_id", "left", maintain_order="left")
    return members.insert_column(3, members["group_code"].replace(labels).alias("party"))


def _labels(source: Source, term: int) -> pl.DataFrame:
    return _table(source, "groups", term).drop_nulls()


def read(source: Source, term: int) -> Record:
    """One term's votes, checked against the publisher's own totals."""
    whole = source.once(_parliament, term)
    listed = (whole.roll_calls["term"] == term).to_numpy()
    held, notes = listed & whole.codes.any(axis=1), list(whole.notes)
    if not held.any():
        raise AbsentError(f"{source.address('votes', term)} has no votes of term {term}.")
    if empty := int((listed & ~held).sum()):
        notes.append(f"the votes file lacks {empty:,} of the roll calls that are described.")
    roll_calls, codes = whole.roll_calls.filter(held), whole.codes[held]
    totals = np.column_stack([(codes == n + 1).sum(axis=1) for n in range(len(_COUNTS))])
    differ = (totals != roll_calls[_COUNTS].to_numpy()).any(axis=1)
    if differ.any():
        which = some(roll_calls["roll_call_id"].filter(differ), 5)
        notes.append(f"the votes do not add up to the publisher's totals on roll calls {which}.")
    members, cast = _with_groups(source, term, whole), codes != 0
    ids = roll_calls["roll_call_id"].to_numpy()[:, None], members["member_id"].to_numpy()
    row, column = (np.broadcast_to(each, codes.shape)[cast] for each in ids)
    votes = pl.DataFrame({"roll_call_id": row, "member_id": column, "code": codes[cast]})
    sitting = members.filter(cast.any(axis=0))
    return Record(votes, sitting, roll_calls.drop("term", *_COUNTS), tuple(notes))
