"""The one exception that a user's mistake raises."""


class NonsepError(Exception):
    """Something the user can put right. The message names the cause and the cure."""
