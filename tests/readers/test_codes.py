import pytest
from numpy.testing import assert_array_equal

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
    assert_array_equal(read(path, yea=codes[0], nay=codes[1])[1].votes, votes)


def test_the_reading_is_kept_with_its_counts(wide, votes, save):
    yeas, nays, rest = ((votes == sign).sum() for sign in (1, -1, 0))
    note = f"votes.csv: yea is for ({yeas}); nay is against ({nays}); neither is abstain ({rest})."
    assert note in read(save(wide(("For", "AGAINST", "Abstain"))))[1].notes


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
