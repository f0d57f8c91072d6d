import re
import shutil
from base64 import b64decode
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.analysis.checks import Check
from bayeslaw.report import page
from bayeslaw.report.findings import findings
from bayeslaw.report.methods import paragraph

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def words(path):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", path.read_text(encoding="utf-8"))).split())


def test_sections_come_in_order_and_simulation_is_marked_everywhere(report):
    html = report.read_text(encoding="utf-8")
    sections = ["findings", "estimates", "comparisons", "checks", "paper", "audit", "methods"]
    assert re.findall(r'<section id="(\w+)"', html) == sections
    assert html.index("<b>Simulated data.</b>") < html.index("<h1>")
    figures = re.findall(r'<img src="data:[^,]*,([^"]*)"', html)
    assert len(figures) >= 10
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
        "seed 0",
    ]:
        assert part in text


def test_a_failed_check_shows_beside_what_it_affects_and_nowhere_else(shaped):
    study = replace(shaped("by task"))
    for config in study:
        study._checks[config] = {}
    study._checks["A [order]"]["odd"] = Check("odd", "fail", "Look again.", pd.DataFrame(), ("alpha",))

    def marked(table):
        return [(row[0].text, k) for row in table.rows for k, cell in enumerate(row) if "‡" in str(cell)]

    assert marked(bl.tables.overview(study)) == [("A [order]", 4)]
    assert marked(bl.tables.comparisons(study)) == [("A [order]", 2), ("A [order]", 3)]
    assert marked(bl.tables.coefficients(study)) == []
    assert "‡The check “odd” fails for A [order]." in bl.tables.alpha(study).notes
    assert [flag.check for flag in findings(study, 300)[0].flags] == ["odd"]


def test_findings_follow_the_numbers(shaped):
    study = shaped("no distances")
    said = findings(study, study.distance)
    alpha = study.summary().query("config == 'A' and quantity == 'alpha'").iloc[-1]
    assert said[0].claim == "More frames clearly help both configurations."
    assert f"{alpha['estimate']:.2f} ({alpha['lower']:.2f} to {alpha['upper']:.2f}) for A" in said[0].support
    assert "A gains more from frames than B." in [statement.claim for statement in said]
    flipped = bl.wls(study.results.table.query("model == 'A'").assign(correct=lambda t: 1 - t["correct"]))
    assert findings(flipped, flipped.distance)[0].claim == "More frames hurt A."


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("not estimable", "There is no usable α for A.Not estimable: every answer is wrong"),
        ("one budget", "There is one budget."),
        ("no distances", "No configuration has α(D): the table has no distances or lengths."),
        ("disjoint", "different units"),
        ("by task", "A [order] gains more from frames than B [order]."),
        ("no ids", "The intervals for A and B ignore videos"),
    ],
)
def test_awkward_studies_get_a_report_that_says_what_it_lacks(shaped, tmp_path, shape, expected):
    text = words(shaped(shape).report(tmp_path / "report.html"))
    assert expected in text
    assert not re.search(
        r"\b(nan|None|inf)\b(?! is recorded)|[Ss]imulated data\b", text.split("bayeslaw report")[1]
    )


def test_asked_distances_are_marked_when_beyond_the_data(shaped, tmp_path):
    text = words(shaped("one").report(tmp_path / "report.html", distances=[2]))
    assert "More frames help A at a distance of 2 s (extrapolated)." in text
    assert "Comparisons" not in text


def test_a_failure_leaves_the_earlier_report(shaped, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr(page, "findings", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shaped("one").report(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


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
