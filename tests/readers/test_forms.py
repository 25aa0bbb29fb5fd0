"""In whatever form votes come, they read rightly, or a refusal's advice makes them."""

import csv
import gzip
import io
import json
import re
import shlex
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nonsep import NonsepError, read

SYLLABLES = ["ba", "ko", "ři", "lu", "me", "da", "ný", "so"]
SCHEMES = [
    ("1", "0", ""),
    ("1", "6", "9"),
    ("1", "0", "-1"),
    ("2", "4", "-9"),
    ("1", "2", "3"),
    ("FOR", "AGAINST", "DID_NOT_VOTE"),
    ("Ano", "Ne", "Omluven"),
]


@dataclass
class Votes:
    signs: np.ndarray
    names: list
    scheme: tuple

    def __post_init__(self):
        codes = dict(zip((1, -1, 0), self.scheme, strict=True))
        self.cells = [[codes[sign] for sign in row] for row in self.signs]
        self.parties = [["Reds", "Blues"][n % 2] for n in range(len(self.names))]
        self.ids = [1000 + 37 * n for n in range(len(self.names))]
        self.items = [f"v{n + 1}" for n in range(self.signs.shape[1])]
        self.members = list(zip(self.ids, self.names, self.parties, self.cells, strict=True))
        self.cast = [
            (key, name, party, n, row[n])
            for n in range(len(self.items))
            for key, name, party, row in self.members
        ]

    def roster(self, heading):
        return [[heading, "name", "party"], *(member[:3] for member in self.members[::-1])]

    def turned(self):
        return zip(self.items, *self.cells, strict=True)


def wide(v):
    return {"votes": [["name", "party", *v.items], *([n, p, *row] for _, n, p, row in v.members)]}


def wide_under_details(v):
    topics = ["", "topic", *(f"On matter {n}" for n in v.items)]
    return {"votes": [topics, *wide(v)["votes"]]}


def ids_under_other_headings(v):
    rows = [["holder", *v.items], *([key, *row] for key, *_, row in v.members)]
    return {"votes": rows, "people": v.roster("register"), "options": {"id": "holder"}}


def turned(v):
    return {"votes": [["item", *v.names], *v.turned()]}


def turned_without_a_corner(v):
    return {"votes": [["", *v.names], *v.turned()]}


def turned_under_details(v):
    top = [["hall", *["Lower"] * len(v.ids)], ["party", *v.parties], ["name", *v.names]]
    return {"votes": [*top, *v.turned()], "options": {"members_in_columns": True}}


def seats_by_position(v):
    rows = [["motion", *(f"seat{key}" for key in v.ids)], *v.turned()]
    return {"votes": rows, "people": v.roster("seat"), "options": {"by_position": True}}


def bare_and_turned(v):
    people = [["name"], *([name] for name in v.names)]
    return {"votes": [row[1:] for row in v.turned()], "people": people}


def long(v):
    return {"votes": [["id", "name", "party", "roll_call", "vote"], *v.cast]}


def long_under_other_headings(v):
    return {"votes": [["holder", "name", "party", "matter", "vote"], *v.cast]}


def long_with_no_usual_keys(v):
    rows = [[name, n, vote, ""] for _, name, _, n, vote in v.cast]
    return {"votes": [["holder", "matter", "vote", "excuse"], *rows]}


def numbered_within_sittings(v):
    rows = [[name, n // 4, n % 4, vote] for _, name, _, n, vote in v.cast]
    return {"votes": [["name", "sitting", "item", "vote"], *rows]}


def names_in_two_columns(v):
    rows = [[*name.split(), n, vote] for _, name, _, n, vote in v.cast]
    rows = [["called", "kin", "division", "vote"], *rows]
    return {"votes": rows, "options": {"id": ["called", "kin"]}}


def a_file_for_each_roll_call(v):
    return {
        f"ballot {n + 1}": [["name", "vote"], *([name, row[n]] for _, name, _, row in v.members)]
        for n in range(len(v.items))
    }


def ticks(v):
    return {
        f"ballot {n + 1}": [
            ["Name", "Yes", "No", "Absent"],
            *(
                [name, *("x" * int(sign == each) for each in (1, -1, 0))]
                for name, sign in zip(v.names, column, strict=True)
            ),
        ]
        for n, column in enumerate(v.signs.T)
    }


def digits(v):
    rows = ("".join("691"[sign + 1] for sign in row) for row in v.signs)
    return {"votes": [[f"{name:24}{row}"] for name, row in zip(v.names, rows, strict=True)]}


FORMS = [
    wide,
    wide_under_details,
    ids_under_other_headings,
    turned,
    turned_without_a_corner,
    turned_under_details,
    seats_by_position,
    bare_and_turned,
    long,
    long_under_other_headings,
    long_with_no_usual_keys,
    numbered_within_sittings,
    names_in_two_columns,
    a_file_for_each_roll_call,
    ticks,
    digits,
]


def written(rows, container, delimiter):
    if container == "json" and len(set(rows[0])) == len(rows[0]) > 1 and "name" in rows[0]:
        return ".json", json.dumps([dict(zip(rows[0], r, strict=True)) for r in rows[1:]]).encode()
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    content = text.getvalue().encode()
    return (".csv.gz", gzip.compress(content)) if container == "gzip" else (".csv", content)


def saved(tables, folder, container, delimiter):
    files = []
    for name, rows in tables.items():
        ending, content = written(rows, container, delimiter)
        files.append(folder / f"{name}{ending}")
        files[-1].write_bytes(content)
    if container != "zip":
        return sorted(files)
    with zipfile.ZipFile(folder / f"{next(iter(tables))}.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    return [archive.filename]


def advice(message, scheme):
    """The keywords that a message's first suggestion stands for. Codes come from the codebook."""
    if "--yea CODE" in message:
        return dict(zip(("yea", "nay", "absent"), scheme, strict=True))
    if "Leave out --by-position" in message:
        return {"by_position": False}
    found = re.search(r"[Gg]ive (--.*?)(?:, or |\. |\.$)", message)
    assert found, message
    pairs = (shlex.split(part) for part in found[1].split("--")[1:])
    return {flag.replace("-", "_"): value[0] if value else True for flag, *value in pairs}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    scheme=st.sampled_from(SCHEMES),
    container=st.sampled_from(["text", "gzip", "zip", "json"]),
    delimiter=st.sampled_from(",;\t"),
)
def test_votes_are_read_rightly_or_the_advice_is_right(
    tmp_path_factory, form, seed, scheme, container, delimiter
):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("form")
    signs = rng.choice([1, -1, 0], (rng.integers(10, 19), rng.integers(20, 25)), p=[0.5, 0.4, 0.1])
    halves = [
        "".join(SYLLABLES[n] for n in np.unravel_index(k, (8, 8))) for k in rng.permutation(64)
    ]
    names = [f"{halves[n]} {halves[-1 - n]}".title() for n in range(len(signs))]
    tables = form(Votes(signs, names, scheme))
    options = tables.pop("options", {})
    if people := tables.pop("people", None):
        options["members"] = saved({"people": people}, folder, container, delimiter)
    files, messages = saved(tables, folder, container, delimiter), []
    while True:
        try:
            [session] = read(files, **options)
            break
        except NonsepError as error:
            assert str(error) not in messages, "The advice changed nothing."  # noqa: PT017
            messages.append(str(error))
            options |= advice(str(error), scheme)
    assert session.members["name"].to_list() == names
    np.testing.assert_array_equal(session.votes, signs)


def test_json_with_each_roll_call_s_votes_inside_it(tmp_path):
    roll_calls = [
        {"division": n, "votes": [{"member": {"name": name}, "vote": vote} for name, vote in cast]}
        for n, cast in enumerate([[("Al", "yes"), ("Bo", "no")], [("Al", "no"), ("Bo", "no")]])
    ]
    (tmp_path / "votes.json").write_text(json.dumps({"count": 2, "results": roll_calls}))
    assert read(tmp_path / "votes.json")[1].votes.tolist() == [[1, -1], [-1, -1]]


def test_a_row_that_ticks_two_votes(save):
    with pytest.raises(NonsepError, match="row 3 ticks two"):
        read(
            save([["name", "item", "yes", "no"], ["Al", 1, 1, 0], ["Bo", 1, 1, 1], ["Cy", 1, 0, 1]])
        )
