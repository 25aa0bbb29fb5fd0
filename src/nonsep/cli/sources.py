"""From what a user names on the command line to a panel."""

from pathlib import Path
from typing import Any

import nonsep
from nonsep.cli.data import sessions_asked
from nonsep.errors import NonsepError

# With no range, a data set is fitted whole only if it has no more sessions than this.
_FEW_SESSIONS = 10


def panel_from(
    sources: list[str],
    congress: str | None,
    term: str | None,
    delegates: bool,
    reading: dict[str, Any],
) -> nonsep.Panel:
    """Load a data set, or read files with the `reading` options that were given."""
    from nonsep.data import registry

    first, names = (sources or ["senate"])[0], registry.entries()
    if len(sources) <= 1 and first.lower() in names and not Path(first).is_file():
        dataset = registry.find(first)
        for option in reading:
            flag = option.replace("_", "-")
            raise NonsepError(f"--{flag} is for your own files, not for {dataset.name}. Drop it.")
        asked = sessions_asked(dataset.name, congress, term)
        if asked is None and len(dataset.sessions) > _FEW_SESSIONS:
            raise NonsepError(
                f"Say which votes, as in `{dataset.name} --{dataset.unit.lower()} 89-99` or "
                "`votes.csv`."
            )
        return nonsep.load(dataset.name, asked, delegates=delegates, progress=True)
    if not Path(first).suffix and not Path(first).expanduser().exists():
        raise NonsepError(
            f"{first!r} is neither a file nor one of the data sets: {', '.join(names)}."
        )
    if congress or term or delegates:
        raise NonsepError(
            "--congress, --term and --delegates are for published data sets. Name only the files."
        )
    return nonsep.read(*sources, **reading)
