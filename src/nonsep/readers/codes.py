"""Which values are yeas and which are nays. A scheme that could be read two ways is refused."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from nonsep.data.ballots import Ballot, Ballots, votes_of
from nonsep.messages import some
from nonsep.readers.grid import NO_VALUE, Cells, Vocabulary
from nonsep.readers.options import Options
from nonsep.readers.table import Table
from nonsep.readers.words import fold
from nonsep.sources.congress import CAST_CODES

_WORDS = {
    Ballot.YEA: "yea/yes/aye/y/for/true/ja/oui/pour/si/sim/in favour/in favor/a favor",
    Ballot.NAY: "nay/no/n/against/false/nein/nee/non/contre/nao/en contra",
    Ballot.PAIRED_YEA: "paired yea/announced yea",
    Ballot.PAIRED_NAY: "paired nay/announced nay",
    Ballot.ABSTAINED: "abstain/abstained/abstains/abstaining/abstention/abstencion/abst/present/"
    "present, not voting/present not voting",
    Ballot.ABSENT: "absent/absence/ausente/excused/nv/dnv/not voting/not voted/did not vote/"
    "didn't vote/no vote/not present",
    Ballot.NOT_A_MEMBER: "not a member/not in office",
    Ballot.UNKNOWN: "abs/missing/none/-/--/?",
}
_MEANINGS = {word: ballot for ballot, words in _WORDS.items() for word in words.split("/")}
_MEANINGS |= dict.fromkeys(NO_VALUE, Ballot.UNKNOWN)
_YEA, _NAY, _NEITHER = (
    {word for word, ballot in _MEANINGS.items() if votes_of(np.array(ballot)) == sign}
    for sign in (1, -1, 0)
)
# "A" could be aye or against, unless the table has other words for both.
_INITIALS = {"a", "e", "p"}
_DIGITS = set("0123456789")

USUAL = {*_YEA, *_NAY, *_NEITHER, "1", "0", "-1", "6", "9"}

_Scheme = tuple[set[str], set[str], set[str]]


def given_codes(values: Iterable[str]) -> set[str]:
    return {fold(code) for value in values for code in (value, *value.split(","))}


def decode(table: Table, cells: Cells, names: Sequence[str], options: Options) -> Ballots:
    """The ballot in each of `cells`, whose columns have those `names`."""
    vocabulary, notes = table.grid.vocabulary, table.notes
    counts = _counts(vocabulary, cells)
    missing = given_codes(options.missing)
    if stated := ((options.yea, options.nay) if options.yea else table.grid.codes):
        yea, nay = (given_codes(codes) for codes in stated[:2])
        if not options.yea:
            yea, nay = yea - missing, nay - missing
        # A format's own codes are complete, and a user's are if --missing is among them.
        neither = set() if options.yea else set(counts) - yea - nay
    else:
        yea, nay, neither = _recognise(
            Counter({c: n for c, n in counts.items() if c not in missing})
        )
    if twice := (yea & nay) | (missing & (yea | nay) if options.yea else set()):
        raise notes.error(f"{some(sorted(twice))} is in two of --yea, --nay and --missing.")
    yea, nay = (yea - missing) & set(counts), (nay - missing) & set(counts)
    if not (yea and nay):
        first, second, *_ = [*sorted(set(counts) - _NEITHER - {"0", "-1"}), "0", "1"]
        fault = "no yeas or no nays have those codes" if stated else "the vote codes are unclear"
        raise notes.error(
            f"{fault}. The values are {_listed(counts, counts)}: look up which is which, and "
            f"give them in the form --yea {shlex.quote(first)} --nay {shlex.quote(second)}."
            + ("" if stated else _odd_one(vocabulary, cells, names, counts))
        )
    if unknown := [c for c in counts if c not in yea | nay | neither | missing | _NEITHER]:
        where = _columns_with(vocabulary, cells, names, unknown)
        if not stated or missing:
            raise notes.error(
                f"unknown votes {_listed(unknown, counts)} in {where}, beside "
                f"{_listed(set(counts) - set(unknown), counts)}. Mend them, --exclude what is "
                f"not a vote, or give the codes: --yea {_typed(yea)} --nay {_typed(nay)} "
                f"--missing {_typed(sorted(missing & set(counts)) + unknown[:8])}."
            )
        notes.warn(f"{_listed(unknown, counts)} count as not voting, being in neither list.")
    if not stated and "-1" in nay and "0" in counts and "0" not in missing:
        notes.warn("0 is taken as not voting. If it is a nay, give --yea 1 --nay 0.")
    rest = set(counts) - yea - nay
    notes.tell(
        f"yea is {_listed(yea, counts)}; nay is {_listed(nay, counts)}"
        + (f"; neither is {_listed(rest, counts)}." if rest else ".")
    )
    meanings = dict(_MEANINGS)
    if {"1", "6"} <= yea | nay and yea <= set("123") and nay <= set("456"):
        meanings |= {str(code): ballot for code, ballot in CAST_CODES.items()}
    if stated and stated[2:]:
        meanings |= dict.fromkeys(given_codes(stated[2]) - {""}, Ballot.NOT_A_MEMBER)
    ballots = np.array([meanings.get(text, Ballot.UNKNOWN) for text in vocabulary.folded], np.int8)
    signs = vocabulary.among(yea).astype(np.int8) - vocabulary.among(nay)
    return np.asarray(np.where(votes_of(ballots) == signs, ballots, signs)[cells], dtype=np.int8)


def _counts(vocabulary: Vocabulary, cells: Cells) -> Counter[str]:
    """How often each folded text occurs, the commonest first."""
    # In pieces, since counting copies the cells at eight bytes each.
    pieces = np.array_split(cells, 1 + cells.size // 4_000_000)
    tally = np.zeros(len(vocabulary.texts), np.int64)
    for piece in pieces:
        tally += np.bincount(piece.ravel(), minlength=len(tally))
    counts: Counter[str] = Counter()
    for index in np.flatnonzero(tally):
        counts[vocabulary.folded[index]] += int(tally[index])
    return Counter(dict(counts.most_common()))


def _recognise(counts: Counter[str]) -> _Scheme:
    """The yeas, nays and other codes of the scheme that `counts` follow, if there is one."""

    def total(codes: Iterable[str]) -> int:
        return sum(counts[code] for code in codes)

    if total(_YEA | _NAY) > total(_DIGITS):
        return _YEA, _NAY, _INITIALS
    # Elsewhere 2 is often a nay, so Voteview's codes need its lesser ones to be rare.
    if min(counts["1"], counts["6"]) > max(counts[c] for c in "2345") and (
        total("16") > 2 * total("2345") and 20 * counts["6"] > counts["1"]
    ):
        return set("123"), set("456"), _DIGITS
    if counts["-1"] > counts["0"]:
        return {"1"}, {"-1"}, {"0"}
    # With many of another number, 0 is as likely to be an absence as a nay.
    others = sum(n for code, n in counts.items() if code not in _NEITHER) - total("01")
    if 20 * others < counts["0"] and not counts["-1"]:
        return {"1"}, {"0"}, set()
    return set(), set(), set()


def _odd_one(
    vocabulary: Vocabulary, cells: Cells, names: Sequence[str], seen: Iterable[str]
) -> str:
    """A hint for when a single column spoils the scheme, as a member's district would."""
    odd = vocabulary.among(set(seen) - USUAL)[cells].any(axis=0)
    if len(names) == 1 or odd.sum() != 1:
        return ""
    return f" If {names[int(odd.argmax())]} is not a roll call, --exclude it."


def _columns_with(
    vocabulary: Vocabulary, cells: Cells, names: Sequence[str], codes: Iterable[str]
) -> str:
    return some(compress(names, np.any(vocabulary.among(codes)[cells], axis=0).flat), 3)


def _listed(codes: Iterable[str], counts: Counter[str]) -> str:
    ordered = sorted(codes, key=lambda code: (-counts[code], code))
    return some((f"{code or 'blank'} ({counts[code]:,})" for code in ordered), 12)


def _typed(codes: Iterable[str]) -> str:
    return shlex.quote(",".join(sorted(codes)))
