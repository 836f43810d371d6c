"""The manual's examples are run: `console` blocks in a shell, and `python` blocks as doctests."""

import doctest
import re
from pathlib import Path

import pytest

import cpg
import cpg_data
from cpg.programs.copy.functions import FUNCTIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def having(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", having("console"))
def test_commands_print_what_the_page_shows(sh, page):
    """The lines shown must come in order, and `...` stands for any text."""
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            failing = "# exit status 1" in command
            printed = sh(f"({command}\n) 2>&1", status=failing).stdout
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
            assert re.search(pattern, " ".join(printed.split())), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", having("python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        if block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        else:
            exec(block, names)


@pytest.mark.parametrize("module", [cpg, cpg_data])
def test_docstring_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testmod(module)
    assert result.attempted > result.failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (target or page.name)).read_text())
        assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_the_manual_lists_every_function():
    text = (ROOT / "docs" / "programs.md").read_text()
    assert [name for name in FUNCTIONS if f"`{name}(x" not in text] == []
