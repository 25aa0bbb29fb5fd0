"""Getting a publisher's files, from its site or from a mirror."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, cast

import polars as pl

from nonsep.errors import NonsepError
from nonsep.files import writing_in
from nonsep.sources.registry import Dataset

TIMEOUT_SECONDS = 20.0

_TRY_LATER = "Try again later, or set NONSEP_MIRROR to another copy of the files."


class SourceError(NonsepError):
    """A file could not be had, or is not what it should be."""


class AbsentError(SourceError):
    """The source answered that it has no such file."""


class UnreachableError(SourceError):
    """The source does not answer, so there is no point in asking for other files."""


@contextmanager
def optional(what: str, notes: list[str]) -> Iterator[None]:
    """Go on without `what` if the source lacks it, and with a note if it is faulty."""
    try:
        yield
    except AbsentError:
        pass
    except SourceError, pl.exceptions.PolarsError:
        notes.append(f"the {what} could not be had. `nonsep fetch` tries again.")


@contextmanager
def required() -> Iterator[None]:
    """Where the votes exist, another file's absence is a fault, and not a missing session."""
    try:
        yield
    except AbsentError as error:
        raise SourceError(str(error)) from error


class Source:
    """A data set's files, each known by its role in the registry, such as "votes"."""

    def __init__(self, dataset: Dataset) -> None:
        mirror = os.environ.get("NONSEP_MIRROR")
        self.base = f"{mirror.rstrip('/')}/{dataset.mirror_folder}" if mirror else dataset.address
        self.dataset = dataset
        self._folders = {} if mirror else dataset.folders
        self._parsed: dict[Callable[..., Any], Any] = {}
        self._shared: dict[str, bytes] = {}
        self._absent: dict[str, AbsentError] = {}

    def address(self, role: str, session: int) -> str:
        files = self.dataset.files
        template = files.get(f"{role}_{session}", files[role])
        parts = self.base, self._folders.get(role), template.format(session=session)
        return "/".join(filter(None, parts))

    def once[Parsed](self, parse: Callable[[Source, int], Parsed], session: int) -> Parsed:
        """What `parse` makes of a file that serves every session."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self, session)
        return cast(Parsed, self._parsed[parse])

    def get(self, role: str, session: int) -> bytes:
        """A file's content. One that serves every session is downloaded, or missed, only once."""
        address = self.address(role, session)
        if address in self._shared:
            return self._shared[address]
        if address in self._absent:
            raise self._absent[address]
        on_the_web = address.startswith(("http://", "https://"))
        try:
            content = _download(address) if on_the_web else self._read(address)
        except AbsentError as error:
            self._absent[address] = error
            raise
        if "{session" not in self.dataset.files[role]:
            self._shared[address] = content
        return content

    def unusable(self, role: str, session: int, fault: str) -> SourceError:
        """The error for a file that arrived, but of which `fault` is true."""
        return SourceError(f"{self.address(role, session)} {fault}. {_TRY_LATER}")

    @contextmanager
    def parsing(self, role: str, session: int) -> Iterator[None]:
        """Blame the file for any error that polars raises."""
        try:
            yield
        except pl.exceptions.PolarsError as error:
            fault = f"cannot be read ({str(error).splitlines()[0]})"
            raise self.unusable(role, session, fault) from error

    def _read(self, address: str) -> bytes:
        if not Path(self.base).expanduser().is_dir():
            raise UnreachableError(
                f"There is no folder {self.base}. Set NONSEP_MIRROR to a mirror's top folder or "
                "its http(s) address, or unset it to download from the publisher."
            )
        try:
            return Path(address).expanduser().read_bytes()
        except FileNotFoundError as error:
            raise AbsentError(f"There is no file {address}. {_TRY_LATER}") from error
        except OSError as error:
            raise SourceError(f"Cannot read {address}: {error.strerror}. {_TRY_LATER}") from error


def _cause(error: BaseException) -> BaseException:
    """The failure at the bottom of those that wrap it."""
    inner = error.__cause__ or error.__context__
    return _cause(inner) if inner else error


def _download(url: str) -> bytes:
    # Imported here because they take longer to import than a cached session takes to load.
    import pooch
    import requests

    def attempt(url: str, file: str, _: object) -> None:
        """pooch tries again after a ValueError or an error of requests', and after no other."""
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)(url, file, None)
        except requests.HTTPError as error:
            status = error.response.status_code
            kind = AbsentError if status in (404, 410) else ValueError
            raise kind(f"The server answered {status} for {url}. {_TRY_LATER}") from error
        content = Path(file).read_bytes()
        if content[:1000].lstrip().startswith(b"<"):
            raise ValueError(f"The server sent a web page in place of {url}. {_TRY_LATER}")
        # Where a server states no length, an unfinished line is the only sign of a cut.
        if url.endswith(".csv") and not content.endswith(b"\n"):
            raise requests.exceptions.ChunkedEncodingError

    pooch.get_logger().setLevel("WARNING")  # It would announce each file and each try.
    with writing_in(Path(gettempdir())), TemporaryDirectory() as scratch:
        files = pooch.Pooch(scratch, "", {"file": None}, {"file": url}, retry_if_failed=2)
        try:
            return Path(files.fetch("file", downloader=attempt)).read_bytes()
        except requests.exceptions.ChunkedEncodingError as error:
            raise SourceError(f"The download of {url} was cut off. {_TRY_LATER}") from error
        except requests.RequestException as error:
            silent = isinstance(error, requests.Timeout)
            what = "timed out" if silent else f"failed: {_cause(error)}"
            cure = "Check your network"
            if isinstance(error, requests.exceptions.SSLError):
                cure = "If your network has a certificate of its own, name it in REQUESTS_CA_BUNDLE"
            raise UnreachableError(
                f"The connection to {url} {what}. {cure}, or set NONSEP_MIRROR to a copy of the "
                "files."
            ) from error
        except ValueError as error:
            raise SourceError(str(error)) from error
