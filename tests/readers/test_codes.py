import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nonsep import Ballot
from nonsep.errors import NonsepError
from nonsep.readers.api import read


@pytest.mark.parametrize(
    "codes",
    [(1, 2, 0), (1, 2, 3), (1, 0, 9), (1, 0, -1), (1, 0, 2), (2, 6, 1), (6, 5, 1), tuple("FAX")],
)
def test_ambiguous_codes_are_asked_for(wide, votes, save, codes):
    path = save(wide(codes))
    with pytest.raises(NonsepError, match=rf"(?i){codes[0]} \({(votes > 0).sum()}\).*--yea.*--nay"):
        read(path)
    assert_array_equal(read(path, yea=codes[0], nay=codes[1], missing=codes[2])[1].votes, votes)


def test_the_reading_is_kept_with_its_counts(wide, votes, save):
    yeas, nays, rest = ((votes == sign).sum() for sign in (1, -1, 0))
    statement = read(save(wide(("For", "AGAINST", "DID_NOT_VOTE"))))[1].notes[-1]
    assert "12 members × 10 roll calls, starting with A Núñez; B Núñez" in statement
    assert f"for ({yeas}); nay is against ({nays}); absent is did_not_vote ({rest})" in statement


def test_no_code_is_offered_without_a_reason(wide, save):
    with pytest.raises(NonsepError, match="give --yea CODE --nay CODE"):
        read(save(wide((2, 4, -9))))


@pytest.mark.parametrize(
    ("code", "plain"), [(9, 1), (0, 1), (-9, 1), ("excused", 1), (3, 0), ("x", 0)]
)
def test_a_code_left_unexplained_must_plainly_be_no_vote(wide, votes, save, code, plain):
    path = save(wide((1, 2, code)))
    if plain:
        assert_array_equal(read(path, yea=1, nay=2)[1].votes, votes)
        return
    with pytest.raises(NonsepError, match=rf"unknown votes {code} \({(votes == 0).sum()}\)"):
        read(path, yea=1, nay=2)
    for keyword, ballot in (("abstain", Ballot.ABSTAINED), ("absent", Ballot.ABSENT)):
        ballots = read(path, yea=1, nay=2, **{keyword: code})[1].ballots
        assert_array_equal(ballots == ballot, votes == 0)


def test_yeas_spelt_another_way_do_not_become_absences(wide, save):
    rows = wide(("Y", "N", ""))
    rows[1:4] = wide(("Sí.", "N", ""))[1:4]
    with pytest.raises(NonsepError, match=r"unknown votes si \(\d+\).*--yea si,y --nay n"):
        read(save(rows), yea="Y", nay="N")


def test_minus_one_for_time_out_of_office_is_not_taken_for_a_nay():
    codes = (np.random.default_rng(0).random((20, 60)) < 0.8).astype(int)
    codes[:10, :30] = codes[10:, 30:] = -1
    with pytest.raises(NonsepError, match=r"-1 on 30 roll calls in a row.*--yea 1 --nay 0"):
        read(codes)
    assert_array_equal(read(codes, yea=1, nay=0)[1].votes < 0, codes == 0)


def test_missing_completes_a_scheme(wide, votes, save):
    assert_array_equal(read(save(wide((1, 0, 9))), missing=9)[1].votes, votes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"yea": 1}, "together"),
        ({"yea": "1,2", "nay": 2}, "2 is in two"),
        ({"yea": 1, "nay": 6}, "no yeas or no nays"),
        ({"yea": 1, "nay": 2, "missing": 0}, "unknown votes 3"),
    ],
)
def test_mistaken_codes(wide, save, options, message):
    with pytest.raises(NonsepError, match=message):
        read(save(wide((1, 2, 3))), **options)


def test_n_beside_a_word_for_nay_may_be_no_vote(wide, save):
    with pytest.raises(NonsepError, match="unknown votes n "):
        read(save(wide(("Pour", "Contre", "N"))))
