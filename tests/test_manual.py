"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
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


def command_lines(name):
    lines = re.findall(r"^    (?:.* && )?nonsep (.*)", text(name), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def run_python(name):
    code = "\n".join(re.findall(r"```python\n(.*?)```", text(name), re.DOTALL))
    assert code
    exec(compile(code, name, "exec"), {})


def test_every_command_line_parses():
    lines = [line for name in PAGES for line in command_lines(name)]
    assert len(lines) > 30
    for command, *arguments in lines:
        COMMANDS[command].make_context(command, arguments)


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


@pytest.mark.slow
def test_the_tutorial(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in command_lines("tutorial.md"):
        assert not app(line, standalone_mode=False)
    run_python("tutorial.md")
    assert (tmp_path / "runs/senate-89-91/report.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["README.md", "data.md", "from-r.md"])
def test_python_examples(mirror, shared, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sen90.rda").symlink_to(shared / "data/files/sen90.rda")
    run_python(name)
