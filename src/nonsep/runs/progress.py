"""Showing on standard error how far some work has got."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Event, Thread

from numba.core import event
from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from nonsep.messages import log

_FIRST_PAUSE, _LONGEST_PAUSE = 10.0, 60.0  # Seconds.


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Numba sends this event only when its cache on disk has no answer."""

    given = False

    def on_start(self, _: object) -> None:
        if not _CompilationNotice.given:
            _CompilationNotice.given = True
            log.warning("Compiling for this machine. This takes a minute or so, and is kept.")

    def on_end(self, _: object) -> None:
        pass


class _Bar(Progress):
    """Puts the description below the bar. Beside it, a long one would crowd the bar out."""

    def get_renderables(self) -> Iterable[RenderableType]:
        yield from super().get_renderables()
        yield from (Text(task.description) for task in self.tasks)


class Tracker:
    """A bar, and below it what each unfinished piece is doing."""

    def __init__(self, bar: Progress, total: int) -> None:
        self._bar, self._task = bar, bar.add_task("", total=total)
        self._doing: dict[str, str] = {}

    def tell(self, piece: str, doing: str) -> None:
        self._doing[piece] = f"{piece}: {doing}"
        self._show()

    def finish(self, piece: str = "") -> None:
        self._doing.pop(piece, None)
        self._bar.advance(self._task)
        self._show()

    def _show(self) -> None:
        self._bar.update(self._task, description="\n".join(self._doing.copy().values()))


@contextmanager
def _reporting(bar: Progress) -> Iterator[None]:
    """Where no bar can be drawn, say from time to time what it would show."""
    ended = Event()

    def report() -> None:
        [task], pause = bar.tasks, _FIRST_PAUSE
        while not ended.wait(pause):
            state = f"After {task.elapsed:.0f} s, {task.completed:.0f} of {task.total} are done."
            print(state, "; ".join(task.description.splitlines()), file=sys.stderr, flush=True)
            pause = min(1.5 * pause, _LONGEST_PAUSE)

    Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def tracking(total: int, shown: bool) -> Iterator[Tracker]:
    console = Console(stderr=True)
    bar = _Bar(
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (shown and total and (console.is_terminal or console.is_jupyter)),
    )
    tracker = Tracker(bar, total)
    lines = _reporting(bar) if shown and total and bar.disable else nullcontext()
    with bar, lines, event.install_listener("numba:compile", _CompilationNotice()):
        yield tracker
