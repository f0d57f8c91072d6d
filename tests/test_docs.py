"""The manual's examples run and print what it shows, and its links lead somewhere.

A `text` block shows the output of the `python` or `sh` block before it. Its lines may be wrapped anywhere,
and a last line of "..." stands for the rest. `make manual` writes the output into the pages.
"""

import io
import os
import re
import shlex
import textwrap
from contextlib import chdir, redirect_stdout
from itertools import pairwise, zip_longest
from pathlib import Path

import pytest
from matplotlib import pyplot

import bayeslaw as bl
from bayeslaw.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
STUDY = "mlvu.nc"  # the tutorial saves it, and other pages load it
NUMBER = re.compile(r"(?<![\w.,-])([-+]?\d[\d,]*(?:\.\d+)?)(?![\w-]|[.,]\d)")  # not the digits in a name


def examples(page, language):
    """Each block's code, with the output that is shown for it or None. Of a shell, only our own commands."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    found = []
    for (kind, code), (next_kind, shown) in pairwise([*blocks, ("", "")]):
        if kind == "sh":
            code = "\n".join(line for line in code.splitlines() if line.startswith("bayeslaw "))
        if kind == language and code:
            found.append((code, shown if next_kind == "text" else None))
    return found


def run(page, language, folder):
    """What each of the page's examples prints, when they run in order."""
    names, printed = {}, []
    for code, _ in examples(page, language):
        with chdir(folder), redirect_stdout(io.StringIO()) as output:
            if language == "python":
                exec(compile(code, str(page), "exec"), names)
            else:
                for line in code.splitlines():
                    assert main(shlex.split(line, comments=True)[1:]) == 0, line
        printed.append(output.getvalue())
    pyplot.close("all")
    return printed


def close(shown, printed, width):
    """Whether two numbers are within Monte Carlo error. `width` is that of the interval that they bound."""
    decimals = len(shown.partition(".")[2])
    rounding = 1.01 * 10.0**-decimals if decimals else 0  # a whole number is a count, unless it is a bound
    # From 1,000 draws, a 95% bound has a standard error of about 2% of its interval's width.
    return abs(float(printed.replace(",", "")) - float(shown.replace(",", ""))) <= max(rounding, 0.06 * width)


def spelled_out(text):
    """A table's `lower` and `upper` columns as a sentence gives them, so that one rule judges all bounds."""
    lines, upper = [], None
    for line in text.splitlines():
        words = line.split()
        if "lower upper" in " ".join(words):
            upper = words.index("upper") - len(words)  # from the right, since labels have spaces
        elif upper and len(words) > -upper and all(map(NUMBER.fullmatch, words[upper - 1 :][:2])):
            words.insert(upper, "to")
        lines.append(" ".join(words))
    return "\n".join(lines)


def agree(shown, printed):
    """Whether the words are the same, and the numbers close."""
    expected, found = (NUMBER.sub(r" \1 ", spelled_out(text)).split() for text in (shown, printed))
    if expected[-1] == "...":
        expected, found = expected[:-1], found[: len(expected) - 1]
    widths = {}
    for k, (lower, word, upper) in enumerate(zip(expected, expected[1:], expected[2:], strict=False)):
        if word == "to" and NUMBER.fullmatch(lower) and NUMBER.fullmatch(upper):
            widths[k] = widths[k + 2] = float(upper.replace(",", "")) - float(lower.replace(",", ""))
    return all(
        close(a, b, widths.get(k, 0)) if NUMBER.fullmatch(a) and NUMBER.fullmatch(b) else a == b
        for k, (a, b) in enumerate(zip_longest(expected, found, fillvalue=""))
    )


def rewrite(page, outputs, printed):
    text = page.read_text(encoding="utf-8")
    for shown, actual in zip(outputs, printed, strict=True):
        if (
            shown is not None
            and shown.split() != actual.split()
            and not (shown.endswith("...\n") and agree(shown, actual))
        ):
            lines = [
                textwrap.fill(line, 110, subsequent_indent="  ", break_on_hyphens=False)
                if len(line) > 120
                else line
                for line in actual.splitlines()
            ]
            lines = "\n".join(lines).splitlines()
            if shown.endswith("...\n"):
                lines = [*lines[: shown.count("\n") - 1], "..."]
            text = text.replace(f"```text\n{shown}```", "```text\n" + "\n".join(lines) + "\n```", 1)
    page.write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def public_data(shared):
    """Stands in for the downloads, which tests/reading tries over loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BAYESLAW_DATA", str(shared))
        yield


@pytest.fixture(scope="module")
def tutorial(public_data, tmp_path_factory):
    """The folder that the tutorial ran in, and what it printed. This is the manual's one fit of MLVU."""
    folder = tmp_path_factory.mktemp("tutorial")
    return folder, run(TUTORIAL, "python", folder)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning:arviz")  # advice on which plot or diagnostic to prefer
@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in ("python", "sh") if examples(page, language)],
    ids=lambda value: getattr(value, "name", value),
)
@pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated")  # raised inside az.psense
def test_examples_print_what_is_shown(page, language, tmp_path, request):
    codes, outputs = zip(*examples(page, language), strict=True)
    code = "\n".join(codes)
    if "bl.datasets." in code:
        request.getfixturevalue("public_data")
    if language == "sh" and "logs/" in code:
        (tmp_path / "logs").symlink_to(request.getfixturevalue("shared") / "lmms-eval-longvideobench")
    if (page, language) == (TUTORIAL, "python"):
        _, printed = request.getfixturevalue("tutorial")
    else:
        if STUDY in code:
            (tmp_path / STUDY).symlink_to(request.getfixturevalue("tutorial")[0] / STUDY)
        printed = run(page, language, tmp_path)
    if os.environ.get("REWRITE_MANUAL"):
        rewrite(page, outputs, printed)
        pytest.skip("rewritten")
    wrong = [
        f"The page shows:\n{shown}\nbut its example prints:\n{actual}"
        for shown, actual in zip(outputs, printed, strict=True)
        if shown is not None and not agree(shown, actual)
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("Qwen2.5-7B needs 79 frames: 62.6% (-0.45 to 0.10), on 2,170 questions.", True),
        ("Qwen2.5-7B needs 79\n  frames: 62.7% (-0.44 to 0.12), on 2,170 questions.", True),
        ("Qwen2.5-7B saves 79 frames: 62.6% (-0.45 to 0.10), on 2,170 questions.", False),
        ("Qwen2.6-7B needs 79 frames: 62.6% (-0.45 to 0.10), on 2,170 questions.", False),
        ("Qwen2.5-7B needs 81 frames: 62.6% (-0.45 to 0.10), on 2,170 questions.", False),
        ("Qwen2.5-7B needs 79 frames: 62.8% (-0.45 to 0.10), on 2,170 questions.", False),
        ("Qwen2.5-7B needs 79 frames: 62.6% (0.45 to 0.10), on 2,170 questions.", False),
        ("Qwen2.5-7B needs 79 frames: 62.6% (-0.45 to 0.20), on 2,170 questions.", False),
        ("Qwen2.5-7B needs 79 frames: 62.6% (-0.45 to inf), on 2,170 questions.", False),
        ("Qwen2.5-7B needs 79 frames: 62.6% (-0.45 to 0.10), on 2,169 questions.", False),
        ("Qwen2.5-7B needs 79 frames: 62.6% (-0.45 to 0.10), on 2,170 questions. Caution.", False),
        ("Qwen2.5-7B needs 79 frames", False),
        ("", False),
    ],
)
def test_output_may_differ_only_by_wrapping_and_monte_carlo_error(printed, same):
    assert agree("Qwen2.5-7B needs 79 frames: 62.6% (-0.45 to 0.10), on 2,170 questions.", printed) is same


def test_bounds_in_a_table_are_judged_like_those_in_a_sentence():
    table = "task estimate lower upper\nthe order {} 0.30 {}\n".format
    assert agree(table("0.55", "0.80"), table("0.55", "0.82"))
    assert not agree(table("0.55", "0.80"), table("0.55", "0.84"))
    assert not agree(table("0.55", "0.80"), table("0.57", "0.80"))


def test_an_ellipsis_stands_only_for_the_rest():
    assert agree("A gains\n...\n", "A gains 3 points")
    assert not agree("A gains\n...\n", "A loses 3 points")


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    questions = [name for name in vars(bl.Study) if not name.startswith("_")]
    assert [name for name in bl.__all__ if not re.search(rf"`bl\.{name}\b", page)] == []
    assert [name for name in questions if not re.search(rf"[`.]{name}\(", page)] == []


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("reports/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
