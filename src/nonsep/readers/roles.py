"""Which columns of a wide table hold votes, and which of its rows do not."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.codes import USUAL, given_codes
from nonsep.readers.grid import Cells, Mask
from nonsep.readers.options import Options
from nonsep.readers.table import Table

# Fewer neighbours than this may well be details that look like votes.
_LEAST_RUN = 3
_MOST_CODES = 10


def likely_codes(table: Table, options: Options) -> Mask:
    """Which texts are vote codes: the usual ones, and any that many columns share."""
    vocabulary = table.grid.vocabulary
    spread = _spread(table.cells.T, len(vocabulary.texts)) * vocabulary.filled
    # A row of totals or dates repeats its values too, but other rows do not have them.
    spread[_spread(table.cells, len(spread)) < 3] = 0
    shared = (vocabulary.folded[n] for n in np.flatnonzero(spread >= max(3, spread.max() / 5)))
    given = given_codes((*options.yea, *options.nay, *options.missing))
    return vocabulary.among({*USUAL, *given, *shared})


def vote_columns(table: Table, codes: Mask, barred: Collection[int]) -> list[int]:
    """The block of columns that hold mostly codes, less those that are named as details.

    A column inside the block stays even if it has other codes, so that the mistake is reported.
    """
    columns = [n for n in table.used if n not in barred]
    mostly_codes = ~_mostly_other(table, table.cells, codes, axis=0)
    details = words.MEMBER_DETAIL | words.ROLL_CALL_DETAIL
    named = {n for n in columns if words.plain(table.headings[n]) in details}
    likely = [n for n in columns if mostly_codes[n] and n not in named]
    numbered = [n for n in likely if re.search(r"\d", table.headings[n])]
    if len(numbered) >= max(_LEAST_RUN, 0.8 * len(likely)):
        core = sorted({*numbered, *_same_series(table, numbered, columns)})
    else:
        core = _long_runs(likely, columns)
    if not core:
        return []
    inside = [n for n in columns if core[0] <= n <= core[-1]]
    chosen = {*core} | {
        n for n in inside if n not in named and (mostly_codes[n] or _kinds(table, n) <= _MOST_CODES)
    }
    if doubtful := [
        table.names[n]
        for n in columns
        if n not in chosen
        and (n in likely or core[0] < n < core[-1] or (mostly_codes[n] and _kinds(table, n) > 1))
    ]:
        table.notes.warn(f"taken as details, not votes: {some(doubtful)}. --votes overrules this.")
    if odd := _odd_names(table, sorted(chosen)):
        table.notes.warn(
            f"taken as votes, though named unlike the rest: {some(odd)}. See --exclude."
        )
    return sorted(chosen)


def detail_rows(table: Table, votes: list[int], codes: Mask, options: Options) -> dict[int, str]:
    """The rows that describe the columns, as totals and dates do, each with its label."""
    vocabulary, cells = table.grid.vocabulary, table.cells[:, votes]
    labels = np.zeros(len(cells), table.cells.dtype)
    for column in sorted(set(table.used) - set(votes), reverse=True):
        labels = np.where(vocabulary.filled[table.cells[:, column]], table.cells[:, column], labels)
    other = _mostly_other(table, cells, codes, axis=1)
    known = {*words.TOTAL, *(words.MEMBER_DETAIL if options.members_in_columns else ())}
    found = {}
    for row, label in enumerate(vocabulary.texts[index] for index in labels):
        word = words.plain(label)
        # One odd code all along a row is a member's, and is reported as unknown.
        if word in known or (
            other[row]
            and (word in words.ROLL_CALL_DETAIL or (~codes[np.unique(cells[row])]).sum() > 1)
        ):
            found[row] = label or f"row_{table.rows[row]}"
    return found


def _spread(rows: Cells, texts: int) -> Cells:
    """How many of `rows` hold each text."""
    counts = np.zeros(texts, np.int64)
    for row in rows:
        counts[row] += 1
    return counts


def _mostly_other(table: Table, cells: Cells, codes: Mask, axis: int) -> Mask:
    leaning = np.where(codes, -1, 1).astype(np.int8) * table.grid.vocabulary.filled
    return np.asarray(leaning[cells].sum(axis=axis) > 0)


def _kinds(table: Table, column: int) -> int:
    return int(table.grid.vocabulary.filled[np.unique(table.cells[:, column])].sum())


def _stem(heading: str) -> str:
    return re.sub(r"\d+", "#", words.fold(heading))


def _same_series(table: Table, numbered: list[int], columns: list[int]) -> list[int]:
    """The columns named like most of `numbered`, unless a program named all that way."""
    stem = Counter(_stem(table.headings[n]) for n in numbered).most_common(1)[0][0]
    series = [n for n in columns if _stem(table.headings[n]) == stem]
    others = {n for n in table.used if table.headings[n]} - set(series)
    return [n for n in series if _kinds(table, n) <= _MOST_CODES] if others else []


def _long_runs(likely: list[int], columns: list[int]) -> list[int]:
    places = np.searchsorted(columns, likely)
    runs = np.split(np.array(likely, int), np.flatnonzero(np.diff(places) > 1) + 1)
    return [int(n) for run in runs if len(run) >= _LEAST_RUN for n in run]


def _odd_names(table: Table, chosen: list[int]) -> list[str]:
    """The few columns that break a long series, such as `elected2019` before `V1`."""
    stems = [_stem(table.headings[n]) for n in chosen]
    stem, count = Counter(stems).most_common(1)[0]
    if count < 0.9 * len(stems):
        return []
    first, end = stems.index(stem), len(stems) - stems[::-1].index(stem)
    unnumbered = [chosen[n] for n in range(first, end) if "#" in stem and "#" not in stems[n]]
    return [table.names[n] for n in chosen[:first] + unnumbered + chosen[end:]]
