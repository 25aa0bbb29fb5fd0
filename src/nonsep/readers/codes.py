"""What each code of a vote means. A scheme that could be read two ways is refused."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from nonsep.arrays import Votes
from nonsep.data.ballots import Ballot, Ballots, votes_of
from nonsep.errors import NonsepError
from nonsep.messages import some
from nonsep.readers import words
from nonsep.readers.grid import NO_VALUE, Cells, Mask, Vocabulary
from nonsep.readers.options import Notes, Options
from nonsep.readers.table import Table
from nonsep.sources.congress import CAST_TEXTS

Scheme = dict[str, Ballot]

_WORDS = {
    Ballot.YEA: "yea/yes/aye/y/for/true/ja/oui/pour/si/sim/in favour/in favor/a favor",
    Ballot.NAY: "nay/no/n/against/false/nein/nee/non/contre/nao/en contra",
    Ballot.PAIRED_YEA: "paired yea/announced yea",
    Ballot.PAIRED_NAY: "paired nay/announced nay",
    Ballot.ABSTAINED: "abstain/abstained/abstains/abstaining/abstention/abstencion/abstencao/abst/"
    "enthaltung/enthalten/present/present, not voting/present not voting",
    Ballot.ABSENT: "absent/absence/ausente/abwesend/excused/nv/dnv/not voting/not voted/"
    "did not vote/didn't vote/no vote/not present",
    Ballot.NOT_A_MEMBER: "not a member/not in office",
    Ballot.UNKNOWN: "abs/missing/none/-/--/?",
}
MEANINGS: Scheme = dict.fromkeys(NO_VALUE, Ballot.UNKNOWN) | {
    word.replace(" ", space): ballot
    for ballot, listed in _WORDS.items()
    for word in listed.split("/")
    for space in (" ", "_", "-", "")
}
USUAL = {*MEANINGS, "1", "0", "-1", "6", "9"}

# Hix, Noury and Roland's codes for the European Parliament, beside 1 and 2.
_HIX = {"3": Ballot.ABSTAINED, "4": Ballot.ABSENT, "5": Ballot.NOT_A_MEMBER}
# What codebooks use for no vote, if not for a yea or a nay.
_BLANK_NUMBERS = dict.fromkeys(["0", "9", "99", "999", "-1", "-9", "-99", "-999"], Ballot.UNKNOWN)
# "A" could be aye or against, unless the table has other words for both.
_INITIALS = dict.fromkeys("aep", Ballot.UNKNOWN)
_WHICH_NAY = "Either 0 or -1 could be the nay. Give --yea 1 --nay 0, or --yea 1 --nay=-1."


@dataclass(frozen=True)
class Codes:
    """Each meaning with its codes and their counts, and whether −1 was only presumed a nay."""

    said: str = ""
    presumed: bool = False

    def confirm(self, votes: Votes, notes: Notes) -> None:
        """Refuse presumed nays that fill a third of a member's row, as time out of office does."""
        if not self.presumed:
            return
        edges = np.flatnonzero(np.diff(votes < 0, axis=1, prepend=False, append=False))
        if (run := (edges[1::2] - edges[::2]).max(initial=0)) >= max(15, votes.shape[1] / 3):
            raise notes.error(f"a member has -1 on {run:,} roll calls in a row. {_WHICH_NAY}")
        notes.warn("0 is taken as not voting. If it is a nay, give --yea 1 --nay 0.")


def sign(ballot: Ballot) -> int:
    return int(votes_of(np.array(ballot)))


def stated_codes(given: Mapping[Ballot, Sequence[str]]) -> Scheme:
    """The scheme in a user's lists, whose items may be parted by commas."""
    if bool(given[Ballot.YEA]) != bool(given[Ballot.NAY]):
        raise NonsepError("Give --yea and --nay together, each with its codes.")
    scheme: Scheme = {}
    for ballot, lists in given.items():
        for code in {words.fold(code) for each in lists for code in (each, *each.split(","))}:
            if scheme.setdefault(code, ballot) != ballot:
                raise NonsepError(
                    f"{code} is in two of --yea, --nay, --abstain, --absent and --missing."
                )
    return scheme


def decode(
    table: Table, cells: Cells, names: Sequence[str], options: Options
) -> tuple[Ballots, Codes]:
    """The ballot in each of `cells`, whose columns have those `names`."""
    vocabulary, notes, given = table.grid.vocabulary, table.notes, options.codes
    counts = _counts(vocabulary, cells)
    stated = Ballot.YEA in given.values()
    if not stated:
        rest = Counter({code: n for code, n in counts.items() if code not in given})
        given = (table.grid.codes or _recognised(rest)) | given
    scheme = _completed(given, stated, table)
    if not {1, -1} <= {sign(scheme[code]) for code in counts if code in scheme}:
        if not stated and counts.keys() - MEANINGS.keys() == {"1", "0", "-1"}:
            raise notes.error(f"the values are {_listed(counts, counts)}. {_WHICH_NAY}")
        fault = "no yeas or no nays have those codes" if stated else "the vote codes are unclear"
        raise notes.error(
            f"{fault}. The values are {_listed(counts, counts)}. Look up which is which, and give "
            "--yea CODE --nay CODE, and any others as --abstain, --absent or --missing."
            + _odd_one(vocabulary.among(set(counts) - USUAL)[cells], names)
        )
    if unknown := [code for code in counts if code not in scheme]:
        where = some(compress(names, np.any(vocabulary.among(unknown)[cells], axis=0).flat), 3)
        raise notes.error(
            f"unknown votes {_listed(unknown, counts)} in {where}, beside "
            f"{in_words(scheme, counts)}. {_advice(unknown, scheme, counts)}"
        )
    presumed = scheme.get("-1") == Ballot.NAY and "0" in counts.keys() - options.codes
    ballots = np.array([scheme.get(text, Ballot.UNKNOWN) for text in vocabulary.folded], np.int8)
    presumed &= not (stated or table.grid.codes)
    return ballots[cells], Codes(in_words(scheme, counts), presumed)


def in_words(scheme: Scheme, counts: Counter[str]) -> str:
    """Each meaning, with its codes and their counts."""
    said = []
    for ballot in _WORDS:
        if codes := [code for code in counts if scheme.get(code) == ballot]:
            meaning = ballot.name.lower().replace("_", " ") if ballot else "no vote"
            said.append(f"{meaning} is {_listed(codes, counts)}")
    return "; ".join(said)


def _completed(given: Scheme, stated: bool, table: Table) -> Scheme:
    """With the codes that are plainly no vote, and the finer meanings that are known."""
    yea, nay = ({c for c, ballot in given.items() if sign(ballot) == side} for side in (1, -1))
    known = MEANINGS | (table.grid.codes or {})
    if yea and not any(code.lstrip("-").isdecimal() for code in yea | nay):
        known |= _INITIALS
    elif stated:
        known = _BLANK_NUMBERS | known
    if {"1", "6"} <= yea | nay and yea <= set("123") and nay <= set("456"):
        known |= CAST_TEXTS
    elif (yea, nay) == ({"1"}, {"2"}) and words.first_of(["mepid"], table.headings):
        known |= _HIX
    scheme = {code: ballot for code, ballot in known.items() if not sign(ballot)}
    for code, ballot in given.items():
        coarse = ballot in (Ballot.YEA, Ballot.NAY, Ballot.UNKNOWN)
        finer = known.get(code, ballot)
        scheme[code] = finer if coarse and sign(finer) == sign(ballot) else ballot
    return scheme


def _counts(vocabulary: Vocabulary, cells: Cells) -> Counter[str]:
    """How often each folded text occurs."""
    # In pieces, since counting copies the cells at eight bytes each.
    pieces = np.array_split(cells, 1 + cells.size // 4_000_000)
    tally = np.zeros(len(vocabulary.texts), np.int64)
    for piece in pieces:
        tally += np.bincount(piece.ravel(), minlength=len(tally))
    counts: Counter[str] = Counter()
    for index in np.flatnonzero(tally):
        counts[vocabulary.folded[index]] += int(tally[index])
    return counts


def _recognised(counts: Counter[str]) -> Scheme:
    """The scheme that `counts` follow, if they leave no doubt."""

    def total(codes: Iterable[str]) -> int:
        return sum(counts[code] for code in codes)

    spoken = {word: ballot for word, ballot in MEANINGS.items() if sign(ballot)}
    if not counts["y"] and total(word for word in spoken if sign(spoken[word]) < 0) > counts["n"]:
        del spoken["n"]  # Beside a word for nay, it may stand for not voting.
    if total(spoken) > total("0123456789"):
        return spoken
    # Elsewhere 2 is often a nay, so Voteview's codes need its lesser ones to be rare.
    if min(counts["1"], counts["6"]) > max(counts[c] for c in "2345") and (
        total("16") > 2 * total("2345") and 20 * counts["6"] > counts["1"]
    ):
        return CAST_TEXTS
    if counts["-1"] > 2 * counts["0"]:
        return {"1": Ballot.YEA, "-1": Ballot.NAY, "0": Ballot.UNKNOWN}
    # With many of another number, 0 is as likely to be an absence as a nay.
    others = total(counts.keys() - MEANINGS.keys()) - total("01")
    if 20 * others < counts["0"] and not counts["-1"]:
        return {"1": Ballot.YEA, "0": Ballot.NAY}
    return {}


def _odd_one(odd: Mask, names: Sequence[str]) -> str:
    """A hint for when a single column spoils the scheme, as a member's district would."""
    columns = np.flatnonzero(odd.any(axis=0))
    if len(names) == 1 or len(columns) != 1:
        return ""
    return f" If {names[columns[0]]} is not a roll call, --exclude it."


def _advice(unknown: list[str], scheme: Scheme, counts: Counter[str]) -> str:
    """Codes are offered only if they are words for a yea or a nay."""
    fuller = MEANINGS | scheme
    yea, nay = (
        shlex.quote(",".join(sorted(c for c in counts if c in fuller and sign(fuller[c]) == side)))
        for side in (1, -1)
    )
    if all(code in MEANINGS for code in unknown):
        return f"If they mean what they say, give --yea {yea} --nay {nay}."
    return (
        f"Look up what they mean, and add each to --yea {yea} --nay {nay}, or give it as "
        "--abstain, --absent or --missing. If a column is not a roll call, --exclude it."
    )


def _listed(codes: Iterable[str], counts: Counter[str]) -> str:
    ordered = sorted(codes, key=lambda code: (-counts[code], code))
    return some((f"{code or 'blank'} ({counts[code]:,})" for code in ordered), 12)
