"""Text files: delimited tables, and Voteview's fixed-width `.ord`."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_high

import charset_normalizer

from nonsep.errors import NonsepError
from nonsep.readers.grid import Grid, check_shape, from_rows

_ORD_FIELDS = {
    "congress": slice(0, 3),
    "icpsr": slice(3, 8),
    "state_icpsr": slice(8, 10),
    "district": slice(10, 12),
    "state_name": slice(12, 20),
    "party_code": slice(20, 23),
    "name": slice(25, 36),
}
_ORD_VOTES = 36


def read_delimited(path: Path) -> Grid:
    content = _utf8(path)
    top = [re.sub('"[^"]*"', "", line) for line in islice(filter(str.strip, _lines(content)), 50)]
    widths = {mark: 1 + median_high([line.count(mark) for line in top] or [0]) for mark in "\t;|, "}
    # Names hold spaces, so those part the cells only where nothing else does.
    delimiter = max("\t;|,", key=widths.__getitem__)
    if widths[delimiter] < 2:
        delimiter = " "
    check_shape((content.count(b"\n"), widths[delimiter]), path.name)
    return from_rows(_rows(content, delimiter, path.name))


def read_ord(path: Path) -> Grid:
    lines = {n: line.rstrip() for n, line in enumerate(_lines(_utf8(path)), 1) if line.strip()}
    width = median_high([len(line) for line in lines.values()] or [0])
    check_shape((len(lines), width - _ORD_VOTES), path.name)
    for number, line in lines.items():
        if len(line) != width or not re.fullmatch(r"[\d ]{12}.{24}\d+", line):
            raise NonsepError(
                f"{path.name}: line {number} is not {_ORD_VOTES} characters of member details and "
                "then a digit for every roll call. Mend it, or download the file again."
            )
    grid = from_rows(
        [*(line[field] for field in _ORD_FIELDS.values()), *line[_ORD_VOTES:]]
        for line in lines.values()
    )
    headings = [*_ORD_FIELDS, *map(str, range(1, width - _ORD_VOTES + 1))]
    return replace(grid, headings=headings, first_vote=len(_ORD_FIELDS), codes=("123", "456", "0"))


def _utf8(path: Path) -> bytes:
    # Given every encoding to choose from, the library misreads short runs of accents.
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise NonsepError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, "
            "or give it the ending of its format: .xlsx, .parquet, .dta, .rds or .rda."
        )
    return str(match).encode()


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")


def _rows(content: bytes, delimiter: str, name: str) -> Iterator[list[str]]:
    reader = csv.reader(_lines(content), delimiter=delimiter, skipinitialspace=True)
    line = width = 0
    for row in reader:
        # A cell may run over lines, but one that holds whole rows has swallowed them.
        if (breaks := reader.line_num - line - 1) and width > 2:
            inside = sum(cell.count(delimiter) for cell in row if "\n" in cell)
            if inside >= breaks * (width - 1):
                raise NonsepError(f"{name}: a quotation mark on line {line + 1} needs closing.")
        line, width = reader.line_num, len(row) or width
        yield row
