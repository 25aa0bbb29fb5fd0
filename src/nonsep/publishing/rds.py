"""R's own files, written without R."""

import gzip
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from rdata.conversion import convert_python_to_r_data
from rdata.conversion.to_r import build_r_object
from rdata.missing import R_FLOAT_NA, R_INT_NA
from rdata.parser import RObject
from rdata.unparser import unparse_data

from nonsep.data.sessions import Panel, Session
from nonsep.peers.tools import MISSING, NAY, YEA, coded
from nonsep.runs.posterior import distinct

# Text in a longer table becomes a factor, which is far quicker to write.
_MOST_TEXTS = 100_000


@dataclass(frozen=True, eq=False)
class _Attributed:
    """An R vector or list with attributes."""

    value: Any
    attributes: dict[str, Any]


def _construct(data: _Attributed, converter: Any) -> RObject:
    bare = converter.convert_to_r_object(data.value)
    return build_r_object(
        bare.info.type,
        value=bare.value,
        is_object="class" in data.attributes,
        attributes=converter.convert_to_r_attributes(data.attributes),
    )


def _bytes(data: _Attributed) -> bytes:
    converted = convert_python_to_r_data(data, constructor_dict={_Attributed: _construct})
    return gzip.compress(unparse_data(converted, file_type="rds"), compresslevel=1)


def _texts(values: Any) -> Any:
    return np.array([None if value is None else str(value) for value in values], object)


def _integers(column: pl.Series, dtype: Any = np.int32) -> Any:
    values = column.cast(pl.Int32).fill_null(0).to_numpy().astype(dtype)
    fill = R_INT_NA if dtype is np.int32 else True
    return np.ma.array(values, mask=column.is_null().to_numpy(), fill_value=fill)


def _vector(column: pl.Series) -> Any:
    if column.dtype == pl.Boolean:
        return _integers(column, np.bool_)
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() < 2**31).all():
        return _integers(column)
    if column.dtype.is_numeric() or column.dtype == pl.Date:
        numbers = np.where(column.is_null(), R_FLOAT_NA, column.cast(pl.Float64).to_numpy())
        return _Attributed(numbers, {"class": "Date"}) if column.dtype == pl.Date else numbers
    if len(column) <= _MOST_TEXTS:
        return _texts(column)
    levels = _texts(column.drop_nulls().unique().sort())
    return _Attributed(_integers(column.rank("dense")), {"levels": levels, "class": "factor"})


def _list(items: dict[str, Any], kind: str, **more: Any) -> _Attributed:
    return _Attributed(list(items.values()), {"names": _texts(items), "class": kind, **more})


def _frame(table: pl.DataFrame, names: Any = None) -> _Attributed:
    rows = np.arange(1, table.height + 1, dtype=np.int32) if names is None else names
    return _list({c.name: _vector(c) for c in table}, "data.frame", **{"row.names": rows})


def as_rds(table: pl.DataFrame) -> bytes:
    return _bytes(_frame(table))


def as_rollcall(panel: Panel, session: Session) -> bytes:
    """A pscl `rollcall`. Rows go by name, with the id added where two members share one."""
    named = pl.when(pl.col("name").is_not_null()).then(distinct("name", "member_id"))
    members = _texts(session.members.select(named.otherwise("member_id")).to_series())
    names = [members, _texts(session.roll_calls["roll_call_id"])]
    shape = np.array(session.votes.shape, np.int32)
    votes = coded(session.votes).ravel(order="F").astype(float)
    parts = {
        "votes": _Attributed(votes, {"dim": shape, "dimnames": names}),
        "codes": {"yea": YEA, "nay": NAY, "notInLegis": 0, "missing": MISSING},
        "n": shape[:1],
        "m": shape[1:],
        "legis.data": _frame(session.members, members),
        "vote.data": _frame(session.roll_calls),
        "desc": f"{panel.title or panel.name}, {panel.unit} {session.label}",
        "source": panel.citation or None,
    }
    return _bytes(_list(parts, "rollcall"))
