"""R's `.rds` and `.rda` files, as Python's objects."""

import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas
import rdata
from rdata.parser import RObject, RObjectType
from rdata.parser._xdr import ParserXDR

from nonsep.errors import NonsepError

# A saved workspace may hold functions and models too.
_NO_DATA = {RObjectType.CLO, RObjectType.ENV, RObjectType.LANG, RObjectType.BCODE}
# A long table repeats a text over many rows, so this many are tried at once.
_RUN = 16


class _Parser(ParserXDR):
    """R writes a text out in every row. The library would make a kilobyte of objects for each.

    So a text is parsed once, and one in plain ASCII becomes a `str` at once.
    """

    def _parse_vector_value(self, *references: Any) -> list[Any]:
        file = self.file
        values: list[Any] = []
        texts: dict[bytes, RObject | str] = {}
        count, before = self.parse_int(), b""
        while len(values) < count:
            written = file.read(8)
            is_text = written[3] == RObjectType.CHAR.value
            if is_text and written[4] < 128:  # NA has a length of −1.
                written += (text := file.read(int.from_bytes(written[4:])))
                if text.isascii() and written not in texts:
                    texts[written] = text.decode()
            if not is_text or written not in texts:
                file.seek(-len(written), 1)
                texts[written] = self.parse_R_object(*references)
            values.append(texts[written])
            if is_text and written == before and len(values) + _RUN <= count:
                if (ahead := file.read(_RUN * len(written))) == _RUN * written:
                    values += [texts[written]] * _RUN
                else:
                    file.seek(-len(ahead), 1)
            before = written
        return values


class _Converter(rdata.conversion.SimpleConverter):
    """Converts each distinct text once, and does not pad them all to the longest."""

    def __init__(self, decode: Callable[[bytes], str]) -> None:
        super().__init__(_CLASSES, default_encoding="utf-8")
        self.decode = decode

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
        text = data if isinstance(data, str) else self._convert_next(data)
        # Bytes are left where R marked no encoding, and it is not UTF-8.
        return self.decode(text) if isinstance(text, bytes) else text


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


def r_objects(content: bytes, stem: str, decode: Callable[[bytes], str]) -> dict[str, Any]:
    """An unpacked file's objects by name. `decode` gets any text that is not UTF-8."""
    with warnings.catch_warnings():
        # The library remarks on every class that it hands back as a plain list.
        warnings.simplefilter("ignore")
        return dict(_objects(_parsed(content), stem, _Converter(decode)))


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
    if isinstance(value, dict) and not is_rollcall(value):
        yield from ((str(key), each) for key, each in value.items())
    else:
        yield name, value


def is_rollcall(value: object) -> bool:
    return isinstance(value, dict) and {"votes", "codes"} <= value.keys()
