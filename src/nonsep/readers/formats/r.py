"""R's `.rds` and `.rda` files: data frames, matrices and pscl's `rollcall` objects."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas
import polars as pl
import rdata
import xarray
from rdata.parser import RObject, RObjectType
from rdata.parser._xdr import ParserXDR

from nonsep.data.ballots import Ballot
from nonsep.errors import NonsepError
from nonsep.readers.formats.frames import from_array, from_pandas, pandas_columns, without_lists
from nonsep.readers.formats.text import as_utf8
from nonsep.readers.grid import Grid, check_shape, from_columns, text_of
from nonsep.readers.options import Notes
from nonsep.readers.words import fold

_CODES = {
    "missing": Ballot.UNKNOWN,
    "notInLegis": Ballot.NOT_A_MEMBER,
    "yea": Ballot.YEA,
    "nay": Ballot.NAY,
}
# A saved workspace may hold functions and models too.
_NO_DATA = {RObjectType.CLO, RObjectType.ENV, RObjectType.LANG, RObjectType.BCODE}


class _Parser(ParserXDR):
    """R writes a text out in every row. The library would make a kilobyte of objects for each."""

    def _parse_vector_value(self, *references: Any) -> list[RObject]:
        file, values = self.file, []
        texts: dict[bytes, RObject] = {}
        for _ in range(self.parse_int()):
            written = file.read(8)
            is_text = written[3] == RObjectType.CHAR.value
            if is_text and written[4] < 128:  # NA has a length of −1.
                written += file.read(int.from_bytes(written[4:]))
            if not is_text or written not in texts:
                file.seek(-len(written), 1)
                texts[written] = self.parse_R_object(*references)
            values.append(texts[written])
        return values


class _Converter(rdata.conversion.SimpleConverter):
    """Converts each distinct text once, and does not pad them all to the longest."""

    def __init__(self, encoding: str | None, notes: Notes) -> None:
        super().__init__(_CLASSES, default_encoding="utf-8")
        self.encoding, self.notes = encoding, notes

    def _convert_next(self, data: Any) -> Any:
        if data.info.type in _NO_DATA:
            return None
        if data.info.type is not RObjectType.STR:
            return super()._convert_next(data)
        known = {id(each): each for each in data.value}
        texts = {key: self._text(each) for key, each in known.items()}
        values = np.array([texts[id(each)] for each in data.value], object)
        attributes = rdata.conversion.convert_attrs(data, self._convert_next)
        if len(attributes.get("dim", ())) != 2:
            return values
        # The library gives a matrix of text as a flat array.
        names = attributes.get("dimnames") or (None, None)
        rows, columns = names.values() if isinstance(names, dict) else names
        return pandas.DataFrame(values.reshape(attributes["dim"], order="F"), rows, columns)

    def _text(self, data: Any) -> Any:
        text = self._convert_next(data)
        is_raw = isinstance(text, bytes)  # R marked no encoding, and it is not UTF-8.
        return as_utf8(text, self.encoding, self.notes).decode() if is_raw else text


def _data_frame(columns: dict[str, Any], attributes: dict[str, Any]) -> Any:
    if len(columns) < len(attributes["names"]):
        raise NonsepError(
            "Columns of this R table share a name. Mend that in R, with "
            "names(x) <- make.unique(names(x)), and save it again."
        )
    names = attributes["row.names"]
    flat = {name: values for name, values in columns.items() if getattr(values, "ndim", 0) == 1}
    lists: list[list[object]] = [[]] * max(map(len, flat.values()), default=0)
    flat = dict.fromkeys(columns, lists) | flat  # Lists and matrices are reported later.
    return pandas.DataFrame(flat, names if names.dtype == object else None, dtype=object)


def _times(seconds: Any, attributes: dict[str, Any]) -> Any:
    """By the clock where they were taken, since midnight there may be another day in UTC."""
    zone = attributes.get("tzone", [""])[0]
    zone = zone if zone in available_timezones() else "UTC"
    return pandas.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)


def _factor(codes: Any, attributes: dict[str, Any]) -> Any:
    return np.array([None, *attributes["levels"]], object)[np.ma.filled(codes, 0)]


_CLASSES: dict[str | bytes, Any] = {
    "data.frame": _data_frame,
    "factor": _factor,
    "Date": lambda days, _: pandas.to_datetime(days, unit="D"),
    "POSIXct": _times,
}


def read_r(content: bytes, stem: str, encoding: str | None, notes: Notes) -> dict[str, Grid]:
    """A grid for each object that could hold votes."""
    with warnings.catch_warnings():
        # The library remarks on every class that it hands back as a plain list.
        warnings.simplefilter("ignore")
        objects = dict(_objects(_parsed(content), stem, _Converter(encoding, notes)))
    grids = {}
    for name, value in objects.items():
        if _is_rollcall(value):
            grids[name] = _from_rollcall(value, notes)
        elif isinstance(value, np.ndarray) and value.ndim == 2:
            grids[name] = from_array(value, notes)
        elif getattr(value, "ndim", 0) == 2:
            grids[name] = from_pandas(_frame(value), notes)
    return grids


def _parsed(content: bytes) -> RObject:
    if not (usual := re.match(rb"(RDX\d\n)?X\n", content)):
        return rdata.parser.parse_data(content).object
    body, constructors = memoryview(content)[usual.end() :], rdata.parser.DEFAULT_ALTREP_MAP
    return (
        _Parser(body, expand_altrep=True, altrep_constructor_dict=constructors).parse_all().object
    )


def _objects(node: Any, name: str, converter: _Converter) -> Iterator[tuple[str, Any]]:
    """A file's objects by name. An `.rda` chains them in pairs, and an `.rds` has just one."""
    if node.info.type.name == "LIST":
        yield from _objects(node.value[0], str(converter.convert(node.tag)), converter)
        yield from _objects(node.value[1], "", converter)
        return
    value = converter.convert(node)
    if isinstance(value, list):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict) and not _is_rollcall(value):
        yield from ((str(key), each) for key, each in value.items())
    else:
        yield name, value


def _is_rollcall(value: object) -> bool:
    return isinstance(value, dict) and {"votes", "codes"} <= value.keys()


def _frame(table: Any) -> Any:
    return table.to_pandas() if isinstance(table, xarray.DataArray) else pandas.DataFrame(table)


def _from_rollcall(rollcall: dict[str, Any], notes: Notes) -> Grid:
    votes, members = _frame(rollcall["votes"]), _frame(rollcall.get("legis.data"))
    members = without_lists(members, notes)
    check_shape(votes.shape, notes)
    columns = chain([votes.index], pandas_columns(members), pandas_columns(votes))
    # pscl makes up names if it is given none.
    unnamed = "name" in members.columns and votes.index[0] == "Legislator 1"
    grid = from_columns(columns, ["" if unnamed else "name", *members.columns, *votes.columns])
    details = without_lists(_frame(rollcall.get("vote.data")), notes)
    texts = {
        str(heading): [text_of(value) or None for value in column]
        for heading, column in zip(details.columns, pandas_columns(details), strict=True)
    }
    codes = {
        fold(text_of(code)): ballot
        for kind, ballot in _CODES.items()
        for code in np.ravel(rollcall["codes"].get(kind)).tolist()
        if text_of(code)
    }
    return replace(
        grid,
        first_vote=1 + members.shape[1],
        codes=codes,
        roll_calls=pl.DataFrame(texts).cast(pl.String) if texts else None,
    )
