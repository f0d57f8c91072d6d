"""The manual's examples run, with the real sampler, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

from bayeslaw.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.mark.filterwarnings("ignore::UserWarning:arviz")  # advice on which plot or diagnostic to prefer
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    # Downloads are tested over loopback, in tests/reading.
    for block in (block for block in blocks(page, "python") if "bl.datasets." not in block):
        exec(compile(block, str(page), "exec"), names)
    pyplot.close("all")


def test_the_command_line_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (block,) = blocks(ROOT / "docs" / "command-line.md", "sh")
    assert {main(shlex.split(line)[1:]) for line in block.splitlines()} == {0}


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("reports/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
