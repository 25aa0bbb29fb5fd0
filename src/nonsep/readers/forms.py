"""Bringing other forms of votes into a long or a wide table: ticks, digits and separate files."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.codes import MEANINGS, sign
from nonsep.readers.formats.frames import from_polars
from nonsep.readers.grid import LEAST_DIGITS, NO_VALUE, Cells, Vocabulary
from nonsep.readers.header import find_table
from nonsep.readers.identity import counts_rows, id_column, with_full_names
from nonsep.readers.options import Notes, Options
from nonsep.readers.part import columns_for
from nonsep.readers.roles import vote_column
from nonsep.readers.table import Table, distinct

_TICKED = {"1", "x", "true", "yes", "y", "*", "✓", "✔"}
_UNTICKED = {*NO_VALUE, "0", "false", "no", "n", "-"}


def _replaced(
    table: Table, old: Sequence[int], headings: Sequence[str], cells: Cells, texts: Sequence[str]
) -> Table:
    """Without the `old` columns, and with new ones at the end, whose `cells` index `texts`."""
    known = table.grid.vocabulary.texts
    new = (len(known) + np.arange(len(texts))).astype(np.min_scalar_type(len(known) + len(texts)))
    return replace(
        table,
        grid=replace(table.grid, vocabulary=Vocabulary([*known, *texts])),
        cells=np.hstack([table.cells, new[cells]]),
        headings=[*table.headings, *headings],
        spent=(*table.spent, *old),
    )


def without_ticks(table: Table, options: Options) -> Table:
    """Columns headed yes, no and so on, of which each row ticks one, become a column of votes."""
    vocabulary, meanings = table.grid.vocabulary, MEANINGS | options.codes
    headings = {n: words.fold(each) for n, each in enumerate(table.headings) if each}
    marks = vocabulary.among(_TICKED | _UNTICKED)
    # A row of totals may end them.
    columns = [n for n in headings if headings[n] in meanings and marks[table.cells[:-1, n]].all()]
    columns = [n for n in columns if n not in table.select(options.exclude, "--exclude")]
    if not {1, -1} <= {sign(meanings[headings[n]]) for n in columns} or len(table.used) > 50:
        return table
    if not marks[table.cells[-1, columns]].all():
        table.notes.warn("the last row is left out, as totals.")
        table = table.keep(table.rows < table.rows[-1])
    ticks = vocabulary.among(_TICKED)[table.cells[:, columns]]
    if len(twice := table.rows[ticks.sum(axis=1) > 1]):
        raise table.notes.error(
            f"row {twice[0]} ticks two votes. Keep the one that was cast, or if one of "
            f"{some(table.names[n] for n in columns)} is no vote, --exclude it."
        )
    chosen = np.where(ticks.any(axis=1), ticks.argmax(axis=1) + 1, 0)[:, None]
    return _replaced(table, columns, ["vote"], chosen, ["", *(headings[n] for n in columns)])


def without_strings(table: Table) -> Table:
    """A column with a string of digits for each member becomes a column for each roll call."""
    texts = table.grid.vocabulary.series
    least = max(LEAST_DIGITS, len(table.used))
    digits = texts.str.contains(rf"^[0-9]{{{least},}}$").fill_null(False).to_numpy()
    columns = np.flatnonzero(digits[table.cells[:100]].mean(axis=0) > 0.5).tolist()
    others = (table.headings[n] for n in table.used if n not in columns)
    if len(columns) != 1 or words.first_of(words.VOTE, others):
        return table
    strings = texts.gather(table.cells[:, columns[0]]).fill_null("")
    length = strings.str.len_chars().mode()[0]
    if (wrong := ~strings.str.contains(r"^[0-9]+$") | (strings.str.len_chars() != length)).any():
        raise table.notes.error(
            f"row {table.rows[wrong.arg_true()[0]]} does not have {length} digits, one for each "
            "roll call, as the others do. Mend it."
        )
    cells = np.frombuffer("".join(strings).encode(), np.uint8).reshape(-1, length) - ord("0")
    table = _replaced(table, columns, [""] * length, cells, list("0123456789"))
    return replace(table, grid=replace(table.grid, first_vote=len(table.headings) - length))


def is_one_roll_call(table: Table, options: Options) -> bool:
    """Whether a table has a column of votes, and a row for each member."""
    if (vote := vote_column(table, options)) is None or len(table.cells) > 10_000:
        return False
    frame = with_full_names(table.frame(n for n in table.used if n != vote))
    free = [each.name for each in frame if not counts_rows(each)]
    key = columns_for(table.named(options.id), frame.columns) or id_column(frame, free)
    return bool(key) and frame.n_unique(key) > 0.8 * len(frame)


def stacked(tables: Sequence[Table], notes: Notes) -> Table:
    """One long table from a table for each roll call, in order of the numbers in their names."""

    def place(table: Table) -> list[str]:
        return [part.zfill(20) for part in re.split(r"([0-9]+)", table.notes.source)]

    tables, frames = sorted(tables, key=place), []
    names = distinct(re.sub(r"(\.\w+)?(\.gz)?$", "", table.notes.source) for table in tables)
    spellings: dict[str, str] = {}
    for name, table in zip(names, tables, strict=True):
        frame = table.frame(table.used)[table.above :]
        frame = frame.rename(lambda heading: spellings.setdefault(words.plain(heading), heading))
        frames.append(frame.with_columns(pl.lit(name).alias("file name")))
    whole = pl.concat(frames, how="diagonal")
    # The files' own numbers are the ids only if they tell all the files apart.
    own = words.first_of(words.ROLL_CALL, whole.columns)
    if not own or not whole.n_unique([own, "file name"]) == whole[own].n_unique() == len(tables):
        whole = whole.rename({"roll_call_id": "id_in_file"}, strict=False)
        whole = whole.rename({"file name": "roll_call_id"})
    return find_table(from_polars(whole, notes), True, notes)
