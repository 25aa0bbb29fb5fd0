"""The manual is complete, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
import typer

import nonsep
from nonsep.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
COMMANDS = typer.main.get_command(app).commands


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((.*?)\)", text(name))
    ):
        file = PAGES[name].parent / target if target else PAGES[name]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_is_complete():
    page = text("commands.md")
    assert [name for name in COMMANDS if f"`{name}" not in page] == []
    assert [name for name in nonsep.__all__ if not re.search(rf"`{name}\b", page)] == []


def test_the_python_reference_has_every_public_name():
    listed = re.findall(r"^::: nonsep\.(\w+)$", text("api.md"), re.MULTILINE)
    assert sorted(listed) == sorted(nonsep.__all__)


def test_every_page_is_in_the_readme_and_the_site():
    site = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    pages = PAGES.keys() - {"README.md"}
    assert set(re.findall(r"[\w-]+\.md", site)) == pages
    assert set(re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", text("README.md"), re.MULTILINE)) == pages
