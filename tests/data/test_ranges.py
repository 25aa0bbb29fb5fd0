import pytest
from hypothesis import given
from hypothesis import strategies as st

from nonsep.data.ranges import format_range, parse_range
from nonsep.errors import NonsepError


@pytest.mark.parametrize(
    "text",
    ["89-91", "89–91", " 89 - 91 ", "89:91", "89..91", "89 to 91", "91, 89 90,", "089-90;90-91"],
)
def test_ranges_as_people_type_them(text):
    assert parse_range(text) == [89, 90, 91]


@pytest.mark.parametrize("text", ["", ",", "89-", "-89", "1-2-3", "8.9", "x", "²", "1-" + "9" * 12])
def test_what_is_not_a_range(text):
    with pytest.raises(NonsepError, match="Cannot read"):
        parse_range(text)


def test_a_backward_range():
    with pytest.raises(NonsepError, match="105-9 runs backwards"):
        parse_range("90,105-9")


def test_runs_are_joined():
    assert format_range([95, 89, 91, 93, 94, 94]) == "89,91,93-95"


@given(st.sets(st.integers(0, 30) | st.integers(0, 9999), min_size=1))
def test_what_is_written_reads_back(numbers):
    assert parse_range(format_range(numbers)) == sorted(numbers)
