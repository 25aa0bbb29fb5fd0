"""Finding a grid's header, and leaving out the titles and footnotes round its body."""

import numpy as np

from nonsep.messages import some
from nonsep.readers.codes import USUAL
from nonsep.readers.grid import Cells, Grid, Mask
from nonsep.readers.notes import Notes
from nonsep.readers.table import Table

_MOST_TITLES = 30
# A header fills at least this share of the columns. Titles fill less.
_FULL = 0.7


def find_table(grid: Grid, header: bool | None, notes: Notes) -> Table:
    """The body of `grid`. If `header` is None, the cells decide whether it has one."""
    if grid.headings is not None:
        return Table(grid, grid.cells, np.arange(len(grid.cells)) + 1, grid.headings, notes)
    rows = np.flatnonzero(grid.cells.any(axis=1))
    width = int(grid.cells.any(axis=0).sum())
    top = None if header is False else _header_row(grid, rows, width, forced=bool(header))
    headings, aside = [""] * grid.cells.shape[1], []
    if top is None:
        notes.tell("there is no header, so columns are called column_1, column_2 and so on.")
        while len(rows) and _is_remark(grid, rows[0], width):
            aside.append(rows[0])
            rows = rows[1:]
    else:
        headings = [grid.vocabulary.texts[cell] for cell in grid.cells[top]]
        # Files that were joined end to end repeat their header.
        repeated = (grid.cells == grid.cells[top]).all(axis=1)
        aside, rows = list(rows[rows < top]), rows[(rows > top) & ~repeated[rows]]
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
    return Table(grid, grid.cells[rows], rows + 1, headings, notes)


def _header_row(grid: Grid, rows: Cells, width: int, *, forced: bool) -> int | None:
    for row in rows[:_MOST_TITLES]:
        written = grid.cells[row][grid.cells[row] != 0]
        full = len(written) >= _FULL * width
        if forced:
            if full:
                return int(row)
        elif len(written) > 2 and 2 * _ordinary(grid, row).sum() >= len(written):
            return None
        elif full:
            # A member with a code of their own, such as a chair, repeats it all along the row.
            return int(row) if 2 * np.bincount(written).max() <= max(len(written), 2) else None
    return int(rows[0]) if forced else None


def _ordinary(grid: Grid, row: int) -> Mask:
    """Which of a row's cells are usual vote codes, or come again in their column."""
    cells = grid.cells[row]
    same = grid.cells == cells
    recurs = same[~same.all(axis=1)].any(axis=0)
    return np.asarray((recurs | grid.vocabulary.among(USUAL)[cells]) & (cells != 0))


def _is_remark(grid: Grid, row: int, width: int) -> bool:
    written = int(np.count_nonzero(grid.cells[row]))
    return written <= min(2, width - 2) and not _ordinary(grid, row).any()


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
