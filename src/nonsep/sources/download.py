"""Getting a publisher's files, from its site or from a mirror."""

import io
import os
import time
from pathlib import Path

from nonsep.errors import NonsepError
from nonsep.sources.registry import Dataset

TIMEOUT_SECONDS = 20.0
# One try for each, after waiting that many seconds.
PAUSES = (0.0, 1.0, 2.0)

_TRY_LATER = "Try again later, or set NONSEP_MIRROR to another copy of the files."


class SourceError(NonsepError):
    """A file could not be had, or is not what it should be."""


class AbsentError(SourceError):
    """The source answered that it has no such file."""


class UnreachableError(SourceError):
    """The source does not answer, so there is no point in asking for other files."""


class Source:
    """A data set's files, each known by its role in the registry, such as "votes"."""

    def __init__(self, dataset: Dataset) -> None:
        mirror = os.environ.get("NONSEP_MIRROR")
        self.base = f"{mirror.rstrip('/')}/{dataset.mirror_folder}" if mirror else dataset.address
        self.dataset = dataset
        self._shared: dict[str, bytes] = {}

    def address(self, role: str, session: int) -> str:
        files = self.dataset.files
        template = files.get(f"{role}_{session}", files[role])
        return f"{self.base}/{template.format(session=session)}"

    def get(self, role: str, session: int) -> bytes:
        """A file's content. One that serves every session is downloaded only once."""
        address = self.address(role, session)
        if address in self._shared:
            return self._shared[address]
        on_the_web = address.startswith(("http://", "https://"))
        content = _download(address) if on_the_web else self._read(address)
        if "{session" not in self.dataset.files[role]:
            self._shared[address] = content
        return content

    def unusable(self, role: str, session: int, fault: str) -> SourceError:
        """The error for a file that arrived, but of which `fault` is true."""
        return SourceError(f"{self.address(role, session)} {fault}. {_TRY_LATER}")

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


def _download(url: str) -> bytes:
    for pause in PAUSES:
        time.sleep(pause)
        try:
            return _download_once(url)
        except AbsentError:
            raise
        except SourceError as error:
            failure = error
    raise failure


def _cause(error: BaseException) -> BaseException:
    """The failure at the bottom of those that wrap it."""
    inner = error.__cause__ or error.__context__
    return _cause(inner) if inner else error


def _download_once(url: str) -> bytes:
    # Imported here because they take longer to import than a cached session takes to load.
    import pooch
    import requests

    cut_off = f"The download of {url} was cut off. {_TRY_LATER}"
    buffer = io.BytesIO()
    try:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)(url, buffer, None)
    except requests.HTTPError as error:
        status = error.response.status_code
        kind = AbsentError if status in (404, 410) else SourceError
        raise kind(f"The server answered {status} for {url}. {_TRY_LATER}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise SourceError(cut_off) from error
    except requests.RequestException as error:
        what = "timed out" if isinstance(error, requests.Timeout) else f"failed: {_cause(error)}"
        cure = "Check your network"
        if isinstance(error, requests.exceptions.SSLError):
            cure = "If your network has a certificate of its own, name it in REQUESTS_CA_BUNDLE"
        raise UnreachableError(
            f"The connection to {url} {what}. {cure}, or set NONSEP_MIRROR to a copy of the files."
        ) from error

    content = buffer.getvalue()
    if content.lstrip().startswith(b"<"):
        raise SourceError(f"The server sent a web page in place of {url}. {_TRY_LATER}")
    # Where a server states no length, an unfinished line is the only sign of a cut.
    if url.endswith(".csv") and not content.endswith(b"\n"):
        raise SourceError(cut_off)
    return content
