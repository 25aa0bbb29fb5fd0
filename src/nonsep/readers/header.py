"""Finding a grid's header, and leaving out the titles and footnotes round its body."""

import numpy as np

from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.codes import MEANINGS, USUAL
from nonsep.readers.grid import LEAST_DIGITS, Cells, Grid, Mask
from nonsep.readers.options import Notes
from nonsep.readers.table import Table

_MOST_TITLES = 30
# A header fills at least this share of the columns. Titles fill less.
_FULL = 0.7
_KEYS = {*words.ID, *words.NAME, *words.PARTY, *words.ROLL_CALL, *words.VOTE}


def find_table(grid: Grid, header: bool | None, notes: Notes) -> Table:
    """The body of `grid`. If `header` is None, the cells decide whether it has one."""
    if grid.headings is not None:
        return Table(grid, grid.cells, np.arange(len(grid.cells)) + 1, grid.headings, notes)
    rows = np.flatnonzero(grid.cells.any(axis=1))
    width = int(grid.cells.any(axis=0).sum())
    tops = [] if header is False else _header_rows(grid, rows, width, forced=bool(header))
    top = max(tops, key=lambda row: _keys_in(grid, row), default=None)
    headings, aside = [""] * grid.cells.shape[1], []
    above = tops[: tops.index(top)] if top else []
    if top is None:
        notes.tell("there is no header, so columns are called column_1, column_2 and so on.")
        while len(rows) and _is_remark(grid, rows[0], width):
            aside.append(rows[0])
            rows = rows[1:]
    else:
        headings = [grid.vocabulary.texts[cell] for cell in grid.cells[top]]
        # Files that were joined end to end repeat their header.
        repeated = (grid.cells == grid.cells[top]).all(axis=1)
        aside, rows = (
            list(np.setdiff1d(rows[rows < top], above)),
            rows[(rows > top) & ~repeated[rows]],
        )
    while len(rows) > 1 and _is_remark(grid, rows[-1], width):
        aside.append(rows[-1])
        rows = rows[:-1]
    if aside:
        starts = [_start(grid, row) for row in sorted(aside)]
        notes.warn(f"left out as titles or notes: {some(starts, 4)}.")
    if not len(rows):
        raise notes.error("there are no rows below the header. Check that the file is whole.")
    if grid.lengths is not None:
        headings = _aligned(grid, grid.lengths, top, rows, headings, notes)
    rows = np.concatenate([np.array(above, int), rows])
    return Table(grid, grid.cells[rows], rows + 1, headings, notes, len(above))


def _header_rows(grid: Grid, rows: Cells, width: int, *, forced: bool) -> list[int]:
    """The full rows that come before any votes. One is the header, and the rest are details."""
    found: list[int] = []
    for row in rows[:_MOST_TITLES].tolist():
        written = grid.cells[row][grid.cells[row] != 0]
        full = len(written) >= _FULL * width
        doubted = (found or not forced) and (full or len(written) > 2)
        if doubted and 2 * _ordinary(grid, row).sum() >= len(written):
            break
        if full:
            found.append(row)
    # A member with a code of their own, such as a chair, repeats it all along the row.
    varied = [row for row in found if 2 * len(set(grid.cells[row])) > min(width, 7)]
    return found if varied or (forced and found) else rows[: int(forced)].tolist()


def _keys_in(grid: Grid, row: int) -> int:
    """How many of a row's cells are the usual headings of members, roll calls and votes."""
    return len({words.plain(grid.vocabulary.texts[cell]) for cell in grid.cells[row]} & _KEYS)


def _ordinary(grid: Grid, row: int) -> Mask:
    """Which of a row's cells are like votes, or like the rest of their column."""
    cells, vocabulary = grid.cells[row], grid.vocabulary
    same = grid.cells == cells
    again = same[~same.all(axis=1)].sum(axis=0)
    # Alone in its column, a word such as "yes" is a heading.
    usual = vocabulary.among(USUAL)[cells] & ((again > 0) | ~vocabulary.among(MEANINGS)[cells])
    texts = [vocabulary.texts[cell] for cell in cells]
    digits = [len(text) >= LEAST_DIGITS and text.isdecimal() for text in texts]
    return np.asarray((usual | (again > 1) | digits) & (cells != 0))


def _is_remark(grid: Grid, row: int, width: int) -> bool:
    """Whether a row has only a cell or two, whose like no other row has."""
    written = grid.cells[row][grid.cells[row] != 0]
    if len(written) > min(2, width - 2) or _ordinary(grid, row).any():
        return False
    return all(np.count_nonzero(grid.cells == cell) <= 2 for cell in written)


def _start(grid: Grid, row: int) -> str:
    first = grid.cells[row][grid.cells[row] != 0][0]
    return f"row {row + 1} ({grid.vocabulary.texts[first][:30]})"


def _aligned(
    grid: Grid, lengths: Cells, top: int | None, rows: Cells, headings: list[str], notes: Notes
) -> list[str]:
    """The headings over their columns. A row of another length would have its votes shifted."""
    rows = rows[np.count_nonzero(grid.cells, axis=1)[rows] > 1]
    if not len(rows):
        return headings
    usual = int(np.bincount(lengths[rows]).argmax())
    if top is not None:
        # R's write.table gives the row names no heading.
        if lengths[top] == usual - 1 and grid.cells[rows, usual - 1].any():
            headings = ["", *headings[:-1]]
        else:
            usual = int(np.flatnonzero(grid.cells[top])[-1]) + 1 if headings[0] else usual
    long = grid.cells[rows, usual:].any(axis=1)
    short = lengths[rows] < usual
    # Some programs drop the empty cells at the end of a row, but then others are empty too.
    trimmed = short.any() and not grid.cells[rows[~short], :usual].all()
    if (wrong := long | (short & (not trimmed))).any():
        row = rows[wrong][0]
        raise notes.error(
            f"row {row + 1} has {lengths[row]} cells where {usual} are expected. Look for a "
            "missing cell or heading, or a delimiter in a name without quotation marks."
        )
    if trimmed:
        notes.warn(f"short rows are taken to end in empty cells (row {some(rows[short] + 1)}).")
    return headings
