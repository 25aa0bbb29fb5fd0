"""The U.S. Congress's rules, for Voteview's downloads and for users' files alike."""

import polars as pl

from nonsep.data.ballots import Ballot

CAST_CODES = {
    0: Ballot.NOT_A_MEMBER,
    1: Ballot.YEA,
    **dict.fromkeys((2, 3), Ballot.PAIRED_YEA),
    **dict.fromkeys((4, 5), Ballot.PAIRED_NAY),
    6: Ballot.NAY,
    **dict.fromkeys((7, 8), Ballot.ABSTAINED),
    9: Ballot.ABSENT,
}
CAST_TEXTS = {str(code): ballot for code, ballot in CAST_CODES.items()}
# ICPSR numbers the states of each region in a run, from the code given here.
_REGIONS = {
    1: "CT ME MA NH RI VT",
    11: "DE NJ NY PA",
    21: "IL IN MI OH WI",
    31: "IA KS MN MO NE ND SD",
    40: "VA AL AR FL GA LA MS NC SC TX",
    51: "KY MD OK TN",
    56: "WV",
    61: "AZ CO ID MT NV NM UT WY",
    71: "CA OR WA",
    81: "AK HI",
}
STATES = {
    code: state for first, run in _REGIONS.items() for code, state in enumerate(run.split(), first)
}


def is_president(chambers: pl.Series) -> pl.Series:
    """A president's announced positions are listed among a chamber's votes."""
    return chambers.str.to_lowercase().eq_missing("president")


def is_delegate(states: pl.Series) -> pl.Series:
    """Those who sit for no state vote on a few amendments only, but can pass screening."""
    return ~states.is_in(list(STATES.values())).fill_null(True)
