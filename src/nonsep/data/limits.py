"""The largest session that is read or fitted."""

from nonsep.errors import NonsepError

MOST_CELLS = 200_000_000


def check_size(members: int, roll_calls: int, name: str) -> None:
    """Refuse a session of more than `MOST_CELLS` members × roll calls, calling it `name`."""
    if members * roll_calls > MOST_CELLS:
        raise NonsepError(
            f"{name} is too large: {members:,} × {roll_calls:,} is past the limit of "
            f"{MOST_CELLS:,} members × roll calls. Split it into sessions, a file for each."
        )
