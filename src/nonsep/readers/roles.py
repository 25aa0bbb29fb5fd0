"""Which columns of a table hold votes, and which of its rows do not."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.codes import MEANINGS, USUAL, sign
from nonsep.readers.grid import Cells, Mask
from nonsep.readers.options import Options
from nonsep.readers.table import Table

# Fewer neighbours than this may well be details that look like votes.
_LEAST_RUN = 3
_MOST_CODES = 10
# A table with a row per vote cast is narrower than this.
_WIDE = 50
# Unlike "yes" or 1, these words are votes wherever they stand.
_ONLY_VOTES = {"yea", "nay", "aye", "for", "against", "abstain", "pour", "contre"}


def likely_codes(table: Table, options: Options) -> Mask:
    """Which texts are vote codes: the usual ones, and any that many columns share."""
    vocabulary, cells = table.grid.vocabulary, table.cells[:: 1 + len(table.cells) // 5_000]
    spread = _spread(cells.T, len(vocabulary.texts)) * vocabulary.filled
    # A row of totals or dates repeats its values too, but other rows do not have them.
    spread[_spread(cells, len(spread)) < 3] = 0
    shared = (vocabulary.folded[n] for n in np.flatnonzero(spread >= max(3, spread.max() / 5)))
    return vocabulary.among({*USUAL, *options.codes, *shared})


def vote_column(table: Table, options: Options) -> int | None:
    """The one column of votes, if each row is a vote cast."""
    if options.members_in_columns or table.grid.first_vote is not None:
        return None
    if options.votes:
        columns = table.select(options.votes, "--votes")
        return columns[0] if len(columns) == 1 else None
    if len(table.used) > _WIDE and not options.roll_call:
        return None
    mostly = ~_mostly_other(table, table.cells[:5_000], likely_codes(table, options), axis=0)
    few = [n for n in table.used if 0 < table.kinds(n) <= _MOST_CODES]
    coded = [n for n in few if mostly[n]]
    spoken = table.grid.vocabulary.among(word for word in MEANINGS if sign(MEANINGS[word]))
    worded = [n for n in coded if spoken[table.cells[:5_000, n]].any()]
    headed = [n for word in words.VOTE for n in few if words.plain(table.headings[n]) == word]
    keyed = words.first_of(words.ROLL_CALL, table.names)
    # A wide table may head every roll call "Vote".
    if len(headed) < 3 and (options.roll_call or keyed or len(coded) < _MOST_CODES):
        proven = [n for n in headed if n in worded] or [n for n in headed if n in coded]
        if proven or options.roll_call or len(coded) < _LEAST_RUN:
            return next(iter(proven or (worded if len(worded) == 1 else headed)), None)
    return None


def vote_columns(table: Table, codes: Mask, barred: Collection[int], turned: bool) -> list[int]:
    """The block of columns that hold mostly codes, less those that are named as details.

    A column inside the block stays even if it has other codes, so that the mistake is reported.
    """
    columns = [n for n in table.used if n not in barred]
    mostly_codes = ~_mostly_other(table, table.cells, codes, axis=0)
    details = words.ROLL_CALL_DETAIL | (set() if turned else words.MEMBER_DETAIL)
    named = {n for n in columns if words.plain(table.headings[n]) in details}
    named -= {n for n in named if mostly_codes[n] and _plainly_votes(table, table.cells[:, n])}
    likely = [n for n in columns if mostly_codes[n] and n not in named]
    numbered = [n for n in likely if re.search(r"\d", table.headings[n])]
    if len(numbered) >= max(_LEAST_RUN, 0.8 * len(likely)):
        core = sorted({*numbered, *_same_series(table, numbered, columns)})
        core += [n for n in likely if n not in core and _plainly_votes(table, table.cells[:, n])]
    else:
        core = _long_runs(likely, columns)
    if not core:
        return []
    inside = [n for n in columns if min(core) <= n <= max(core)]
    chosen = {*core} | {
        n for n in inside if n not in named and (mostly_codes[n] or table.kinds(n) <= _MOST_CODES)
    }
    varied = (n for n in columns if n not in chosen and mostly_codes[n] and table.kinds(n) > 1)
    if doubtful := [table.names[n] for n in sorted({*likely, *inside, *varied} - chosen)]:
        table.notes.warn(f"taken as details, not votes: {some(doubtful)}. --votes overrules this.")
    if odd := _odd_names(table, sorted(chosen)):
        table.notes.warn(
            f"taken as votes, though named unlike the rest: {some(odd)}. See --exclude."
        )
    return sorted(chosen)


def detail_rows(table: Table, votes: list[int], codes: Mask, turned: bool) -> dict[int, str]:
    """The rows that describe the columns, as totals and dates do, each with its label."""
    vocabulary, cells = table.grid.vocabulary, table.cells[:, votes]
    labels = np.zeros(len(cells), table.cells.dtype)
    for column in sorted(set(table.used) - set(votes), reverse=True):
        labels = np.where(vocabulary.filled[table.cells[:, column]], table.cells[:, column], labels)
    other = _mostly_other(table, cells, codes, axis=1)
    known = {*words.TOTAL, *(words.MEMBER_DETAIL if turned else ())}

    def describes(row: int) -> bool:
        word = words.plain(vocabulary.texts[labels[row]])
        if not other[row]:
            return word in known and not _plainly_votes(table, cells[row])
        # One odd code all along a row is a member's, and is reported as unknown.
        odd_codes = (~codes[np.unique(cells[row])]).sum()
        return word in known or word in words.ROLL_CALL_DETAIL or bool(odd_codes > 1)

    found = list(filter(describes, range(len(cells))))
    # Rows without votes that stand above such a row are details too, whatever they hold.
    leading = max([table.above, *(row for row in found if other[: row + 1].all())])
    return {
        row: vocabulary.texts[labels[row]] or f"row_{table.rows[row]}"
        for row in sorted({*range(leading), *found})
    }


def _plainly_votes(table: Table, cells: Cells) -> bool:
    return not _ONLY_VOTES.isdisjoint(table.grid.vocabulary.folded[n] for n in np.unique(cells))


def _spread(rows: Cells, texts: int) -> Cells:
    """How many of `rows` hold each text."""
    counts = np.zeros(texts, np.int64)
    for row in rows:
        counts[row] += 1
    return counts


def _mostly_other(table: Table, cells: Cells, codes: Mask, axis: int) -> Mask:
    leaning = np.where(codes, -1, 1).astype(np.int8) * table.grid.vocabulary.filled
    return np.asarray(leaning[cells].sum(axis=axis) > 0)


def _stem(heading: str) -> str:
    return re.sub(r"\d+", "#", words.fold(heading))


def _same_series(table: Table, numbered: list[int], columns: list[int]) -> list[int]:
    """The columns named like most of `numbered`, unless a program named all that way."""
    stem = Counter(_stem(table.headings[n]) for n in numbered).most_common(1)[0][0]
    series = [n for n in columns if _stem(table.headings[n]) == stem]
    others = {n for n in table.used if table.headings[n]} - set(series)
    return [n for n in series if table.kinds(n) <= _MOST_CODES] if others else []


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
