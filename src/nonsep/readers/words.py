"""The headings that tables commonly use, and how text is compared."""

# Lists of words are easier to read as text.
# ruff: noqa: SIM905

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Written as `plain` gives them. Where a table has several of one kind, the earliest here wins.
ID = (
    "memberid icpsr icpsrlegis icpsrid mepid legislatorid legid mpid voterid personid peopleid "
    "bioguideid bioguide id"
).split()
PERSON = "personid bioguideid bioguide".split()
NAME = (
    "name fullname membername bioname mepname legislatorname votername member legislator senator "
    "representative deputy mp mep councillor justice judge voter person nombre nom nome candidato"
).split()
FIRST_NAME = "firstname givenname forename first".split()
LAST_NAME = "lastname familyname surname last".split()
PARTY = (
    "party partyname politicalparty partido parti partei partito epg politicalgroup group faction "
    "fraktion caucus bloc partycode"
).split()
SESSION = "congress cong session".split()
ROLL_CALL = (
    "rollcallid rollnumber rollcall rollcallnumber rollcallno rcid rc roll voteid votenumber "
    "voteno divisionid division motionid motion itemid item caseid case billid bill"
).split()
ROW_NUMBER = "id voteid votenumber voteno".split()
SUBJECT = "title description question subject topic vote".split()
VOTE = "castcode vote votecast votetext votecode cast position option choice voto value".split()
DATE = "date votedate datetime fecha datum".split()
TOTAL = (
    "total totals grandtotal subtotal sum count mean average yeas nays ayes noes totalyea "
    "totalyeas totalyes totalnay totalnays totalno result outcome passed"
).split()

# These may hold small whole numbers, and so pass for votes.
MEMBER_DETAIL = {
    *ID,
    *NAME,
    *PARTY,
    *SESSION,
    *"""age cd chamber coalition constituency country dist district districtcode eh1 eh2 female
    freshman gender gov government incumbent lastmeans leader majority male minority north
    occupancy opposition province region rural seat seniority sex south state term terms urban ward
    woman year democrat dem republican rep""".split(),
}
ROLL_CALL_DETAIL = {*ROLL_CALL, *DATE, *SESSION, *TOTAL, "term", "time", "unanimous", "year"}


_KEYBOARD = str.maketrans("‘’“”−–—", "''\"\"---")


def fold(text: str) -> str:
    """`text` without letter case, accents, typography, or zeros round a whole number."""
    text = unicodedata.normalize("NFKD", text.strip().translate(_KEYBOARD)).casefold()
    if whole := re.fullmatch(r"\+?(-?)0*(\d+)(?:\.0*|,00?)?(?:e\+?0+)?", text):
        return whole[1] + whole[2]
    return re.sub(r"[\u0300-\u036f]|(?<=[\w\u0300-\u036f])\.$", "", text)


def plain(heading: str) -> str:
    """A heading's folded letters and digits, so that `Member ID` is `member_id`."""
    return re.sub(r"[\W_]", "", fold(heading))


def all_of(known: Sequence[str], headings: Iterable[str]) -> list[str]:
    """The headings that are among the `known`, in their order there."""
    found = {plain(heading): heading for heading in reversed(list(headings))}
    return [found[word] for word in known if word in found]


def first_of(known: Sequence[str], headings: Iterable[str]) -> str | None:
    return next(iter(all_of(known, headings)), None)
