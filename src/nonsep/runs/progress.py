"""Showing on standard error how far some work has got."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
            log.warning("Compiling for this machine. This can take a minute, and is kept.")

    def on_end(self, _: object) -> None:
        pass


class Tracker(Progress):
    """A bar, and below it what each unfinished piece is doing."""

    def __init__(self, total: int, shown: bool) -> None:
        self._doing: dict[str, str] = {}
        console = Console(stderr=True)
        super().__init__(
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not (shown and total and (console.is_terminal or console.is_jupyter)),
        )
        self._task = self.add_task("", total=total)

    def tell(self, piece: str, doing: str) -> None:
        self._doing[piece] = f"{piece}: {doing}"

    def finish(self, piece: str = "") -> None:
        self._doing.pop(piece, None)
        self.advance(self._task)

    def get_renderables(self) -> Iterable[RenderableType]:
        """The pieces go below the bar. Beside it, a long one would crowd the bar out."""
        yield from super().get_renderables()
        yield Text("\n".join(self._doing.copy().values()))

    def report(self, ended: Event) -> None:
        """Where no bar can be drawn, say from time to time what it would show."""
        [task], pause = self.tasks, _FIRST_PAUSE
        while not ended.wait(pause):
            state = f"After {task.elapsed:.0f} s, {task.completed:.0f} of {task.total} are done."
            print(state, "; ".join(self._doing.copy().values()), file=sys.stderr, flush=True)
            pause = min(1.5 * pause, _LONGEST_PAUSE)


@contextmanager
def tracking(total: int, shown: bool) -> Iterator[Tracker]:
    tracker, ended = Tracker(total, shown), Event()
    if shown and total and tracker.disable:
        Thread(target=tracker.report, args=(ended,), daemon=True).start()
    try:
        with tracker, event.install_listener("numba:compile", _CompilationNotice()):
            yield tracker
    finally:
        ended.set()
