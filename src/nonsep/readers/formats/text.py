"""Text files: delimited tables, JSON records, and lines that end in a digit for each vote."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import median_high
from typing import Any

from bs4 import UnicodeDammit

from nonsep.messages import some
from nonsep.readers.formats.frames import from_pandas
from nonsep.readers.grid import LEAST_DIGITS, Grid, check_shape, from_rows
from nonsep.readers.options import Notes
from nonsep.sources.congress import CAST_TEXTS

# A party code of four digits takes the last place of the state's name.
_ORD = re.compile(
    r"(?P<congress>[\d ]{3})(?P<icpsr>[\d ]{5})(?P<state_icpsr>[\d ]{2})(?P<district>[\d ]{2})"
    r"(?P<state_name>.{7}\D?)(?P<party_code>(?<=^.{19})\d...|...)..(?P<name>.{11}(?:.*\D)?)(\d+)"
)
_DIGITS = re.compile(rf"(.*(?:[^\s,;|] +|[^\W\d]))(\d{{{LEAST_DIGITS},}})\s*")


def as_utf8(content: bytes, encoding: str | None, notes: Notes) -> bytes:
    """UTF-16 is known by its first bytes. Of all other encodings, valid UTF-8 wins."""
    other = encoding or "cp1252"
    decoded = UnicodeDammit(content, user_encodings=["utf-8", other])
    found = codecs.lookup(decoded.original_encoding or "utf-8").name
    if decoded.contains_replacement_characters or not (
        found.startswith("utf") or found == codecs.lookup(other).name
    ):
        raise notes.error(
            f"it is not text in UTF-8 or {other}. Name its encoding with --encoding, or give it "
            "the ending of its format, such as .xlsx, .zip or .rds."
        )
    if not encoding and not found.startswith("utf"):
        notes.warn(
            "it is not UTF-8, and is read as Windows-1252. If names are garbled, give its "
            "--encoding, such as cp1250 for Central Europe."
        )
    return (decoded.unicode_markup or "").encode()


def read_text(content: bytes, ending: str, notes: Notes) -> Grid:
    top = list(islice(filter(str.strip, _lines(content)), 50))
    digits = 2 * sum(bool(_DIGITS.fullmatch(line)) for line in top) > len(top)
    if ending == ".ord" or (digits and all(_ORD.fullmatch(line.rstrip()) for line in top)):
        return _read_ord(content, notes)
    if digits:
        lines = (_DIGITS.sub(r"\1  \2", line).strip() for line in _lines(content))
        return from_rows((re.split(r"\s{2,}", line) for line in lines), notes)
    top = [re.sub('"[^"]*"', "", line) for line in top]
    widths = {mark: 1 + median_high([line.count(mark) for line in top] or [0]) for mark in "\t;|, "}
    # Names hold spaces, so those part the cells only where nothing else does.
    delimiter = max("\t;|,", key=widths.__getitem__)
    if widths[delimiter] < 2 and (widths[" "] > 4 or " " in "".join(top[:1]).strip()):
        delimiter = " "
    check_shape((count_lines(content), widths[delimiter]), notes)
    return from_rows(_rows(content, delimiter, notes), notes)


def _read_ord(content: bytes, notes: Notes) -> Grid:
    lines = enumerate(_lines(content), 1)
    found = {n: _ORD.fullmatch(line.rstrip()) for n, line in lines if line.strip()}
    start, end = median_high([each.span(8) for each in found.values() if each] or [(36, 36)])
    check_shape((len(found), end - start), notes)
    rows = []
    for number, match in found.items():
        if not match or match.span(8) != (start, end):
            raise notes.error(
                f"line {number} is not {start} characters of member details and then a digit for "
                "every roll call. Mend it, or download the file again."
            )
        rows.append(match.groups())
    return replace(
        from_rows(([*details, *votes] for *details, votes in rows), notes),
        headings=[*_ORD.groupindex, *map(str, range(1, end - start + 1))],
        first_vote=len(_ORD.groupindex),
        codes=CAST_TEXTS,
    )


def read_json(content: bytes, by_line: bool, notes: Notes) -> dict[str, Grid]:
    """A list of records, or an object that holds such lists."""
    import pandas

    found = (
        [*map(json.loads, filter(str.strip, _lines(content)))] if by_line else json.loads(content)
    )
    grids = {}
    for name, records in found.items() if isinstance(found, dict) else [("", found)]:
        if _is_records(records):
            frame = pandas.json_normalize(
                [row for each in records for row in _unnested(each, notes)]
            )
            grids[name] = from_pandas(frame, notes)
    if not grids:
        notes.warn('this JSON holds no list of records, such as [{"name": "Ada", ...}].')
    return grids


def _is_records(value: object) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(v, dict) for v in value)


def _unnested(record: dict[str, Any], notes: Notes) -> list[dict[str, Any]]:
    """A record for each of a roll call's votes, if it holds a list of them."""
    lists = [key for key, value in record.items() if _is_records(value)]
    if not lists:
        return [record]
    inner = record.pop(max(lists, key=lambda key: len(record[key])))
    if any(record[key][0].keys() == inner[0].keys() for key in lists if key in record):
        raise notes.error(
            f"a record has several lists ({some(lists)}). Save the votes as one, in which each "
            'item has its vote, such as {"name": "Ada", "vote": "yea"}.'
        )
    outer = {f"record_{key}" if key in inner[0] else key: value for key, value in record.items()}
    return [outer | each for each in inner]


def count_lines(content: bytes) -> int:
    return content.count(b"\n") or content.count(b"\r")


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")


def _rows(content: bytes, delimiter: str, notes: Notes) -> Iterator[list[str]]:
    reader = csv.reader(_lines(content), delimiter=delimiter, skipinitialspace=True)
    line = width = 0
    for row in reader:
        # A cell may run over lines, but one that holds whole rows has swallowed them.
        if (breaks := reader.line_num - line - 1) and width > 2:
            inside = sum(cell.count(delimiter) for cell in row if "\n" in cell)
            if inside >= breaks * (width - 1):
                raise notes.error(f"a quotation mark on line {line + 1} needs closing.")
        line, width = reader.line_num, len(row) or width
        yield row
