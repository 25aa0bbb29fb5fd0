"""The command line. Commands import the library only when they run, so `--help` is instant."""

import gc
import logging
import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

import nonsep
from nonsep.cli import asking, assessing, data, fitting, publishing, simulating
from nonsep.errors import NonsepError
from nonsep.messages import log

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    fitting.demo,
    data.datasets,
    data.fetch,
    fitting.fit,
    fitting.update,
    fitting.summary,
    asking.spectrum,
    asking.ranks,
    asking.medians,
    asking.pivots,
    asking.contrast,
    asking.key_votes,
    asking.predict,
    asking.check,
    publishing.report,
    publishing.export,
    assessing.compare,
    assessing.sensitivity,
    assessing.score,
    assessing.dimensions,
    assessing.loo,
    assessing.accuracy,
    simulating.simulate,
    simulating.montecarlo,
    publishing.replicate,
    assessing.doctor,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nonsep {nonsep.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Ideal points from roll calls, with preferences that need not be separable."""


class _Notices(logging.Handler):
    """Looks up standard error anew for each line, because a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    # Imports and compilation make millions of objects, and by default each is examined many times.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a redirected stream a code page that lacks the letters of many names.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.addHandler(_Notices())
    log.setLevel(logging.INFO)
    try:
        app()
    except NonsepError as error:
        sys.exit(f"Error: {error}")
    except SystemExit as exit:
        if exit.code == 130:
            print("Stopped. The same command resumes from what was finished.", file=sys.stderr)
            # A normal exit would wait for the workers. Every file is already whole or absent.
            os._exit(130)
        raise
    finally:
        gc.freeze()  # Or Python would examine every object once more, several times, on leaving.
