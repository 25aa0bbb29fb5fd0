"""The reader of Voeten's votes of the UN General Assembly."""

import io
import lzma
import zlib
from collections.abc import Mapping

import numpy as np
import polars as pl

from nonsep.data.ballots import Ballot
from nonsep.data.dates import certain_dates
from nonsep.data.issues import SEPARATOR
from nonsep.data.ranges import parse_range
from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.sources.cache import Record
from nonsep.sources.conflicts import CELL, without_conflicts
from nonsep.sources.download import AbsentError, Source, optional, required
from nonsep.sources.registry import Dataset

_MEANT = {1: Ballot.YEA, 2: Ballot.ABSTAINED, 3: Ballot.NAY, 8: Ballot.ABSENT}
_NOT_A_MEMBER = 9
CODES = dict.fromkeys(range(_NOT_A_MEMBER), Ballot.UNKNOWN) | _MEANT
NEEDED = {"rcid": "roll_call_id", "ccode": "member_id", "vote": "code", "session": "session"}
_FLAGS = {
    "importantvote": "important",
    "me": "palestine",
    "nu": "nuclear_weapons",
    "di": "disarmament",
    "hr": "human_rights",
    "co": "colonialism",
    "ec": "development",
}
_TEXTS = {"unres": "resolution", "short": "description", "descr": "details"}
COLUMNS = [*NEEDED, *_FLAGS, *_TEXTS, "date", "countryname"]
_SCORES = {"member_id": pl.Int64, "session": pl.Int64, "published_score": pl.Float64}


def _number(column: str) -> pl.Expr:
    """Null for all but whole numbers. In 4.593 the point marks thousands."""
    value = pl.col(column).cast(pl.Float64, strict=False)
    return pl.when(value % 1 == 0).then(value).cast(pl.Int64, strict=False)


def by_session(table: pl.DataFrame) -> dict[int, pl.DataFrame]:
    """From a table with some of the `COLUMNS`, as text or as numbers. A blank vote gets code 0."""
    if missing := [name for name in NEEDED if name not in table.columns]:
        raise NonsepError(f"has no column {missing[0]!r}")
    typed = table.with_columns(_number(theirs).alias(ours) for theirs, ours in NEEDED.items())
    typed = typed.filter(pl.col("code").ne_missing(_NOT_A_MEMBER))
    odd = typed.filter(~pl.col("code").is_in(list(_MEANT)).fill_null(False))["vote"].drop_nulls()
    if len(odd):
        raise NonsepError(f"has votes other than 1, 2, 3, 8 and 9: {some(map(str, odd.unique()))}")
    if typed["roll_call_id"].has_nulls() or typed["session"].has_nulls():
        raise NonsepError("has an rcid or a session that is not a whole number in plain digits")
    parts = typed.with_columns(pl.col("code").fill_null(0)).partition_by("session", as_dict=True)
    return {number: parts[number,] for (number,) in sorted(parts)}


def series_of(pairs: pl.DataFrame) -> dict[int, int]:
    """For each repeated resolution in the columns `rcid1` and `rcid2`, the first of its series."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = pairs.select(_number("rcid1"), _number("rcid2")).drop_nulls()
    series = DisjointSet(np.unique(linked).tolist())
    for pair in linked.rows():
        series.merge(*pair)
    return {each: min(own) for own in series.subsets() for each in own}


def _dates(texts: pl.Series) -> pl.Series:
    """All are null unless they can be read in just one way.

    Until 2003 the publisher gives a day from 1 to 7, which is not the day of the month.
    """
    dates = certain_dates(texts.str.extract(r"^([\d./-]+)"))
    if dates is not None and (dates.dt.day() > 7).any():
        return dates
    return pl.repeat(None, len(texts), dtype=pl.Date, eager=True)


def _roll_calls(rows: pl.DataFrame, series: Mapping[int, int]) -> pl.DataFrame:
    first = rows.unique("roll_call_id", keep="first").sort("roll_call_id")
    texts = first.select(
        pl.coalesce("^date$", pl.repeat(None, pl.len(), dtype=pl.String))
    ).to_series()
    flagged = [pl.lit(None, pl.String)] + [
        pl.when(_number(old) == 1).then(pl.lit(new.replace("_", " ")))
        for old, new in _FLAGS.items()
        if old in rows and new != "important"
    ]
    return first.select(
        "roll_call_id",
        _dates(texts).alias("date"),
        texts.str.extract(r"(\d{4})").cast(pl.Int64).alias("year"),
        *(pl.col(old).alias(new) for old, new in _TEXTS.items() if old in rows),
        *((_number(old) == 1).alias(new) for old, new in _FLAGS.items() if old in rows),
        issue=pl.concat_str(*flagged, separator=SEPARATOR, ignore_nulls=True).replace("", None),
        same_as=pl.col("roll_call_id").replace_strict(series, default=None, return_dtype=pl.Int64),
    )


def record_of(rows: pl.DataFrame, dataset: Dataset, series: Mapping[int, int]) -> Record:
    """From one of the tables of `by_session`."""
    notes: list[str] = []
    if blank := rows["member_id"].null_count():
        notes.append(f"{blank:,} votes with no country code are left out.")
    votes = without_conflicts(rows.drop_nulls("member_id").select(*CELL, "code"), "ccode", notes)
    code = pl.col("member_id").cast(pl.String)
    groups = {n: name for name, codes in dataset.names["party"].items() for n in parse_range(codes)}
    own = [pl.col(name) for name in ("countryname",) if name in rows]
    members = rows.drop_nulls("member_id").unique("member_id", keep="first").sort("member_id")
    members = members.select(
        "member_id",
        person_id=code,
        name=pl.coalesce(
            code.replace_strict(dataset.names["country"], default=None), *own, "Country " + code
        ),
        party=pl.col("member_id").replace_strict(groups, default=None),
    )
    return Record(votes.sort(CELL), members, _roll_calls(rows, series), tuple(notes))


def _sessions(source: Source, session: int) -> dict[int, pl.DataFrame]:
    from xopen import xopen

    from nonsep.r_files import r_objects  # Here, so that the cache does not wait for pandas.

    content = source.get("votes", session)
    try:
        with xopen(io.BytesIO(content), "rb", threads=0) as file:
            objects = r_objects(file.read(), "", lambda text: text.decode("cp1252"))
        [table] = (each for each in objects.values() if hasattr(each, "columns"))
        known = table[[name for name in COLUMNS if name in table]].infer_objects()
    except (
        OSError,
        EOFError,
        ValueError,
        NotImplementedError,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        raise source.unusable("votes", session, "is not a whole R file of one table") from error
    try:
        return by_session(pl.from_pandas(known))
    except NonsepError as error:
        raise source.unusable("votes", session, str(error)) from error


def _scores(source: Source, session: int) -> pl.DataFrame:
    table = pl.read_csv(source.get("scores", session), infer_schema=False, encoding="cp1252")
    named = table.select(member_id="ccode", session="session", published_score="IdealPoint")
    return named.cast(pl.Schema(_SCORES), strict=False).unique(
        ["member_id", "session"], keep="none"
    )


def _series(source: Source, session: int) -> dict[int, int]:
    with required(), source.parsing("repeats", session):
        return series_of(pl.read_csv(source.get("repeats", session), infer_schema=False))


def read(source: Source, session: int) -> Record:
    """One session's votes, with its published scores and its repeated resolutions."""
    if (rows := source.once(_sessions, session).get(session)) is None:
        raise AbsentError(f"{source.address('votes', session)} has no session {session}.")
    notes: list[str] = []
    scores, series = pl.DataFrame(schema=_SCORES), source.once(_series, session)
    with optional("published scores", notes):
        scores = source.once(_scores, session)
    record = record_of(rows, source.dataset, series)
    own = scores.filter(session=session).drop("session")
    members = record.members.join(own, "member_id", "left", maintain_order="left")
    return Record(record.votes, members, record.roll_calls, (*record.notes, *notes))
