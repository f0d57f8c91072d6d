import re
import shutil
from base64 import b64decode
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayeslaw as bl
from bayeslaw.analysis import compare
from bayeslaw.core.notes import Note
from bayeslaw.core.wording import with_interval
from bayeslaw.report import display, marks, page, printouts
from bayeslaw.report.decisions import decisions
from bayeslaw.report.findings import of_pairs, of_the_law
from bayeslaw.report.methods import paragraph
from bayeslaw.simulation import designs

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def words(path):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", path.read_text(encoding="utf-8"))).split())


def test_sections_come_in_order_and_simulation_is_marked_everywhere(report):
    html = report.read_text(encoding="utf-8")
    sections = ["decisions", "slopes", "comparisons", "checks", "paper", "audit", "methods"]
    assert re.findall(r'<section id="(\w+)"', html) == sections
    assert html.index("<b>Simulated data.</b>") < html.index("<h1>")
    figures = re.findall(r'<img src="data:[^,]*,([^"]*)"', html)
    assert len(figures) >= 3 and all(html.count(figure) == 1 for figure in figures)
    assert all("Simulated data" in "".join(ElementTree.fromstring(b64decode(f)).itertext()) for f in figures)
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(re.findall(r' id="([^"]+)"', html))
    assert report.stat().st_size < 5e6


def test_methods_hold_the_real_counts_and_settings(study):
    text, table = paragraph(study), study.results.table
    aside = (~table["budget"].between(0.03, 0.99)).sum()
    for part in [
        "All answers were simulated.",
        f"{len(table):,} answers from 4 configurations",
        f"to {table['question'].nunique()} questions on 14 videos",
        f"set aside {aside:,}",
        "No law could be estimated for silent",
        "Normal(0, 5)",
        "2 chains of 200 draws",
        f"bayeslaw {bl.__version__}",
        "a level and a slope in distance for each budget",
        "seed 0",
    ]:
        assert part in text


def claims(statements):
    return [statement.claim for statement in statements]


def test_a_check_shows_beside_what_it_bears_on_and_nowhere_else(shaped):
    study = shaped("by task")
    doubts = dict.fromkeys(study, ()) | {
        "A [order]": (Note("A [order]", "chance", 0, "accuracy is below chance", "fail", ("alpha",)),)
    }
    study = replace(study, cautions=doubts)

    def marked(table):
        return [(row[0].text, k) for row in table.rows for k, cell in enumerate(row) if "‡" in str(cell)]

    assert marked(bl.tables.overview(study)) == [("A [order]", 4)]
    assert marked(bl.tables.comparisons(study)) == [("A [order]", 2)]
    assert marked(bl.tables.coefficients(study)) == marked(bl.tables.accuracy(study)) == []
    (said,) = [note for note in bl.tables.alpha(study).notes if "chance" in note]
    assert said == "‡ For A [order], accuracy is below chance."


def test_decisions_follow_the_answers(shaped, tmp_path):
    study = shaped("hump")
    fall, lead, saving = decisions(study)
    scores = study.results.table.groupby(["config", "budget"])["correct"].mean()
    assert fall.claim == "peaked gets worse past 32 frames."
    assert f"−{100 * (scores['peaked', 32] - scores['peaked', 64]):.1f} (" in fall.support
    assert lead.claim == "peaked is the most accurate."
    assert "peaked leads at 8, 16 and 32 frames." in lead.support
    assert saving.claim == "peaked needs 4.0 times fewer frames than slow for the same accuracy."
    text = words(study.report(tmp_path / "report.html"))
    assert re.search(r"peaked 32 frames .* slow 64 frames .* still gains at 64 frames", text)
    assert text.index("Give it") < text.index("How Well Can") < text.index("paper's method")


def test_only_a_firm_finding_is_stated_as_fact():
    assert [marks.direction(p) for p in (0.999, 0.98, 0.97, np.nan, 0.02)] == [1, 1, 0, 0, -1]
    assert [marks.hedge(p) for p in (0.999, 0.99, 0.01, 0.001)] == ["", "probably ", "probably ", ""]


def test_the_law_and_its_pairs_follow_the_numbers(shaped):
    study = shaped("no distances")
    assert claims(of_the_law(study, study.distance))[0].startswith("Along that line, more frames help A")
    assert claims(of_pairs(study, study.distance))[0] == "A probably gains more from frames than B."
    assert 0.975 < study.compare("A", "B", method="trusted")["p_greater"].iloc[0] <= 0.995
    flipped = bl.wls(study.results.table.query("model == 'A'").assign(correct=lambda t: 1 - t["correct"]))
    assert claims(of_the_law(flipped, flipped.distance)) == ["Along that line, more frames hurt A."]


def test_an_effect_of_length_that_is_the_mix_of_tasks_is_not_stated():
    random, hard = np.random.default_rng(0), np.arange(600) % 2
    length = np.exp(5 + 2 * hard + random.normal(0, 0.5, 600))
    videos = pd.DataFrame({"model": "A", "video": range(600), "question": 0, "length": length})
    table = pd.concat(
        videos.assign(frames=frames, task=hard, correct=random.binomial(1, 0.8 - 0.4 * hard))
        for frames in (8, 16, 32)
    )
    assert "Accuracy falls with video length for A." in claims(
        of_the_law(bl.wls(table.drop(columns="task")), 400)
    )
    said = claims(of_the_law(bl.wls(table), 400))
    assert "Accuracy does not clearly change with video length within tasks." in said


def test_benchmarks_get_their_own_answers_and_a_mean(shaped, tmp_path):
    text = words(shaped("benchmarks").report(tmp_path / "report.html"))
    assert re.search(
        r"peaked \[one\] 32 frames .* peaked \[two\] 64 frames .* peaked \[mean\] 32 frames", text
    )
    assert "The benchmarks disagree on what more frames buy for peaked and slow." in text
    assert re.search(r"By benchmark: one, 4.0 \(.*\); two, 1.00 .* They disagree, so quote each one", text)


def test_a_blind_run_is_a_baseline(shaped):
    study = shaped("blind")
    score = study.results.blind.query("config == 'slow'")["correct"].mean()
    assert ["slow", "blind (no video)", f"{100 * score:.1f}"] in bl.tables.accuracy(
        study
    ).to_frame().values.tolist()
    ax = bl.plots.accuracy(study, "slow", ax=Figure())
    assert any(np.allclose(line.get_ydata(), score) for line in ax.lines)
    assert re.search(rf"slow +{100 * score:.1f} ", repr(study))


def test_the_budgets_unit_is_used_throughout(shaped, tmp_path):
    study = shaped("tokens")
    path = study.report(tmp_path / "report.html")
    figures = re.findall(r'<img src="data:[^,]*,([^"]*)"', path.read_text(encoding="utf-8"))
    for text in (words(path), repr(study), *(b64decode(figure).decode() for figure in figures)):
        assert "tokens" in text and not re.search(r"(?i)\bframe|\de\+\d", text)


def test_all_pairs_print_as_a_table_and_one_pair_says_its_basis_once(shaped):
    study = shaped("benchmarks")
    table = study.pairs(rope=0.1, method="trusted")
    lines = printouts.pairs(table, 0.95, False).splitlines()
    for row in table.query("quantity == 'gap'").to_dict("records"):
        assert (
            sum(line.startswith(f"  {row['benchmark']} ") and with_interval(row) in line for line in lines)
            == 1
        )
    said = " ".join(printouts.comparison(shaped("hump").compare("slow", "peaked")).split())
    assert (
        said.count("The 95% interval comes from") == 1
        and "times as much" in said
        and "higher for slow" in said
    )


def test_the_terminal_gives_accuracies_advice_and_the_alpha_that_was_asked_for(shaped):
    study = shaped("hump")
    scores = study["peaked"].answers.groupby("budget")["correct"].mean()
    assert f"peaked {' '.join(f'{100 * score:.1f}' for score in scores)} 32 gets worse" in " ".join(
        repr(study).split()
    )
    for floor in (None, 0.25):
        alpha = study.summary(floor=floor, method="trusted").query("quantity == 'alpha'").iloc[0]
        said = display.text(study, floor=floor)
        assert with_interval(alpha) in said and ("above a floor of 25%" in said) == bool(floor)


@pytest.mark.slow
def test_the_real_sweep_fits_a_screen_and_opens_with_the_fall(shared, tmp_path):
    for by in (None, "task"):
        study = bl.wls(shared / "mlvu-frame-sweep.csv", by=by)
        lines = repr(study).splitlines()
        assert len(lines) <= 42 and max(map(len, lines)) <= 100
        if by is None:
            assert decisions(study)[0].claim == "InternVL3.5-8B gets worse past 64 frames."
            assert "adjusted for task" in display.text(study, adjust="task")


@pytest.mark.slow
def test_many_configurations_get_ranks_and_no_pairs(tmp_path, monkeypatch):
    study = bl.wls(
        bl.simulate({f"m{k}": bl.Logit() for k in range(21)}, designs.river(8), budgets=[0.1, 0.5]).results
    )
    monkeypatch.setattr(compare, "pairs", None)
    assert "There are 210 pairs, too many to list" in words(study.report(tmp_path / "report.html"))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("not estimable", "There is no usable α for A. Not estimable: every answer is wrong"),
        ("one budget", "There is one budget."),
        ("no distances", "ten times the frames buy. It measures"),
        ("disjoint", "different units"),
        ("by task", "A lead whose interval includes zero is not clear."),
        ("no ids", "The intervals for A and B ignore videos"),
    ],
)
def test_awkward_studies_get_a_report_that_says_what_it_lacks(shaped, tmp_path, shape, expected):
    text = words(shaped(shape).report(tmp_path / "report.html"))
    assert expected in text
    assert not re.search(r"\b(nan|None|inf)\b", repr(shaped(shape)) + shaped(shape)._repr_html_())
    assert not re.search(
        r"\b(nan|None|inf)\b(?! is recorded)|[Ss]imulated data\b", text.split("} What more")[-1]
    )


def test_asked_distances_are_marked_when_beyond_the_data(shaped, tmp_path):
    text = words(shaped("one").report(tmp_path / "report.html", distances=[2]))
    assert "frames help A at a distance of 2 s (extrapolated)." in text
    assert "Comparisons" not in text


def test_a_failure_leaves_the_earlier_report(shaped, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr(page, "_audit", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shaped("one").report(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_in_a_browser(report, names):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        tab, requests, complaints = browser.new_page(), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(report.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        for width in (1280, 768, 340):
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert tab.locator("script, td b, .claim *").count() == 0
        assert set(tab.locator("td bdi").all_text_contents()) == {*names, "silent"}
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert complaints == []
        with tab.expect_download() as saved:
            tab.get_by_role("link", name="CSV").first.click()
        assert "'=x" in pd.read_csv(saved.value.path())["config"].tolist()
        browser.close()
