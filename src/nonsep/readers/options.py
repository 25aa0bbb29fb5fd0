"""What a user may say about a table, to overrule the reading."""

from dataclasses import dataclass

from nonsep.errors import NonsepError


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, which describes them."""

    id: str | None
    votes: tuple[str, ...]
    exclude: tuple[str, ...]
    yea: tuple[str, ...]
    nay: tuple[str, ...]
    missing: tuple[str, ...]
    session: str | None
    roll_call: str | None
    by_position: bool
    members_in_columns: bool
    header: bool | None

    def __post_init__(self) -> None:
        if bool(self.yea) != bool(self.nay):
            raise NonsepError("Give --yea and --nay together, as in --yea 1 --nay 2.")
